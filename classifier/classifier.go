// Package classifier judges the failures that the scorer leaves open, from the
// failure's own evidence and from precedents, and cites what it used. It needs
// no key, model or download; the package llm below it asks a language model.
package classifier

import (
	"context"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/grounding"
	"github.com/flakewarden/flakewarden/internal/history"
)

// Offline is the default classifier: a short list of rules, of which the first
// that applies decides. If none does, the failure is a real defect.
type Offline struct{}

// Classify implements flakewarden.Classifier. It never returns an error.
func (o Offline) Classify(_ context.Context, c *evidence.Case) (evidence.Judgement, error) {
	j, _ := o.ask(c)
	return j, nil
}

// ask also reports whether a rule applied.
func (Offline) ask(c *evidence.Case) (evidence.Judgement, bool) {
	for _, rule := range []func(*evidence.Case) (evidence.Judgement, bool){
		testimony, passedToo, sharedFault, sameCommit, outsideChange, personsWord, provedPrecedent,
	} {
		if j, ok := rule(c); ok {
			return j, true
		}
	}
	return doubt(c), false
}

func judgement(label evidence.Label, citation string, reasons ...string) evidence.Judgement {
	return evidence.Judgement{Label: label, Citations: []string{citation}, Reasons: reasons}
}

// changeImplicated reports whether a hint ties the failure to this change.
func changeImplicated(c *evidence.Case) bool {
	return slices.ContainsFunc(c.Hints, func(hint evidence.Hint) bool { return hint.Kind != evidence.NewSignature })
}

// followsBranch reports whether the failure has stayed with this branch over
// several commits while other branches pass, as no fault of the runners would.
func followsBranch(s evidence.Summary) bool {
	return !s.OnMain && s.Steady && s.PassingElsewhere
}

func testimony(c *evidence.Case) (evidence.Judgement, bool) {
	if c.Testimony == nil || followsBranch(c.Summary) && !c.Summary.Passed {
		return evidence.Judgement{}, false
	}
	j := judgement(evidence.Environment, grounding.TestimonyID, grounding.DescribeTestimony(c.Testimony))
	j.Cause = c.Testimony.Cause
	return j, true
}

func passedToo(c *evidence.Case) (evidence.Judgement, bool) {
	cause, reason := history.DescribePass(c)
	j := judgement(evidence.Flaky, grounding.RetryID, reason)
	j.Cause = cause
	return j, c.Summary.Passed
}

// sharedFault finds an outage without testimony. A broken main branch also fails
// everyone alike, so main must be sound, or have passed on the commit that now fails.
func sharedFault(c *evidence.Case) (evidence.Judgement, bool) {
	s := c.Summary
	mainSuspect := s.LastMainPass == nil || (s.OnMain || s.MainStreak > 0) && s.CommitPasses == 0
	if !history.Widespread(c.Company) || mainSuspect || changeImplicated(c) || followsBranch(s) {
		return evidence.Judgement{}, false
	}
	j := judgement(evidence.Environment, grounding.CompanyID,
		grounding.DescribeCompany(c.Company), "Changes that have nothing in common do not break alike at once.")
	j.Cause = evidence.Outage
	return j, true
}

func sameCommit(c *evidence.Case) (evidence.Judgement, bool) {
	s := c.Summary
	if !s.ProvedOnCommit {
		return evidence.Judgement{}, false
	}
	return judgement(evidence.Flaky, grounding.CommitID, history.DescribeCommit(s), history.DescribeRecoveries(s)), true
}

// outsideChange lets a hint outweigh a single pass, which a new bug that fails most runs would also give.
func outsideChange(c *evidence.Case) (evidence.Judgement, bool) {
	s := c.Summary
	if !s.BrokenOutside || s.CommitPasses == 1 && changeImplicated(c) {
		return evidence.Judgement{}, false
	}
	j := judgement(evidence.Environment, grounding.CommitID, history.DescribeOutsideChange(s))
	j.Cause = evidence.OutsideChange
	return j, true
}

func doubt(c *evidence.Case) evidence.Judgement {
	var reasons, citations []string
	if c.Test.Name == "" {
		reasons = append(reasons, "It failed outside any test, as a build, set-up or crash does, "+
			"and nothing that the runner said explains that.")
	}
	isNew := false
	for i, hint := range c.Hints {
		reasons, citations = append(reasons, hint.Text), append(citations, grounding.HintID(i))
		isNew = isNew || hint.Kind == evidence.NewSignature
	}
	if c.Summary.Objection != "" {
		reasons = append(reasons, c.Summary.Objection)
	} else if !isNew {
		reasons = append(reasons, history.DescribeRecord(c.Summary))
	}
	if recoveries := history.DescribeRecoveries(c.Summary); recoveries != "" {
		reasons = append(reasons, recoveries+" That does not settle this failure; a pass on retry would.")
	}
	citations = append(citations, grounding.HistoryID)
	return evidence.Judgement{Label: evidence.RealDefect, Reasons: reasons, Citations: citations}
}
