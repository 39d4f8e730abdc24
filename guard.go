package flakewarden

import (
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// This file holds the safety rules on labels, which docs/safety.md numbers. They
// apply whatever a scorer or classifier says.

// longSteady is how many runs in a row a test must have passed for a new failure to be suspect.
const longSteady = 10

func defect(cause evidence.Cause, format string, args ...any) evidence.Judgement {
	return evidence.Judgement{Label: evidence.RealDefect, Cause: cause, Reasons: []string{fmt.Sprintf(format, args...)}}
}

// provenDefect returns the judgement on a failure that is a defect on its own evidence.
func provenDefect(c *evidence.Case) (evidence.Judgement, bool) {
	now := c.Summary
	for _, failure := range c.Failures() {
		if symptom.Race(failure) {
			return defect(evidence.DataRace, "A race detector reported a data race. That is a bug however a rerun ends."), true
		}
		if j, ok := lostElement(failure.Element); ok && !now.PassedOnRetry {
			return j, true
		}
		if !now.Passed {
			continue
		}
		// The exceptions of rule 6: the test passed too, and is a defect all the same.
		if j, ok := newInChangedCode(c, failure); ok {
			return j, true
		}
		if hint := announcedChange(c, failure); hint != "" && c.Quarantine == "" {
			return evidence.Judgement{Label: evidence.RealDefect, Reasons: []string{hint, "A pass on the same code does not outweigh that."}}, true
		}
	}
	if now.PassedAlone {
		return defect(evidence.SharedState, "It failed all %s among the other tests and passed only alone on the same host, so it depends on test order or on state that they leave.",
			text.Count(c.Summary.FailedAttempts, "attempt")), true
	}
	return evidence.Judgement{}, false
}

func lostElement(el *evidence.Element) (evidence.Judgement, bool) {
	switch {
	case el == nil, el.Fate == evidence.Late:
		return evidence.Judgement{}, false
	case el.Fate == evidence.Removed:
		return defect(evidence.ElementRemoved, "The element that %q selected at the last pass is gone from the page.", el.Selector), true
	}
	return defect(evidence.SelectorChanged, "The element that %q selected at the last pass was %s. The test fails until its selector is repaired.", el.Selector, el.Fate), true
}

// newInChangedCode finds a new intermittent bug: a never-seen failure of a long-steady test, through changed code.
func newInChangedCode(c *evidence.Case, failure evidence.Result) (evidence.Judgement, bool) {
	files := slices.DeleteFunc(symptom.ChangedInStack(failure, c.Run.ChangedFiles), symptom.IsTestFile)
	if len(files) == 0 {
		return evidence.Judgement{}, false
	}
	steady := c.Summary.SoundRuns
	if steady < longSteady || history.SeenBefore(c, failure.Signature) {
		return evidence.Judgement{}, false
	}
	return defect(evidence.Regression, "It also passed, but this failure is new after %s, and its stack runs through changed code (%s): a new intermittent bug.",
		text.Count(steady, "steady run"), listFiles(files)), true
}

// quarantined takes a person's word that this very failure is flaky.
func quarantined(c *evidence.Case) (evidence.Judgement, evidence.Decider) {
	if c.Score.Label == evidence.Flaky {
		return c.Score.Judgement, evidence.ByScorer
	}
	return evidence.Judgement{Label: evidence.Flaky, Reasons: []string{"A person approved this very failure as flaky.", history.DescribeRecoveries(c.Summary)}}, evidence.ByGuard
}

// selfExcused is rule 5: a branch's own earlier failures are no evidence of noise.
func selfExcused(c *evidence.Case, j evidence.Judgement) (evidence.Judgement, bool) {
	independent := c.Summary.Passed || c.Summary.CommitPasses > 0 || c.Summary.Alike > 0 || c.Testimony != nil || c.Quarantine != "" ||
		slices.ContainsFunc(c.Precedents, func(p evidence.Precedent) bool { return p.By != "" && p.Label == j.Label })
	if j.Label == evidence.RealDefect || c.Summary.OwnFailures == 0 || independent {
		return evidence.Judgement{}, false
	}
	return defect("", "It failed in %s of this change and nowhere else in this way, and a change cannot excuse itself.", text.Count(c.Summary.OwnFailures, "earlier run")), true
}
