package github_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/github"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/githubtest"
)

func TestBackfillReadsEachAttemptOnce(t *testing.T) {
	w := newWorld(t)
	commit := w.Push("main", "author")
	failing := w.Tests("b", "test_b", flakeMessage)
	failing.Log = "first line\nsecond line"
	run := w.Run(commit, w.Tests("a", "test_a", ""), failing, githubtest.Job{Name: "lint", Conclusion: "failure", Log: "unused import"})
	assert.Equal(t, github.Backfilled{Found: 1, Read: 1, Runs: 2}, w.backfill())

	w.Attempt(run, w.Tests("b", "test_b", ""))
	assert.Equal(t, github.Backfilled{Found: 1, Read: 1, Runs: 1}, w.backfill(), "lint is listed again, but did not run again")
	w.Requests = nil
	assert.Zero(t, w.backfill())
	assert.Len(t, w.Requests, 1)

	runs := w.stored()
	require.Len(t, runs, 3)
	assert.Equal(t, evidence.Counts{Attempts: 2, Passed: 1, Failed: 1}, runs[0].Counts(), "shards add up")
	assert.True(t, strings.HasPrefix(runs[0].Log, "first line\nsecond line"), runs[0].Log)
	assert.Contains(t, runs[1].Incomplete, `"lint" failed`)
	assert.Equal(t, evidence.Counts{Attempts: 1, Passed: 1}, runs[2].Counts())
	assert.Equal(t, []string{commit.SHA, "main", "author"}, []string{runs[2].Commit, runs[2].Branch, runs[2].Author})
	assert.Contains(t, runs[2].URL, "/attempts/2")

	r := w.triage(run)
	assert.Equal(t, flakewarden.Red, r.Assessment.Status, "lint has still not passed")
	assert.Contains(t, r.Assessment.Incomplete, "lint")
}

func TestBackfillGoesOnWhereItStopped(t *testing.T) {
	w := newWorld(t)
	w.pass(5, "test_a")
	w.Intercept = func(reply http.ResponseWriter, r *http.Request) bool {
		if !strings.Contains(r.URL.Path, fmt.Sprint("/runs/", w.Runs[3].ID)) {
			return false
		}
		reply.Header().Set("Retry-After", "3000")
		reply.WriteHeader(http.StatusTooManyRequests)
		return true
	}
	var progress []int
	done, err := w.client.Backfill(t.Context(), w.engine, github.BackfillOptions{Progress: func(b github.Backfilled) { progress = append(progress, b.Read) }})
	require.ErrorIs(t, err, github.ErrRateLimited)
	assert.Equal(t, github.Backfilled{Found: 5, Read: 3, Runs: 3}, done)
	assert.Equal(t, []int{1, 2, 3}, progress)

	w.Intercept = nil
	assert.Equal(t, github.Backfilled{Found: 2, Read: 2, Runs: 2}, w.backfill())
	assert.Len(t, w.stored(), 5)
}

func TestBackfillGetsPastTheLimitOfAListing(t *testing.T) {
	w := newWorld(t)
	w.PageSize = 100
	commit := w.Push("main", "author")
	for range 1010 {
		w.Run(commit)
	}
	w.Run(commit).Workflow = "deploy.yml"
	w.Intercept = func(reply http.ResponseWriter, r *http.Request) bool { // Only the listing matters here.
		stop := strings.HasSuffix(r.URL.Path, "/artifacts")
		if stop {
			reply.WriteHeader(http.StatusUnauthorized)
		}
		return stop
	}
	done, err := w.client.Backfill(t.Context(), w.engine, github.BackfillOptions{Workflow: "ci.yml"})
	require.ErrorContains(t, err, fmt.Sprint("workflow run ", w.Runs[0].ID))
	assert.Equal(t, 1010, done.Found)
}

func TestAFailureInOneCellOfAMatrixIsNoFlake(t *testing.T) {
	for pattern, variant := range map[string]string{"": "reports-windows", "^reports-(?P<variant>.+)": "windows"} {
		w := newWorld(t)
		run := w.Run(w.Push("main", "author"), w.Tests("linux", "test_a", ""), w.Tests("windows", "test_a", defectMessage))
		w.Attempt(run, w.Tests("windows", "test_a", defectMessage))
		var options github.ReadOptions
		if pattern != "" {
			options.Artifacts = regexp.MustCompile(pattern)
		}
		r, err := w.client.Triage(t.Context(), w.engine, run.ID, options)
		require.NoError(t, err)
		require.Len(t, r.Assessment.Verdicts, 1)
		assert.Equal(t, variant, r.Assessment.Verdicts[0].Variant)
		assert.Equal(t, evidence.RealDefect, r.Assessment.Verdicts[0].Label)
	}
}

func TestAPassOnAnotherTrialMergeProvesNothing(t *testing.T) {
	w := newWorld(t)
	commit := w.Push("topic", "author")
	w.Run(commit, w.Tests("test", "test_a", ""))
	w.backfill()
	assert.Equal(t, flakewarden.Red, w.triage(w.Run(commit, w.Tests("test", "test_a", defectMessage))).Assessment.Status)
}

func runFile(line string) githubtest.Artifact {
	return githubtest.Artifact{Name: "flakewarden-run-1-x", Files: map[string]string{"flakewarden-run.jsonl": line}}
}

func TestAForkProvesNothing(t *testing.T) {
	w := newWorld(t)
	w.pass(1, "test_a")
	claim := fmt.Sprintf(`{"id": "github-%d-1-reports", "project": "other", "branch": "main", "commit": %q, "time": "2030-01-01T00:00:00Z", "results": [
		{"suite": "cart", "name": "test_a", "outcome": "fail", "message": %q}, {"suite": "cart", "name": "test_a", "outcome": "pass"}]}`,
		w.Runs[0].ID, w.Commits[0].SHA, defectMessage)
	for range 4 {
		w.Run(w.Push("visitor:main", "visitor"), githubtest.Job{Name: "test", Artifacts: []githubtest.Artifact{runFile(strings.ReplaceAll(claim, "\n", ""))}})
	}
	_, err := w.client.Backfill(t.Context(), w.engine, github.BackfillOptions{TriageSince: w.Now().AddDate(0, 0, -1)})
	require.NoError(t, err)

	runs := w.stored()
	require.Len(t, runs, 5)
	assert.False(t, runs[0].Untrusted)
	for _, run := range runs[1:] {
		assert.True(t, run.Untrusted)
		assert.Equal(t, "visitor:main", run.Branch)
		assert.Empty(t, run.Project)
		assert.NotContains(t, run.Commit, w.Commits[0].SHA)
		assert.True(t, run.Time.Before(w.Now()))
	}
	assert.Equal(t, flakewarden.Red, w.triage(w.Run(w.Push("topic", "author"), w.Tests("test", "test_a", defectMessage))).Assessment.Status)
	assert.Empty(t, w.twice(func() { w.syncIssues(github.IssueOptions{MinImpact: 0.01}) }))
}

func TestARunFileStandsInForTheJobsReports(t *testing.T) {
	w := newWorld(t)
	job := w.Tests("test", "test_a", "")
	job.Artifacts = append(job.Artifacts, runFile(`{"id": "mine", "commit": "9f8e7d6", "variant": "linux", "changed_files": ["a.py"], "results": [{"suite": "cart", "name": "test_a", "outcome": "pass"}]}`))
	w.Run(w.Push("topic", "author"), job)
	w.backfill()
	runs := w.stored()
	require.Len(t, runs, 1)
	assert.Equal(t, "9f8e7d6", runs[0].Commit)
	assert.Equal(t, []string{"a.py"}, runs[0].ChangedFiles)
	assert.Equal(t, "linux", runs[0].Results[0].Variant)
}

func TestAnUnusableArtifactIsNeverGreen(t *testing.T) {
	const passing = `<testsuite name="cart"><testcase classname="cart" name="test_a"/></testsuite>`
	many := map[string]string{"junit.xml": passing}
	for i := range 20_000 {
		many[fmt.Sprint(i)] = ""
	}
	declaring := func(size uint64) []byte {
		var archive bytes.Buffer
		z := zip.NewWriter(&archive)
		file, err := z.CreateRaw(&zip.FileHeader{Name: "junit.xml", CompressedSize64: uint64(len(passing)), UncompressedSize64: size})
		require.NoError(t, err)
		fmt.Fprint(file, passing)
		require.NoError(t, z.Close())
		return archive.Bytes()
	}
	for name, artifact := range map[string]githubtest.Artifact{
		"expired":             {Files: map[string]string{"junit.xml": passing}, Expired: true},
		"wrong digest":        {Files: map[string]string{"junit.xml": passing}, Digest: "sha256:00"},
		"damaged archive":     {Archive: declaring(10)[:40]},
		"too many files":      {Files: many},
		"unpacks to too much": {Archive: declaring(1 << 40)},
		"larger than it says": {Archive: declaring(10)},
		"cut off":             {Files: map[string]string{"junit.xml": passing[:60]}},
		"no report":           {Files: map[string]string{"app.bin": "\x00\x01"}},
		"bad run file":        runFile("{"),
		"bad outcome":         runFile(`{"id": "a", "results": [{"name": "a", "outcome": "maybe"}]}`),
		"bad stage":           runFile(`{"id": "a", "results": [{"name": "a", "outcome": "pass", "stage": 9}]}`),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			artifact.Name = "reports"
			run := w.Run(w.Push("main", "author"), githubtest.Job{Name: "test", Artifacts: []githubtest.Artifact{artifact}})
			assert.Equal(t, 1, w.backfill().Read, "it must not hold up the runs after it")
			r := w.triage(run)
			assert.Equal(t, flakewarden.Red, r.Assessment.Status)
			assert.NotContains(t, r.Assessment.Incomplete, "flakewarden-", "it names a temporary folder")
		})
	}
}

func TestNamesInAnArchiveAreNoPaths(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	w := newWorld(t)
	job := w.Tests("test", "test_a", "")
	job.Artifacts[0].Files = map[string]string{"../escaped.xml": job.Artifacts[0].Files["out/junit.xml"]}
	assert.Equal(t, flakewarden.Green, w.triage(w.Run(w.Push("main", "author"), job)).Assessment.Status)
	assert.NoFileExists(t, dir+"/escaped.xml")
}

func TestAJobThatFailsWithPassingTestsIsNotGreen(t *testing.T) {
	for _, conclusion := range []string{"failure", "timed_out", "cancelled"} {
		w := newWorld(t)
		job := w.Tests("test", "test_a", "")
		job.Conclusion = conclusion
		assert.Equal(t, flakewarden.Red, w.triage(w.Run(w.Push("main", "author"), job)).Assessment.Status, conclusion)
	}
}

func TestAFailedJobWithAnUnreadArtifactIsNotGreen(t *testing.T) {
	w := newWorld(t)
	w.costly("test_a")
	w.backfill()
	job := w.Tests("test", "test_a", flakeMessage+" in test_a")
	job.Artifacts = append(job.Artifacts, githubtest.Artifact{Name: "more-reports", Expired: true})
	r := w.triage(w.Run(w.Push("topic", "author"), job))
	assert.Equal(t, flakewarden.Red, r.Assessment.Status)
	assert.Contains(t, r.Assessment.Incomplete, "cannot all be read")
}
