package ci

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"
)

type githubUser struct {
	Login string `json:"login"`
}

type githubRepository struct {
	FullName      string `json:"full_name"`
	DefaultBranch string `json:"default_branch"`
}

// githubEvent is what matters here of the event that started a workflow.
type githubEvent struct {
	Before     string           `json:"before"`
	Repository githubRepository `json:"repository"`
	HeadCommit struct {
		Author struct{ Username, Email string } `json:"author"`
	} `json:"head_commit"`
	PullRequest *struct {
		User githubUser `json:"user"`
		Head struct {
			Ref, SHA, Label string
			Repo            githubRepository
		} `json:"head"`
		Base struct {
			Ref  string
			Repo githubRepository
		} `json:"base"`
	} `json:"pull_request"`
	Issue struct {
		Number      json.Number `json:"number"`
		PullRequest *struct{}   `json:"pull_request"`
	} `json:"issue"`
	MergeGroup *struct {
		BaseSHA string `json:"base_sha"`
		BaseRef string `json:"base_ref"`
	} `json:"merge_group"`
	WorkflowRun *struct {
		Event          string           `json:"event"`
		HeadSHA        string           `json:"head_sha"`
		HeadBranch     string           `json:"head_branch"`
		HeadRepository githubRepository `json:"head_repository"`
		Actor          githubUser       `json:"actor"`
	} `json:"workflow_run"`
}

func github(getenv func(string) string) Job {
	id, attempt := getenv("GITHUB_RUN_ID"), cmp.Or(getenv("GITHUB_RUN_ATTEMPT"), "1")
	// No variable names a matrix cell. The runner gives each job a tracking id,
	// and a job in a container has a host name of its own.
	cell := digest(getenv("RUNNER_NAME"), getenv("RUNNER_OS"), cmp.Or(getenv("RUNNER_TRACKING_ID"), getenv("HOSTNAME")))
	job := Job{
		System:  "github",
		RunID:   runID("github", id, attempt, getenv("GITHUB_JOB"), cell),
		Project: getenv("GITHUB_REPOSITORY"),
		Commit:  getenv("GITHUB_SHA"),
		Branch:  cmp.Or(getenv("GITHUB_HEAD_REF"), githubBranch(getenv)),
		Base:    getenv("GITHUB_BASE_REF"),
		Author:  getenv("GITHUB_ACTOR"),

		anyCode: MayTestAnyCode(getenv("GITHUB_EVENT_NAME")),
		fresh:   attempt == "1",
	}
	if id != "" && job.Project != "" {
		server := cmp.Or(getenv("GITHUB_SERVER_URL"), "https://github.com")
		job.URL = server + "/" + job.Project + "/actions/runs/" + id + "/attempts/" + attempt
	}

	var event githubEvent
	data, err := os.ReadFile(getenv("GITHUB_EVENT_PATH"))
	if err == nil && json.Unmarshal(data, &event) == nil {
		name := getenv("GITHUB_EVENT_NAME")
		if event.PullRequest == nil && job.Base == "" || name == "pull_request_target" { // GITHUB_SHA is no trial merge.
			job.seen.branch, job.seen.tip = githubBranch(getenv), job.Commit
		}
		job.takeEvent(&event, name)
	} else if head := getenv("GITHUB_HEAD_REF"); head == "main" || head == "master" || head != "" && head == job.Base {
		job.markFork("") // Only the event can tell a fork, but this must not pass for the main branch.
	}
	return job
}

// MayTestAnyCode reports whether the workflows that an event of GitHub starts run under the
// default branch's name and commit, although they are commonly used to test a pull request.
func MayTestAnyCode(event string) bool {
	return event == "issue_comment" || event == "repository_dispatch" || event == "workflow_run"
}

func githubBranch(getenv func(string) string) string {
	ref, name := getenv("GITHUB_REF"), getenv("GITHUB_REF_NAME")
	switch {
	case strings.HasPrefix(ref, "refs/tags/"):
		return strings.TrimPrefix(ref, "refs/")
	case getenv("GITHUB_REF_TYPE") == "tag":
		return tag(name)
	}
	return cmp.Or(name, strings.TrimPrefix(ref, "refs/heads/"))
}

func (j *Job) takeEvent(event *githubEvent, name string) {
	j.DefaultBranch = event.Repository.DefaultBranch
	if event.Issue.PullRequest != nil {
		j.pull = event.Issue.Number.String()
	}
	// A fork that has been deleted has no name.
	checkSource := func(source, target githubRepository) {
		if source.FullName == "" || !strings.EqualFold(source.FullName, cmp.Or(target.FullName, j.Project)) {
			j.markFork(source.FullName)
		}
	}
	switch pr, run, group := event.PullRequest, event.WorkflowRun, event.MergeGroup; {
	case pr != nil:
		j.Branch, j.Base = cmp.Or(pr.Head.Ref, j.Branch), cmp.Or(pr.Base.Ref, j.Base)
		j.Author, j.Tip, j.Source = cmp.Or(pr.User.Login, j.Author), pr.Head.SHA, pr.Head.Label
		if name == "pull_request_target" { // GITHUB_SHA is the base's.
			j.Commit = pr.Head.SHA
		}
		checkSource(pr.Head.Repo, pr.Base.Repo)
	case run != nil:
		j.Commit, j.Branch, j.Author, j.elsewhere = run.HeadSHA, run.HeadBranch, cmp.Or(run.Actor.Login, j.Author), true
		checkSource(run.HeadRepository, event.Repository)
		j.anyCode = false // The event names what was tested, unless that workflow could not.
		if MayTestAnyCode(run.Event) {
			j.disownUnseen()
		}
	case group != nil:
		j.Base, j.since = strings.TrimPrefix(group.BaseRef, "refs/heads/"), group.BaseSHA
		// A group builds on those ahead of it, and is made anew when one of them leaves or the base moves.
		j.seen.branch, j.seen.tip, j.fresh = j.Base, group.BaseSHA, true
	default:
		j.Author = cmp.Or(event.HeadCommit.Author.Username, event.HeadCommit.Author.Email, j.Author)
		j.since = event.Before
	}
}
