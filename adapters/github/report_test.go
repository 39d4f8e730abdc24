package github_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/github"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/githubtest"
)

func (w *world) publish(run *githubtest.WorkflowRun) {
	require.NoError(w.t, w.client.Publish(w.t.Context(), w.triage(run)))
}

func TestOneCommentForTheLatestCommit(t *testing.T) {
	w := newWorld(t)
	commit := w.Push("visitor:topic", "visitor")
	pull := w.OpenPull(commit)
	w.publish(w.Run(commit, w.Tests("test", "test_a", "")))
	require.Empty(t, pull.Comments, "there is nothing to say")

	for range 4 {
		w.Comment(pull, "reader", "A page of talk.")
	}
	red := w.Run(w.Push("visitor:topic", "visitor"), w.Tests("test", "test_a", defectMessage))
	w.publish(red)
	require.Len(t, pull.Comments, 5)
	own := pull.Comments[4]
	pull.Comments[0].Body = own.Body // A copy by someone else.

	w.publish(w.Run(w.Push("visitor:topic", "visitor"), w.Tests("test", "test_a", "")))
	w.publish(red)
	assert.Len(t, pull.Comments, 5)
	assert.NotContains(t, own.Body, "test_a")
	assert.Contains(t, pull.Comments[0].Body, "test_a")
}

func TestAReadOnlyToken(t *testing.T) {
	w := newWorld(t)
	commit := w.Push("topic", "author")
	pull := w.OpenPull(commit)
	r := w.triage(w.Run(commit, w.Tests("test", "test_a", defectMessage)))
	w.Intercept = refusing(-1, "check-runs", 403, "Resource not accessible by integration")
	require.ErrorIs(t, w.client.Publish(t.Context(), r), github.ErrForbidden)
	assert.Len(t, pull.Comments, 1)
}

func TestAHugeReportFits(t *testing.T) {
	w := newWorld(t)
	commit := w.Push("topic", "author")
	pull := w.OpenPull(commit)
	r := &github.Report{Commit: commit.SHA, Source: pull.Source, Assessment: &flakewarden.Assessment{Status: flakewarden.Red}}
	for i := range 300 {
		r.Assessment.Verdicts = append(r.Assessment.Verdicts,
			evidence.Verdict{Name: strings.Repeat("é", 400), Signature: fmt.Sprint(i), Label: evidence.RealDefect, Blocking: true})
	}
	require.NoError(t, w.client.Publish(t.Context(), r))
	assert.Contains(t, pull.Comments[0].Body, "Left out for length")
	var log strings.Builder
	require.NoError(t, github.Step{Log: &log}.Write(r))
	assert.Equal(t, 10, strings.Count(log.String(), "\n"))
}

func TestRetryingTheEnvironment(t *testing.T) {
	lost := githubtest.Job{Name: "build", Conclusion: "failure", Log: "##[error]The runner has received a shutdown signal. This can happen when the runner service is stopped, or a manually started runner is canceled."}
	retry := func(w *world, run *githubtest.WorkflowRun) func() {
		r := w.triage(run)
		return func() {
			_, err := w.client.Retry(t.Context(), r)
			require.NoError(t, err)
		}
	}
	for name, prepare := range conditions() {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			prepare(w)
			full := w.Tests("test", "test_a", diskFull)
			full.Log = diskFull
			run := w.Run(w.Push("main", "author"), full, lost)
			w.twice(func() { w.publish(run) })
			require.Equal(t, []string{"retry"}, w.twice(retry(w, run)))

			w.Attempt(run, w.Tests("test", "test_a", ""), lost)
			require.Equal(t, flakewarden.Retryable, w.triage(run).Assessment.Status)
			assert.Empty(t, w.twice(retry(w, run)), "it is retried once")
			assert.Equal(t, []string{"check"}, w.twice(func() { w.publish(run) }))
			assert.Len(t, w.Checks, 1)
		})
	}

	w := newWorld(t)
	w.costly("test_a")
	w.backfill()
	for name, other := range map[string]githubtest.Job{
		"a defect":    w.Tests("test", "test_b", defectMessage),
		"a flake":     w.Tests("test", "test_a", flakeMessage+" in test_a"),
		"another job": {Name: "lint", Conclusion: "failure", Log: "unused import"},
	} {
		assert.Empty(t, w.twice(retry(w, w.Run(w.Push(name, "author"), lost, other))), name)
	}
}

func TestUntrustedTextStaysText(t *testing.T) {
	const name = "a`b``` | @victim\n::error::boom\r\n ::set-output name=x::boom ##[error]boom\n```\n<img src=boom> [boom](http://example.com) #1 100%0A::warning::boom,line=1\n<!-- flakewarden issue boom -->"
	w := newWorld(t)
	commit := w.Push("topic", "author")
	pull := w.OpenPull(commit)
	r := w.triage(w.Run(commit, w.Tests(name, name, name), githubtest.Job{Name: name + "2", Conclusion: "failure"}))
	require.NoError(t, w.client.Publish(t.Context(), r))
	flake := flakeOf(9, name)
	flake.Message, flake.Owner, flake.Reason = name, name, name
	w.file(github.IssueOptions{}, flake)
	w.review(w.propose(name, "a picture"))
	var log, summary, outputs strings.Builder
	require.NoError(t, github.Step{Log: &log, Summary: &summary, Outputs: &outputs}.Write(r))

	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	code := regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)
	for place, source := range map[string]string{
		"comment": pull.Comments[0].Body, "check": w.Checks[0].Output.Summary, "summary": summary.String(),
		"issue": w.Issues[1].Body, "title": w.Issues[1].Title, "proposal": w.Issues[2].Comments[0].Body,
	} {
		var page strings.Builder
		require.NoError(t, renderer.Convert([]byte(source), &page))
		assert.Contains(t, page.String(), "@victim", place)
		assert.NotRegexp(t, "@victim|<img|#1|example.com\"|::|<td>.*boom", code.ReplaceAllString(page.String(), ""), place)
		assert.LessOrEqual(t, strings.Count(source, "<!--"), 1, place)
	}

	// The runner prints each message again, decoded.
	command := regexp.MustCompile(`^::error (?:file=cart/cart_test.py,line=7,)?title=[^:,]*::(.*)\n$`)
	require.Contains(t, log.String(), "file=")
	for line := range strings.Lines(log.String()) {
		require.Regexp(t, command, line)
		assert.NotContains(t, line, "##[")
		assert.NotRegexp(t, `(?m)^\s*::|\r`, strings.NewReplacer("%0A", "\n", "%0D", "\r").Replace(command.FindStringSubmatch(line)[1]))
	}
	assert.Regexp(t, `^status=red\nexit-code=1\nblocking=\d\nreal-defects=\d\nflaky=0\nenvironment=0\n$`, outputs.String())
}

func TestAPushDoesNotOverwriteItsPullRequestsCheck(t *testing.T) {
	w := newWorld(t)
	commit := w.Push("topic", "author")
	w.publish(w.Run(commit, w.Tests("test", "test_a", defectMessage)))
	push := w.Run(commit, w.Tests("test", "test_a", ""))
	push.Event = "push"
	w.publish(push)
	require.Len(t, w.Checks, 2)
	assert.Equal(t, []string{"flakewarden / CI", "failure"}, []string{w.Checks[0].Name, w.Checks[0].Conclusion})
}
