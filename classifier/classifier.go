// Package classifier judges the failures that the scorer leaves open, from the
// failure's own evidence and from precedents, and cites what it used. It needs
// no key, model or download; the package llm below it asks a language model.
package classifier

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/grounding"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// Offline is the default classifier: a short list of rules, of which the first
// that applies decides. If none does, the failure is a real defect. Its zero
// value is ready to use.
type Offline struct {
	// MaxNewFailures is as in scorer.Rules.
	MaxNewFailures int
}

// hearing is one case before the classifier.
type hearing struct {
	*evidence.Case
	past history.Summary
	// objection says why earlier flakes cannot speak for this failure, if they cannot.
	objection string
}

// Classify implements flakewarden.Classifier. It never returns an error.
func (o Offline) Classify(_ context.Context, c *evidence.Case) (evidence.Judgement, error) {
	h := &hearing{Case: c, past: history.Of(c)}
	h.objection = h.past.Objection(c, cmp.Or(o.MaxNewFailures, history.MaxNewFailures))
	for _, rule := range []func() (evidence.Judgement, bool){
		h.confirmedDefect, h.testimony, h.recovery, h.sharedFault, h.sameCommit, h.confirmedNoise, h.provedPrecedent, h.variedFlake,
	} {
		if j, ok := rule(); ok {
			return j, nil
		}
	}
	return h.doubt(), nil
}

func judgement(label evidence.Label, citation string, reasons ...string) (evidence.Judgement, bool) {
	return evidence.Judgement{Label: label, Citations: []string{citation}, Reasons: reasons}, true
}

// changeImplicated reports whether a hint ties the failure to this change.
func (h *hearing) changeImplicated() bool {
	return slices.ContainsFunc(h.Hints, func(hint evidence.Hint) bool { return hint.Kind != evidence.NewSignature })
}

// followsBranch reports whether the failure has stayed with this branch over
// several commits while other branches pass, as no fault of the runners would.
func (h *hearing) followsBranch() bool {
	const commits = 2
	streak := h.past.Streak
	if h.past.OnMain || len(streak) < commits || len(h.past.Elsewhere) == 0 {
		return false
	}
	latest := h.past.Elsewhere[len(h.past.Elsewhere)-1]
	return latest.Passed() && latest.Run.Time.After(streak[0].Run.Time)
}

func (h *hearing) testimony() (evidence.Judgement, bool) {
	if h.Testimony == nil || h.followsBranch() && !h.Current().Passed() {
		return evidence.Judgement{}, false
	}
	j, ok := judgement(evidence.Environment, grounding.TestimonyID, grounding.DescribeTestimony(h.Testimony))
	j.Cause = h.Testimony.Cause
	return j, ok
}

func (h *hearing) recovery() (evidence.Judgement, bool) {
	j, ok := history.Recovery(h.Case)
	j.Citations = []string{grounding.RetryID}
	return j, ok
}

// sharedFault finds an outage without testimony. A broken main branch also fails
// everyone alike, so main must be sound, or have passed on the commit that now fails.
func (h *hearing) sharedFault() (evidence.Judgement, bool) {
	mainSuspect := (h.past.OnMain || len(h.past.MainStreak) > 0) && h.past.CommitPasses == 0
	if !history.Widespread(h.Company) || mainSuspect || h.past.LastMainPass == nil || h.changeImplicated() || h.followsBranch() {
		return evidence.Judgement{}, false
	}
	j, ok := judgement(evidence.Environment, grounding.CompanyID, grounding.DescribeCompany(h.Company), "Changes that have nothing in common do not break alike at once.")
	j.Cause = evidence.Outage
	return j, ok
}

func (h *hearing) sameCommit() (evidence.Judgement, bool) {
	const steady = 2 // earlier failures since the pass
	if h.past.CommitPasses == 0 || h.past.CommitFailures >= steady {
		return evidence.Judgement{}, false
	}
	return judgement(evidence.Flaky, grounding.CommitID, h.past.SameCommit(), h.past.Recoveries())
}

// variedFlake accepts one more way of failing from a test that has flaked in
// several, but only under a change that could hardly have broken it.
func (h *hearing) variedFlake() (evidence.Judgement, bool) {
	const several = 2
	proved, ways := 0, map[string]bool{}
	for _, o := range h.past.Elsewhere {
		if failure, failed := o.Failure(); failed {
			ways[failure.Signature.Loose] = true
			if o.Passed() {
				proved++
			}
		}
	}
	failure := h.Failure()
	if proved < several || len(ways) < several || h.objection != "" || h.changeImplicated() ||
		!symptom.Harmless(h.Run) || symptom.WrongValue(failure) || symptom.Crash(failure) {
		return evidence.Judgement{}, false
	}
	return judgement(evidence.Flaky, grounding.HistoryID, fmt.Sprintf(
		"The test has failed in %d different ways and passed on retry in %d runs, it met no wrong value, and this change is only to prose or declares itself housekeeping.", len(ways), proved))
}

func (h *hearing) doubt() evidence.Judgement {
	j := evidence.Judgement{Label: evidence.RealDefect}
	if h.Test.Name == "" {
		j.Reasons = append(j.Reasons, "It failed outside any test, as a build, set-up or crash does, and nothing that the runner said explains that.")
	}
	for i, hint := range h.Hints {
		j.Reasons, j.Citations = append(j.Reasons, hint.Text), append(j.Citations, grounding.HintID(i))
	}
	if h.objection != "" {
		j.Reasons = append(j.Reasons, h.objection)
	}
	if !slices.ContainsFunc(h.Hints, func(hint evidence.Hint) bool { return hint.Kind == evidence.NewSignature }) && h.objection == "" {
		j.Reasons = append(j.Reasons, h.past.Record()+" Nothing shows the failure to be noise, and doubt is a defect.")
	}
	if recoveries := h.past.Recoveries(); recoveries != "" {
		j.Reasons = append(j.Reasons, recoveries+" That does not settle this failure; a pass on retry would.")
	}
	j.Citations = append(j.Citations, grounding.HistoryID)
	return j
}
