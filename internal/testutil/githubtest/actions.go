package githubtest

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Commit is a commit of the repository or of a fork.
type Commit struct {
	SHA, Branch, Author string
	// Fork is the owner of the fork that has the commit, if it is a fork's.
	Fork   string
	parent *Commit
	time   time.Time
}

// Push adds a commit to a branch. A new branch starts from main, and "owner:branch" is a fork's.
func (s *Server) Push(branch, author string) *Commit {
	s.Advance(time.Minute)
	sha := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, len(s.Commits))))[:40]
	c := &Commit{SHA: sha, Branch: branch, Author: author, time: s.now}
	if fork, name, ok := strings.Cut(branch, ":"); ok {
		c.Fork, c.Branch = fork, name
	}
	c.parent = cmp.Or(s.tip(c.Fork, c.Branch, s.now), s.tip("", "main", s.now))
	s.Commits = append(s.Commits, c)
	return c
}

func (s *Server) tip(fork, branch string, until time.Time) *Commit {
	for _, c := range slices.Backward(s.Commits) {
		if c.Fork == fork && c.Branch == branch && !c.time.After(until) {
			return c
		}
	}
	return nil
}

func (s *Server) commit(sha string) *Commit {
	return first(s.Commits, func(c *Commit) bool { return c.SHA == sha })
}

func first[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}

func (c *Commit) json() object {
	return object{
		"sha":    c.SHA,
		"author": user(c.Author),
		"commit": object{"author": object{"email": c.Author + "@example.com"}},
	}
}

func (c *Commit) follows(other *Commit) bool {
	return c.parent != nil && (c.parent == other || c.parent.follows(other))
}

func (s *Server) getCommit(c *call) (int, any) {
	if commit := s.commit(c.PathValue("ref")); commit != nil {
		return http.StatusOK, commit.json()
	}
	return http.StatusUnprocessableEntity, nil
}

func (s *Server) listCommits(c *call) (int, any) {
	until, _ := time.Parse(time.RFC3339, c.FormValue("until"))
	var commits []*Commit
	newest := s.tip("", cmp.Or(c.FormValue("sha"), "main"), cmp.Or(until, s.now))
	for commit := newest; commit != nil; commit = commit.parent {
		commits = append(commits, commit)
	}
	return http.StatusOK, page(s, c, commits, (*Commit).json)
}

func (s *Server) compare(c *call) (int, any) {
	from, to, _ := strings.Cut(c.PathValue("basehead"), "...")
	base, head, status := s.commit(from), s.commit(to), "diverged"
	switch {
	case base == nil || head == nil:
		return http.StatusNotFound, nil
	case base == head:
		status = "identical"
	case head.follows(base):
		status = "ahead"
	case base.follows(head):
		status = "behind"
	}
	return http.StatusOK, object{"status": status}
}

// Job is one job of an attempt.
type Job struct {
	Name string
	// Conclusion is "success" if empty.
	Conclusion string
	Log        string
	Artifacts  []Artifact
	// Notices are errors that are only in the annotations of its check run.
	Notices []string

	id      int64
	started time.Time
}

// Lost returns a job whose runner was lost. Its log has an address, at which there is nothing.
func Lost(name string) Job {
	const notice = "The hosted runner lost communication with the server."
	return Job{Name: name, Conclusion: "failure", Notices: []string{notice}}
}

// TimedOut returns the job as it ends when it runs past its timeout-minutes.
func (j Job) TimedOut() Job {
	j.Conclusion, j.Log = "cancelled", j.Log+"\n##[error]The operation was canceled."
	j.Notices = []string{"The job has exceeded the maximum execution time of 30m0s", "The operation was canceled."}
	return j
}

// checkOffset keeps the ids of jobs and of their check runs apart.
const checkOffset = 5_000_000

func (s *Server) listAnnotations(c *call) (int, any) {
	for _, run := range s.Runs {
		for _, a := range run.attempts {
			for _, job := range filter(a.jobs, func(j Job) bool { return j.id+checkOffset == c.number("check_run_id") }) {
				return http.StatusOK, page(s, c, job.Notices, func(message string) object {
					return object{"annotation_level": "failure", "path": ".github", "message": message}
				})
			}
		}
	}
	return http.StatusNotFound, nil
}

// Artifact is an upload. It has Files, or a ready-made Archive, which is any one file if that was sent unzipped.
type Artifact struct {
	Name    string
	Files   map[string]string
	Archive []byte
	Expired bool
	// Digest, if set, is listed in place of the true one.
	Digest string

	id      int64
	created time.Time
}

// WorkflowRun is a run of the workflow in the file Workflow.
type WorkflowRun struct {
	ID              int64
	Workflow, Event string
	Commit          *Commit
	// Queued is set from a request to run the failed jobs again until [Server.Attempt] does.
	Queued bool

	attempts  []attempt
	artifacts []Artifact
}

type attempt struct {
	started time.Time
	jobs    []Job
}

// Run adds a completed run of ci.yml: a push on main, and otherwise a pull request's.
// Without jobs it awaits approval, and what runs after that is its second attempt.
func (s *Server) Run(commit *Commit, jobs ...Job) *WorkflowRun {
	run := &WorkflowRun{ID: s.newID(), Workflow: "ci.yml", Event: "pull_request", Commit: commit}
	if commit.Branch == "main" && commit.Fork == "" {
		run.Event = "push"
	}
	s.Runs = append(s.Runs, run)
	s.Attempt(run, jobs...)
	return run
}

// Attempt runs some jobs of a run again. As on GitHub, the others are listed with the new attempt too.
func (s *Server) Attempt(run *WorkflowRun, jobs ...Job) {
	s.Advance(time.Minute)
	a := attempt{started: s.now}
	if n := len(run.attempts); n > 0 {
		a.jobs = filter(run.attempts[n-1].jobs, func(old Job) bool {
			return !slices.ContainsFunc(jobs, func(j Job) bool { return j.Name == old.Name })
		})
	}
	s.Advance(time.Minute)
	for _, job := range jobs {
		job.id, job.started, job.Conclusion = s.newID(), a.started, cmp.Or(job.Conclusion, "success")
		for _, artifact := range job.Artifacts {
			artifact.id, artifact.created = 1_000_000-s.newID(), s.now // Ids are not in order of time.
			if artifact.Archive == nil {
				artifact.Archive = Zip(artifact.Files)
			}
			if !artifact.Expired {
				s.blobs[fmt.Sprint(artifact.id)] = artifact.Archive
			}
			job.Log += "\nArtifact " + artifact.Name + " has been successfully uploaded!"
			run.artifacts = append(run.artifacts, artifact)
		}
		s.blobs[fmt.Sprint(job.id)] = nil
		for line := range strings.Lines(job.Log) {
			key := fmt.Sprint(job.id)
			s.blobs[key] = fmt.Append(s.blobs[key], s.now.Format("2006-01-02T15:04:05.0000000Z "), line)
		}
		a.jobs = append(a.jobs, job)
	}
	run.attempts, run.Queued = append(run.attempts, a), false
}

// Zip returns an archive of the files.
func Zip(files map[string]string) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, _ := w.CreateHeader(&zip.FileHeader{Name: name}) // Writing to memory cannot fail.
		fmt.Fprint(file, files[name])
	}
	_ = w.Close()
	return archive.Bytes()
}

func (r *WorkflowRun) json() object { return r.attemptJSON(len(r.attempts), r.Queued) }

func (r *WorkflowRun) attemptJSON(n int, queued bool) object {
	repository := object{"id": 1, "full_name": Repository}
	o := object{
		"id":              r.ID,
		"name":            "CI",
		"path":            ".github/workflows/" + r.Workflow,
		"event":           r.Event,
		"head_branch":     r.Commit.Branch,
		"head_sha":        r.Commit.SHA,
		"actor":           user(r.Commit.Author),
		"run_attempt":     n,
		"status":          "completed",
		"conclusion":      "success",
		"created_at":      r.attempts[0].started,
		"run_started_at":  r.attempts[n-1].started,
		"html_url":        fmt.Sprintf("https://github.example.com/%s/actions/runs/%d", Repository, r.ID),
		"repository":      repository,
		"head_repository": repository,
	}
	if r.Commit.Fork != "" {
		o["head_repository"] = object{"id": 2, "full_name": r.Commit.Fork + "/shop"}
	}
	for _, job := range r.attempts[n-1].jobs {
		if job.Conclusion == "cancelled" && o["conclusion"] == "success" {
			o["conclusion"] = "cancelled"
		} else if job.Conclusion != "success" && job.Conclusion != "cancelled" {
			o["conclusion"] = "failure"
		}
	}
	if len(r.attempts[n-1].jobs) == 0 {
		o["conclusion"] = "action_required"
	}
	if queued {
		o["run_attempt"], o["status"], o["conclusion"] = n+1, "queued", nil
	}
	return o
}

func (s *Server) listRuns(c *call) (int, any) {
	from, to, _ := strings.Cut(c.FormValue("created"), "..")
	runs := filter(s.Runs, func(r *WorkflowRun) bool {
		created, workflow := r.attempts[0].started.Format(time.RFC3339), c.PathValue("workflow_id")
		return from <= created && created <= to && (workflow == "" || workflow == r.Workflow) &&
			(!r.Queued || c.FormValue("status") != "completed")
	})
	slices.Reverse(runs)
	shown := page(s, c, runs[:min(len(runs), 1000)], (*WorkflowRun).json)
	return http.StatusOK, object{"total_count": len(runs), "workflow_runs": shown}
}

func (s *Server) run(c *call) *WorkflowRun {
	return first(s.Runs, func(r *WorkflowRun) bool { return r.ID == c.number("run_id") })
}

func (s *Server) getRun(c *call) (int, any) {
	run := s.run(c)
	if run == nil {
		return http.StatusNotFound, nil
	} else if n, err := strconv.Atoi(c.PathValue("attempt_number")); err == nil {
		return http.StatusOK, run.attemptJSON(n, false)
	}
	return http.StatusOK, run.json()
}

func (s *Server) listJobs(c *call) (int, any) {
	jobs := s.run(c).attempts[c.number("attempt_number")-1].jobs
	return http.StatusOK, object{"total_count": len(jobs), "jobs": page(s, c, jobs, func(j Job) object {
		return object{
			"id":            j.id,
			"name":          j.Name,
			"status":        "completed",
			"conclusion":    j.Conclusion,
			"started_at":    j.started,
			"check_run_url": fmt.Sprintf("%s/repos/%s/check-runs/%d", s.URL, Repository, j.id+checkOffset),
			"run_attempt":   c.number("attempt_number"),
		}
	})}
}

func (s *Server) listArtifacts(c *call) (int, any) {
	artifacts := s.run(c).artifacts
	return http.StatusOK, object{"total_count": len(artifacts), "artifacts": page(s, c, artifacts, Artifact.json)}
}

func (a Artifact) json() object {
	digest := cmp.Or(a.Digest, fmt.Sprintf("sha256:%x", sha256.Sum256(a.Archive)))
	return object{
		"id":            a.id,
		"name":          a.Name,
		"size_in_bytes": len(a.Archive),
		"expired":       a.Expired,
		"created_at":    a.created,
		"digest":        digest,
	}
}

func (s *Server) rerun(c *call) (int, any) {
	run := s.run(c)
	if run.json()["conclusion"] != "failure" {
		return http.StatusForbidden, nil
	}
	run.Queued = true
	return http.StatusCreated, object{}
}

// Check is a check run.
type Check struct {
	Name       string
	HeadSHA    string `json:"head_sha"`
	ExternalID string `json:"external_id"`
	Conclusion string
	Output     struct{ Title, Summary string }

	id int64
}

func (k *Check) json() object {
	return object{
		"id":          k.id,
		"name":        k.Name,
		"head_sha":    k.HeadSHA,
		"external_id": k.ExternalID,
		"status":      "completed",
		"conclusion":  k.Conclusion,
		"output":      object{"title": k.Output.Title, "summary": k.Output.Summary},
	}
}

func (s *Server) listChecks(c *call) (int, any) {
	checks := filter(s.Checks, func(k *Check) bool {
		return k.HeadSHA == c.PathValue("ref") && k.Name == c.FormValue("check_name")
	})
	return http.StatusOK, object{"total_count": len(checks), "check_runs": page(s, c, checks, (*Check).json)}
}

func (s *Server) saveCheck(c *call) (int, any) {
	check, status := first(s.Checks, func(k *Check) bool { return k.id == c.number("check_run_id") }), http.StatusOK
	if c.Method == http.MethodPost {
		check, status = &Check{id: s.newID()}, http.StatusCreated
		s.Checks = append(s.Checks, check)
	}
	if !c.decode(check) || len(check.Output.Summary) > maxBody {
		return http.StatusUnprocessableEntity, nil
	}
	return status, check.json()
}
