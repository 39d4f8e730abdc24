package github_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/internal/testutil/githubtest"
)

func (w *world) retried(run *githubtest.WorkflowRun) bool {
	retried, err := w.client.Retry(w.t.Context(), w.triage(run))
	require.NoError(w.t, err)
	return retried
}

func TestALostRunnerIsToldOnlyInAnAnnotation(t *testing.T) {
	w := newWorld(t)
	w.Validate()
	lost := githubtest.Lost("test")
	for _, lost.Log = range []string{"", "Running the tests"} {
		assert.True(t, w.retried(w.Run(w.Push("topic", "author"), lost)), lost.Log)
	}

	w.Intercept = refusing(-1, "annotations", 403, "Resource not accessible by integration")
	assert.Equal(t, flakewarden.Red, w.triage(w.Run(w.Push("topic", "author"), lost)).Assessment.Status)
}

func TestAForksWaitForApprovalIsNoAttempt(t *testing.T) {
	w := newWorld(t)
	run := w.Run(w.Push("visitor:topic", "visitor"))
	w.publish(run)
	assert.Empty(t, w.Writes)
	for _, first := range []bool{true, false} {
		w.Attempt(run, githubtest.Lost("test"))
		assert.Equal(t, first, w.retried(run))
	}
}

func TestATimeoutIsToldFromACancellation(t *testing.T) {
	w := newWorld(t)
	job := w.Tests("test", "test_a", "")
	job.Conclusion = "cancelled"
	w.publish(w.Run(w.Push("topic", "author"), job))
	assert.Empty(t, w.Writes)

	run := w.Run(w.Push("topic", "author"), w.Tests("test", "test_a", defectMessage).TimedOut())
	w.publish(run)
	require.Len(t, w.Checks, 1)
	assert.Equal(t, "failure", w.Checks[0].Conclusion)
	assert.Contains(t, w.triage(run).Assessment.Incomplete, `the job "test" ran past its time limit`)
	assert.False(t, w.retried(run))
}

func TestAReportThatWasUploadedUnzipped(t *testing.T) {
	w := newWorld(t)
	for message, want := range map[string]flakewarden.Status{"": flakewarden.Green, defectMessage: flakewarden.Red} {
		job := w.Tests("test", "test_a", message)
		job.Artifacts = []githubtest.Artifact{
			{Name: "junit.xml", Archive: []byte(job.Artifacts[0].Files["out/junit.xml"])}, {Name: "app.bin", Archive: []byte{0, 1}},
		}
		a := w.triage(w.Run(w.Push("topic", "author"), job)).Assessment
		assert.Equal(t, []any{want, 1, ""}, []any{a.Status, a.Counts.Attempts, a.Incomplete})
	}
}

func TestOtherCodeIsNotFiledAsMain(t *testing.T) {
	for _, event := range []string{"issue_comment", "repository_dispatch", "workflow_run"} {
		w := newWorld(t)
		main := w.Push("main", "author")
		w.Run(main, w.Tests("test", "test_a", ""))
		w.backfill()
		run := w.Run(main, w.Tests("test", "test_a", defectMessage))
		run.Event = event
		assert.Equal(t, flakewarden.Red, w.triage(run).Assessment.Status, event)
		assert.True(t, w.stored()[1].Untrusted)
	}
	for claimed, want := range map[string]string{"checkout:abc": "checkout:abc", "release": "checkout:release", "main": "main"} {
		w := newWorld(t)
		line := fmt.Sprintf(`{"id": "a", "commit": "abc", "branch": %q, "results": [{"name": "a", "outcome": "pass"}]}`, claimed)
		upload := githubtest.Artifact{Name: "flakewarden-run-a", Files: map[string]string{"flakewarden-run.jsonl": line}}
		w.Run(w.Push("main", "author"), githubtest.Job{Name: "test", Artifacts: []githubtest.Artifact{upload}}).Event = "schedule"
		w.backfill()
		assert.Equal(t, want, w.stored()[0].Branch)
	}
}

func TestAMergeQueuesRun(t *testing.T) {
	w := newWorld(t)
	const branch = "gh-readonly-queue/main/pr-7"
	commit := w.Push(branch+"-"+w.Push("main", "author").SHA, "author")
	run := w.Run(commit, w.Tests("test", "test_a", ""))
	run.Event = "merge_group"
	w.publish(run)
	stored := w.stored()[0]
	assert.Equal(t, []any{branch, commit.SHA, false}, []any{stored.Branch, stored.Commit, stored.Untrusted})
	assert.Equal(t, []string{"flakewarden / CI", commit.SHA}, []string{w.Checks[0].Name, w.Checks[0].HeadSHA})
}
