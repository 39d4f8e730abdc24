package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
)

func (s *Server) getRepository(*call) (int, any) {
	return http.StatusOK, object{"id": 1, "full_name": Repository, "default_branch": "main"}
}

func (s *Server) getBranch(c *call) (int, any) {
	tip := s.tip("", c.PathValue("branch"), s.now)
	if tip == nil {
		return http.StatusNotFound, nil
	}
	return http.StatusOK, object{"name": tip.Branch, "commit": tip.json()}
}

// Upload adds a run of a workflow, whose one job uploads the artifact.
func (s *Server) Upload(commit *Commit, workflow, event string, artifact Artifact) *WorkflowRun {
	run := s.Run(commit, Job{Name: "upload", Artifacts: []Artifact{artifact}})
	run.Workflow, run.Event = workflow, event
	return run
}

// Artifacts returns those of the run that have not been deleted.
func (r *WorkflowRun) Artifacts() []Artifact { return slices.Clone(r.artifacts) }

// ID returns the id of an artifact that was uploaded.
func (a Artifact) ID() int64 { return a.id }

// Expire ends the retention of the run's artifacts. They are still listed.
func (s *Server) Expire(run *WorkflowRun) {
	for i := range run.artifacts {
		run.artifacts[i].Expired = true
		delete(s.blobs, fmt.Sprint(run.artifacts[i].id))
	}
}

// listAllArtifacts lists those of every workflow, branch and fork, by id and so in no order of time.
func (s *Server) listAllArtifacts(c *call) (int, any) {
	var all []object
	for _, run := range s.Runs {
		from := object{
			"id": run.ID, "repository_id": 1, "head_repository_id": 1,
			"head_branch": run.Commit.Branch, "head_sha": run.Commit.SHA,
		}
		if run.Commit.Fork != "" {
			from["head_repository_id"] = 2
		}
		for _, artifact := range run.artifacts {
			if name := c.FormValue("name"); name == "" || name == artifact.Name {
				listed := artifact.json()
				listed["workflow_run"] = from
				all = append(all, listed)
			}
		}
	}
	slices.SortFunc(all, func(a, b object) int { return cmp.Compare(b["id"].(int64), a["id"].(int64)) })
	shown := page(s, c, all, func(listed object) object { return listed })
	return http.StatusOK, object{"total_count": len(all), "artifacts": shown}
}

func (s *Server) deleteArtifact(c *call) (int, any) {
	for _, run := range s.Runs {
		i := slices.IndexFunc(run.artifacts, func(a Artifact) bool { return a.id == c.number("artifact_id") })
		if i >= 0 {
			run.artifacts = slices.Delete(run.artifacts, i, i+1)
			delete(s.blobs, c.PathValue("artifact_id"))
			return http.StatusNoContent, nil
		}
	}
	return http.StatusNotFound, nil
}
