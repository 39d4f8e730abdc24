package rerun

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// This file keeps Maven from publishing anything twice. It takes each module through all
// the goals before it tests the next, and has no flag to leave out a goal for some modules.

// How far a build has come, in [Report.done].
const (
	mavenBuilt      = "built"
	mavenHalfPushed = "published in part"
)

var (
	publishingGoal = regexp.MustCompile(`(?i)deploy|publish|push|upload|release|jib`)
	hasModules     = regexp.MustCompile(`<module>|<subproject>`)
	deploysAtEnd   = regexp.MustCompile(`deployAtEnd(>\s*true|=true|\s)|nexus-staging|central-publishing`)
	// Before 2.8, the plugin does not know deployAtEnd.
	hasDeployed    = regexp.MustCompile(`Upload(ing|ed)( to |: )|deploy-plugin:2\.[0-7]:`)
	stoppedAtTests = regexp.MustCompile(`Failed to execute goal \S*(surefire|failsafe)`)
)

// runsAsGiven reports whether the job has the user's goals. Any other stops once it has run the tests.
func runsAsGiven(job Job) bool {
	return job.Stage == evidence.StageFirst ||
		job.isWholeRetry() && !job.first.done[mavenBuilt] && !job.first.done[mavenHalfPushed]
}

// noteProgress records what an execution did that a later one must not do again.
func (m maven) noteProgress(job Job, out Output, r *Report) {
	if !runsAsGiven(job) {
		return
	}
	r.done = map[string]bool{}
	if job.first != nil {
		r.done = job.first.done
	}
	if out.Status == 0 {
		r.done[mavenBuilt] = true
	} else if m.mayHavePublished(job, out) {
		r.done[mavenHalfPushed], r.Redo = true, 0
		r.Run.MarkIncomplete("Maven may have deployed part of the build, and no rerun deploys anything twice; " +
			"with -DdeployAtEnd=true, or with the tests in a step of their own, a retry can finish the build")
	}
}

// mayHavePublished errs toward yes, for a build that failed.
func (m maven) mayHavePublished(job Job, out Output) bool {
	_, goals := m.split()
	at := slices.IndexFunc(goals, publishingGoal.MatchString)
	if at < 0 {
		return false
	}
	precedesTests := !slices.ContainsFunc(goals[:at+1], testingGoal.MatchString)
	if precedesTests || !stoppedAtTests.MatchString(out.Log) || hasDeployed.MatchString(out.Log) {
		return true
	}
	pom, err := os.ReadFile(filepath.Join(m.rootIn(job), filepath.Base(m.pom())))
	if err == nil && !hasModules.Match(pom) {
		return false
	}
	onlyDeploys := goals[at] == "deploy" && !slices.ContainsFunc(goals[at+1:], publishingGoal.MatchString)
	return !onlyDeploys || !m.mentions(job, out, deploysAtEnd)
}
