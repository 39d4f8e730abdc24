package classifier_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/classifier"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/grounding"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/precedent"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

const inCluster = "at com.shop.Cluster.start(Cluster.java:9)"

func failure(suite, name, message, stack string) evidence.Result {
	return evidence.Result{Test: evidence.Test{Suite: suite, Name: name}, Outcome: evidence.Fail, Message: message, Stack: stack, Signature: symptom.Sign(evidence.Result{Message: message, Stack: stack})}
}

func classify(t *testing.T, c *evidence.Case, now evidence.Result, proved ...evidence.Result) evidence.Label {
	hints := c.Hints
	c.Run.ID = "now"
	c = history.NewCase(c.Run, []evidence.Result{now}, c.History, history.Options{})
	c.Hints = hints
	for _, r := range proved {
		c.Precedents = append(c.Precedents, evidence.Precedent{Test: r.Test, Signature: r.Signature, Label: evidence.Flaky, Text: precedent.Text(r, c.Run), Similarity: 0.7})
	}
	c.Facts = grounding.Facts(c)
	j, err := classifier.Offline{}.Classify(t.Context(), c)
	require.NoError(t, err)
	require.NoError(t, grounding.Check(j, c.Facts))
	return j.Label
}

func TestWhenAProvedFailureSpeaksForAnother(t *testing.T) {
	crash := func(suite string) evidence.Result { return failure(suite, "", "the forked VM crashed", "") }
	for name, tc := range map[string]struct {
		now    evidence.Result
		proved []evidence.Result
		flaky  bool
	}{
		"the same test":               {failure("a", "x", "no leader", ""), []evidence.Result{failure("a", "x", "no leader", "")}, true},
		"once without its trace":      {failure("a", "x", "no leader", inCluster), []evidence.Result{failure("a", "x", "no leader", "")}, false},
		"the same test, another way":  {failure("a", "x", "no leader", ""), []evidence.Result{failure("a", "x", "no follower", "")}, false},
		"another test in shared code": {failure("a", "x", "no leader", inCluster), []evidence.Result{failure("b", "y", "no leader", inCluster)}, true},
		"only the words in common":    {failure("a", "x", "timed out", ""), []evidence.Result{failure("b", "y", "timed out", ""), failure("c", "z", "timed out", "")}, false},
		"only a file in common":       {failure("a", "x", "a_test.go:1: got 1, want 2", ""), []evidence.Result{failure("a", "y", "a_test.go:9: got 1, want 2", "")}, false},
		"a crash in one other suite":  {crash("a"), []evidence.Result{crash("b")}, false},
		"a crash in several":          {crash("a"), []evidence.Result{crash("b"), crash("c")}, true},
	} {
		assert.Equal(t, tc.flaky, classify(t, &evidence.Case{Run: &evidence.Run{}}, tc.now, tc.proved...) == evidence.Flaky, name)
		implicated := &evidence.Case{Run: &evidence.Run{}, Hints: []evidence.Hint{{Kind: evidence.StackChanged, Text: "Changed."}}}
		assert.Equal(t, evidence.RealDefect, classify(t, implicated, tc.now, tc.proved...), name)
	}
}

func TestNoChangeLooksHarmlessEnoughToClearANewFailure(t *testing.T) {
	var history evidence.History
	for _, message := range []string{"the overlay is in the way", "the node is detached"} {
		history = append(history, evidence.Observation{Run: &evidence.RunInfo{}, Attempts: []evidence.Attempt{
			{Outcome: evidence.Fail, Signature: symptom.Sign(evidence.Result{Message: message})}, {Outcome: evidence.Pass},
		}})
	}
	for _, run := range []evidence.Run{{ChangedFiles: []string{"README.md"}}, {CommitMessages: []string{"docs: add a page"}}} {
		c := &evidence.Case{Run: &run, History: history}
		assert.Equal(t, evidence.RealDefect, classify(t, c, failure("a", "x", "the element is stale", "")))
	}
}
