package judge

import (
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/grounding"
	"github.com/flakewarden/flakewarden/internal/text"
)

// defectBlocks: nothing excuses a real defect.
func defectBlocks(_ *Failure, label evidence.Label) (bool, string) {
	return label == evidence.RealDefect, ""
}

// crashLostTests: a crash blocks while tests are lost, even if it passed on retry.
func crashLostTests(f *Failure, _ evidence.Label) (bool, string) {
	c := f.Case
	suiteRanWhole := c.Test.Name == "" && c.Summary.PassedOnRetry // Any loss is then another's.
	return f.run.incomplete != "" && !suiteRanWhole && crashed(c), "It blocks because tests were lost with it."
}

// failureLostTests: nothing excuses a failure that kept other tests from running.
func failureLostTests(f *Failure, _ evidence.Label) (bool, string) {
	s := f.Case.Summary
	if s.Lost == 0 {
		return false, ""
	}
	return true, fmt.Sprintf("It blocks because %s that ran with it before did not run after it, such as %s. "+
		"Run again, and let the tests go on past failures.", text.Count(s.Lost, "test"), s.FirstLost)
}

// stoppedEarly: short of a true retry, nothing excuses a failure at which the log says that the tests stopped.
func stoppedEarly(f *Failure, _ evidence.Label) (bool, string) {
	stop, stopped := f.run.log.StoppedEarly()
	if !stopped || !f.restsOnHistory() {
		return false, ""
	}
	return true, fmt.Sprintf("It blocks because the tests stopped at a failure, so others may never have run "+
		"(line %d of the log: %q). Let them go on past failures.", stop.LineNumber, text.Line(stop.Line, 120))
}

// amongMany: nor a quarantined failure among many that nothing excuses, which is part of their breakage.
func amongMany(f *Failure, _ evidence.Label) (bool, string) {
	if f.Cover.ID == "" || !f.restsOnHistory() || f.run.uncovered() <= f.run.mostUncovered {
		return false, ""
	}
	return true, fmt.Sprintf("It blocks because %d other failures of this run have no quarantine, "+
		"so it may be part of the same breakage.", f.run.uncovered())
}

// needsWholeRun: nor any failure in a run that lost tests.
func needsWholeRun(f *Failure, label evidence.Label) (bool, string) {
	return f.restsOnHistory() && f.run.incomplete != "", untilProved(label)
}

// narrowedNeedsHistory: a pass without the neighbours is what an order-dependent defect
// gives too, so it excuses only a failure that has come and gone before, apart from this change.
func narrowedNeedsHistory(f *Failure, _ evidence.Label) (bool, string) {
	s := f.Case.Summary
	return s.PassedNarrowed && f.Cover.ID == "" && !knownFlake(s), ""
}

func knownFlake(s evidence.Summary) bool { return s.CameAndWent && s.Streak == 0 && s.Objection == "" }

// suppliedFacts: nor if its label rests on facts that a program supplied, which can excuse nothing.
func suppliedFacts(f *Failure, _ evidence.Label) (bool, string) {
	return f.restsOnHistory() && f.Cover.ID == "" && len(suppliedGrounds(f.Case, f.Classifier.Judgement)) > 0,
		"It blocks because its label rests on facts from outside the run, and those excuse nothing."
}

// suppliedGrounds returns the facts of a program's own that a judgement cites.
func suppliedGrounds(c *evidence.Case, j evidence.Judgement) []evidence.Fact {
	return slices.DeleteFunc(grounding.Supplied(c.Facts), func(fact evidence.Fact) bool {
		return !slices.Contains(j.Citations, fact.ID)
	})
}

// needsProof: a label excuses nothing. That takes a pass on a retry, or a quarantine.
func needsProof(f *Failure, label evidence.Label) (bool, string) {
	return !f.Case.Summary.PassedOnRetry && !f.restsOnHistory(), untilProved(label)
}

// restsOnHistory reports whether the failure has no true retry, but a quarantine or a narrowed pass.
func (f *Failure) restsOnHistory() bool {
	s := f.Case.Summary
	return !s.PassedOnRetry && (f.Cover.ID != "" || s.PassedNarrowed)
}

func untilProved(label evidence.Label) string {
	if label != evidence.Flaky {
		return ""
	}
	return "It blocks until it passes on a plain retry or a person quarantines it."
}

// incompleteRun: a run that lost tests is red, unless a failure that blocks accounts
// for them. A test that crashed does not account for a report that never came.
func incompleteRun(r *Run, verdicts []evidence.Verdict) bool {
	if r.incomplete == "" {
		return false
	}
	crashes := map[evidence.Test]bool{}
	for _, f := range r.Failures {
		crashes[f.Case.Test] = crashed(f.Case)
	}
	return !slices.ContainsFunc(verdicts, func(v evidence.Verdict) bool {
		return v.Blocking && crashes[v.Test()] && (!r.reportMissing || v.Label == evidence.Environment)
	})
}
