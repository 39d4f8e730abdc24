// Package ci describes a run from its surroundings: the variables of GitHub
// Actions, GitLab CI, Buildkite, CircleCI or Jenkins, and the git checkout.
// Neither is required.
package ci

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/record"
)

// Job is what a CI system says about the job that is running. A field that it
// says nothing about is empty.
type Job struct {
	// System is "github", "gitlab", "buildkite", "circleci" or "jenkins".
	System string
	// RunID differs for each job, matrix cell, parallel shard and attempt.
	RunID string
	// Project is the repository's path, such as "acme/shop".
	Project string
	// Commit is the commit under test, which for a pull request may be a trial merge.
	Commit string
	// Branch is, for a pull request, its own branch. A fork's is "owner:branch" and
	// a tag is "tags/name", so that neither can pass for a branch of the project.
	// That of GitHub's merge queue is as [QueueBranch] gives it.
	Branch string
	// Base is the branch that a pull request is to be merged into.
	Base string
	// DefaultBranch is the repository's.
	DefaultBranch string
	// Tip is the latest commit of a pull request's own branch.
	Tip string
	// Source is a GitHub pull request's branch as "owner:branch", also if it is no fork's.
	Source string
	// Author is a login or an email address.
	Author string
	URL    string
	// Untrusted marks a job that tests a fork's code.
	Untrusted bool

	since string // the commit that the push or the pull request builds on
	// elsewhere marks a job that reports on tests that ran in another checkout.
	elsewhere bool
	// anyCode marks a job whose variables name the default branch, though it is often started to test other code.
	anyCode bool
	// pull is the number of the pull request whose comment started the job.
	pull string
	// seen is a branch's tip as the CI system saw it when it made the job.
	seen struct{ branch, tip string }
	// fresh is set if the job is known to have started soon after that, and is no later attempt.
	fresh bool
}

// Detect returns the job that the variables describe, and whether there is one.
// Pass [os.Getenv]. On GitHub Actions it also reads the event's file.
func Detect(getenv func(string) string) (Job, bool) {
	var job Job
	switch {
	case isTrue(getenv("GITHUB_ACTIONS")):
		job = github(getenv)
	case isTrue(getenv("GITLAB_CI")):
		job = gitlab(getenv)
	case isTrue(getenv("BUILDKITE")):
		job = buildkite(getenv)
	case isTrue(getenv("CIRCLECI")):
		job = circleci(getenv)
	case getenv("JENKINS_URL") != "", strings.HasPrefix(getenv("BUILD_TAG"), "jenkins-"):
		job = jenkins(getenv)
	default:
		return Job{}, false
	}
	if strings.Trim(job.since, "0") == "" { // All zeros stand for a new branch.
		job.since = ""
	}
	if branch, base, ok := QueueBranch(job.Branch); ok { // Any system may build the queue's branches.
		job.Branch, job.Base = branch, cmp.Or(job.Base, base)
	}
	return job, true
}

var queueBranch = regexp.MustCompile(`^(gh-readonly-queue/(.+)/pr-\d+)-[0-9a-f]{7,}$`)

// QueueBranch reads the name of a branch of GitHub's merge queue. It returns the branch that the queue merges into,
// and the name without its hash: a pull request that is queued again is the same change, and no second witness.
func QueueBranch(name string) (branch, base string, ok bool) {
	m := queueBranch.FindStringSubmatch(name)
	if m == nil {
		return name, "", false
	}
	return m[1], m[2], true
}

// automated reports whether the variables are those of some CI system, known to [Detect] or not.
func automated(getenv func(string) string) bool {
	ci := strings.ToLower(getenv("CI"))
	return ci != "" && ci != "false" && ci != "0" ||
		cmp.Or(getenv("TF_BUILD"), getenv("TEAMCITY_VERSION"), getenv("bamboo_buildKey")) != ""
}

func isTrue(value string) bool { return strings.EqualFold(value, "true") }

func gitlab(getenv func(string) string) Job {
	job := Job{
		System:  "gitlab",
		RunID:   runID("gitlab", getenv("CI_JOB_ID")), // A retry and each parallel job get a new one.
		Project: cmp.Or(getenv("CI_MERGE_REQUEST_PROJECT_PATH"), getenv("CI_PROJECT_PATH")),
		Commit:  getenv("CI_COMMIT_SHA"),
		Branch: cmp.Or(getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"), getenv("CI_EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_NAME"),
			tag(getenv("CI_COMMIT_TAG")), getenv("CI_COMMIT_BRANCH"), getenv("CI_COMMIT_REF_NAME")),
		Base:   cmp.Or(getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"), getenv("CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME")),
		Author: cmp.Or(address(getenv("CI_COMMIT_AUTHOR")), getenv("GITLAB_USER_EMAIL")),
		URL:    getenv("CI_JOB_URL"),

		Tip: getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"),
		since: cmp.Or(getenv("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"), getenv("CI_MERGE_REQUEST_DIFF_BASE_SHA"),
			getenv("CI_COMMIT_BEFORE_SHA")),
		DefaultBranch: getenv("CI_DEFAULT_BRANCH"),
	}
	// A train's car builds on those ahead of it, and is made anew when one of them leaves or the target moves.
	job.seen.branch, job.seen.tip = job.Base, getenv("CI_MERGE_REQUEST_TARGET_BRANCH_SHA")
	job.fresh = getenv("CI_MERGE_REQUEST_EVENT_TYPE") == "merge_train"
	source := getenv("CI_MERGE_REQUEST_SOURCE_PROJECT_PATH")
	external := getenv("CI_EXTERNAL_PULL_REQUEST_SOURCE_REPOSITORY")
	sourceID := getenv("CI_MERGE_REQUEST_SOURCE_PROJECT_ID")
	targetID := cmp.Or(getenv("CI_MERGE_REQUEST_PROJECT_ID"), getenv("CI_PROJECT_ID"))
	switch {
	case differ(sourceID, targetID), differ(source, job.Project):
		job.markFork(source)
	case differ(external, getenv("CI_EXTERNAL_PULL_REQUEST_TARGET_REPOSITORY")):
		job.markFork(external)
	}
	return job
}

func buildkite(getenv func(string) string) Job {
	job := Job{
		System:  "buildkite",
		RunID:   runID("buildkite", getenv("BUILDKITE_JOB_ID")), // A retry and each parallel job get a new one.
		Project: cmp.Or(repositoryPath(getenv("BUILDKITE_REPO")), getenv("BUILDKITE_PIPELINE_SLUG")),
		Commit:  getenv("BUILDKITE_COMMIT"),
		Branch:  cmp.Or(tag(getenv("BUILDKITE_TAG")), getenv("BUILDKITE_BRANCH")),
		Base:    getenv("BUILDKITE_PULL_REQUEST_BASE_BRANCH"),
		Author:  cmp.Or(getenv("BUILDKITE_BUILD_AUTHOR_EMAIL"), getenv("BUILDKITE_BUILD_CREATOR_EMAIL")),
		URL:     getenv("BUILDKITE_BUILD_URL"),

		DefaultBranch: getenv("BUILDKITE_PIPELINE_DEFAULT_BRANCH"),
	}
	if job.Commit == "HEAD" { // A build that was started by hand, and not yet resolved.
		job.Commit = ""
	}
	if id := getenv("BUILDKITE_JOB_ID"); id != "" && job.URL != "" {
		job.URL += "#" + id
	}
	if source := repositoryPath(getenv("BUILDKITE_PULL_REQUEST_REPO")); differ(source, job.Project) {
		job.markFork(source)
	}
	return job
}

func circleci(getenv func(string) string) Job {
	build := cmp.Or(getenv("CIRCLE_BUILD_NUM"), getenv("CIRCLE_WORKFLOW_JOB_ID"))
	job := Job{
		System:  "circleci",
		RunID:   runID("circleci", build, getenv("CIRCLE_NODE_INDEX")),
		Project: strings.Trim(getenv("CIRCLE_PROJECT_USERNAME")+"/"+getenv("CIRCLE_PROJECT_REPONAME"), "/"),
		Commit:  getenv("CIRCLE_SHA1"),
		Branch:  cmp.Or(tag(getenv("CIRCLE_TAG")), getenv("CIRCLE_BRANCH")),
		Author:  cmp.Or(getenv("CIRCLE_PR_USERNAME"), getenv("CIRCLE_USERNAME")),
		URL:     getenv("CIRCLE_BUILD_URL"),
	}
	if getenv("CIRCLE_PR_NUMBER") != "" || getenv("CIRCLE_PR_USERNAME") != "" { // Both are set only for forks.
		job.markFork(getenv("CIRCLE_PR_USERNAME"))
	}
	return job
}

func jenkins(getenv func(string) string) Job {
	branch := getenv("GIT_BRANCH")
	for _, prefix := range []string{"refs/heads/", "refs/remotes/", "origin/"} {
		branch = strings.TrimPrefix(branch, prefix)
	}
	// The stages and cells of one build share its number, and differ in where they run.
	place := digest(getenv("STAGE_NAME"), getenv("NODE_NAME"), getenv("EXECUTOR_NUMBER"), getenv("WORKSPACE"))
	job := Job{
		System:  "jenkins",
		RunID:   runID("jenkins", strings.TrimPrefix(getenv("BUILD_TAG"), "jenkins-"), place),
		Project: repositoryPath(getenv("GIT_URL")),
		Commit:  getenv("GIT_COMMIT"),
		Branch:  cmp.Or(getenv("CHANGE_BRANCH"), tag(getenv("TAG_NAME")), getenv("BRANCH_NAME"), branch),
		Base:    getenv("CHANGE_TARGET"),
		Author:  cmp.Or(getenv("CHANGE_AUTHOR_EMAIL"), getenv("CHANGE_AUTHOR")),
		URL:     getenv("BUILD_URL"),
	}
	if number := getenv("BUILD_NUMBER"); number != "" {
		job.RunID = runID("jenkins", cmp.Or(getenv("JOB_NAME"), "build"), number, place)
	}
	if isTrue(getenv("BRANCH_IS_PRIMARY")) {
		job.DefaultBranch = getenv("BRANCH_NAME")
	}
	switch {
	case getenv("CHANGE_FORK") != "":
		job.markFork(getenv("CHANGE_FORK"))
	case getenv("ghprbPullId") != "": // The GitHub Pull Request Builder plugin.
		job.Project = cmp.Or(getenv("ghprbGhRepository"), job.Project)
		job.Tip, job.Author = getenv("ghprbActualCommit"), cmp.Or(getenv("ghprbPullAuthorLogin"), job.Author)
		job.takeRequest(getenv("ghprbSourceBranch"), getenv("ghprbTargetBranch"), getenv("ghprbAuthorRepoGitUrl"))
	case getenv("gitlabMergeRequestId") != "": // The GitLab plugin.
		job.Project = cmp.Or(repositoryPath(getenv("gitlabTargetRepoHttpUrl")), job.Project)
		job.Tip = getenv("gitlabMergeRequestLastCommit")
		job.takeRequest(getenv("gitlabSourceBranch"), getenv("gitlabTargetBranch"), getenv("gitlabSourceRepoHttpUrl"))
	}
	if job.Base == "" {
		job.since = getenv("GIT_PREVIOUS_COMMIT")
	}
	return job
}

// takeRequest takes a pull request's branches, and its repository's URL, which a deleted fork lacks.
func (j *Job) takeRequest(branch, base, sourceURL string) {
	j.Branch, j.Base = cmp.Or(branch, j.Branch), base
	if source := repositoryPath(sourceURL); source == "" || differ(source, j.Project) {
		j.markFork(source)
	}
}

// markFork takes the fork's owner or path. No branch of the project can have the
// resulting name, because git allows no colon in one.
func (j *Job) markFork(source string) {
	j.Untrusted = true
	owner, _, _ := strings.Cut(source, "/")
	if !strings.Contains(j.Branch, ":") {
		j.Branch = cmp.Or(owner, "fork") + ":" + j.Branch
	}
}

// runID is empty without an id, lest every run be taken for a shard of one.
func runID(system, id string, more ...string) string {
	if id == "" {
		return ""
	}
	for _, part := range more {
		if part != "" {
			id += "-" + part
		}
	}
	return system + "-" + id
}

func digest(parts ...string) string {
	if cmp.Or(parts...) == "" {
		return ""
	}
	return record.Digest(parts...)[:8]
}

func differ(a, b string) bool { return a != "" && b != "" && !strings.EqualFold(a, b) }

func tag(name string) string {
	if name == "" {
		return ""
	}
	return "tags/" + name
}

// address returns the address of "Name <address>".
func address(author string) string {
	return strings.TrimSuffix(author[strings.LastIndex(author, "<")+1:], ">")
}

// repositoryPath returns "acme/shop" for any form of that repository's URL, and
// never the password. A folder on this machine has none.
func repositoryPath(remote string) string {
	_, path := git.ParseRemote(remote)
	return path
}
