package flakewarden_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/classifier"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
	"github.com/flakewarden/flakewarden/scorer"
)

// editor answers as the default parts do, and then rewrites what it was handed.
type editor struct{}

func edit(c *evidence.Case) {
	for i := range c.Run.Results {
		c.Run.Results[i].Outcome = evidence.Pass
	}
	for _, o := range c.History {
		o.Run.Commit, o.Attempts[0].Outcome = c.Run.Commit, evidence.Pass
	}
	c.Attempts[0].Message = "nothing"
	c.Attempts = append(c.Attempts, evidence.Result{Test: c.Test, Outcome: evidence.Pass})
	c.Summary.Passed, c.Summary.PassedOnRetry = true, true
	c.Run.Incomplete, c.Run.Branch, c.Quarantine, c.Hints = "", "other", "mine", nil
}

func (editor) Score(c *evidence.Case) evidence.Score {
	defer edit(c)
	return scorer.Rules{}.Score(c)
}

func (editor) Classify(ctx context.Context, c *evidence.Case) (evidence.Judgement, error) {
	defer edit(c)
	return classifier.Offline{}.Classify(ctx, c)
}

func (editor) Route(ctx context.Context, c *evidence.Case, v evidence.Verdict) (route.Plan, error) {
	defer edit(c)
	plan, err := route.Policy{}.Route(ctx, c, evidence.Verdict{Label: v.Label, Reasons: slices.Clone(v.Reasons)})
	clear(v.Reasons)
	return plan, err
}

func (editor) RouteRecovery(ctx context.Context, c *evidence.Case) ([]route.Proposal, error) {
	defer edit(c)
	return route.Policy{}.RouteRecovery(ctx, c)
}

func annotateByEditing(_ context.Context, c *evidence.Case, v evidence.Verdict) []string {
	edit(c)
	clear(v.Reasons)
	clear(v.Features)
	return nil
}

// play triages a run for each mark ("." passed, "F" failed, "r" passed on retry),
// and returns the assessments with all that is then stored.
func play(t *testing.T, marks string, options ...flakewarden.Option) (assessments []*flakewarden.Assessment, stored []any) {
	now := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	engine, err := flakewarden.New(append(options, flakewarden.WithClock(func() time.Time { return now }))...)
	require.NoError(t, err)
	test := evidence.Test{Suite: "cart", Name: "TestTotal"}
	pass := evidence.Result{Test: test, Outcome: evidence.Pass}
	fail := evidence.Result{Test: test, Outcome: evidence.Fail, Message: "the lock was not released"}
	for i, mark := range marks {
		now = now.Add(time.Hour)
		results := map[rune][]evidence.Result{'.': {pass}, 'F': {fail}, 'r': {fail, pass}}[mark]
		a, err := engine.Triage(t.Context(), evidence.Run{ID: fmt.Sprint(i), Commit: fmt.Sprint("c", i), Results: results})
		require.NoError(t, err)
		assessments = append(assessments, a)
	}
	for run, err := range engine.Store().Runs(t.Context(), evidence.RunQuery{}) {
		require.NoError(t, err)
		stored = append(stored, run)
	}
	records, err := engine.Store().List(t.Context(), "")
	require.NoError(t, err)
	return assessments, append(stored, records)
}

func TestAPartThatEditsTheCaseChangesNothing(t *testing.T) {
	const marks = "F..r..F.FFF"
	want, wantStored := play(t, marks)
	require.Equal(t, flakewarden.Retryable, want[6].Status, "a flake with no proof, which an added pass would excuse")
	for name, option := range map[string]flakewarden.Option{
		"scorer":     flakewarden.WithScorer(editor{}),
		"classifier": flakewarden.WithClassifier(editor{}),
		"router":     flakewarden.WithRouter(editor{}),
		"annotator":  flakewarden.WithAnnotator(annotateByEditing),
	} {
		got, stored := play(t, marks, option)
		assert.Equal(t, want, got, name)
		assert.Equal(t, wantStored, stored, name)
	}
}

func TestAPartSeesTheWholeRunButCannotReachTheCallers(t *testing.T) {
	given := func() evidence.Run {
		return evidence.Run{Results: []evidence.Result{
			{Test: evidence.Test{Name: "a"}, Outcome: evidence.Pass},
			{
				Test: evidence.Test{Name: "b"}, Outcome: evidence.Fail, Message: "the page differs",
				Attachments: []evidence.Attachment{{Name: "actual.png", Body: []byte("png")}},
			},
		}}
	}
	var seen evidence.Counts
	engine, err := flakewarden.New(flakewarden.WithAnnotator(
		func(_ context.Context, c *evidence.Case, _ evidence.Verdict) []string {
			seen = c.Run.Counts()
			clear(c.Run.Results[1].Attachments[0].Body)
			clear(c.Run.Results)
			return nil
		}))
	require.NoError(t, err)
	run := given()
	a, err := engine.Triage(t.Context(), run)
	require.NoError(t, err)
	assert.Equal(t, evidence.Counts{Attempts: 2, Passed: 1, Failed: 1}, seen)
	assert.Equal(t, seen, a.Counts)
	assert.Equal(t, given(), run)
}

func TestThresholdsReachTheParts(t *testing.T) {
	const marks = "..r.FF"
	byDefault, _ := play(t, marks)
	assert.Equal(t, evidence.Flaky, byDefault[5].Verdicts[0].Label)
	strict, _ := play(t, marks, flakewarden.WithThresholds(flakewarden.Thresholds{SteadyRuns: 2}))
	assert.Contains(t, strict[5].Verdicts[0].Reasons[0], "failed in 2 runs in a row on this branch, with no pass")

	_, err := flakewarden.New(flakewarden.WithThresholds(flakewarden.Thresholds{SteadyRuns: -1}))
	assert.ErrorContains(t, err, "leave it zero")
}
