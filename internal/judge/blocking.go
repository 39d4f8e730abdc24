package judge

import (
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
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
	return f.run.Incomplete != "" && !suiteRanWhole && crashed(c), "It blocks because tests were lost with it."
}

// stoppedEarly: a quarantine does not excuse a failure at which the tests stopped.
func stoppedEarly(f *Failure, _ evidence.Label) (bool, string) {
	stop, stopped := f.run.log.StoppedEarly()
	if !stopped || !restsOnQuarantine(f) {
		return false, ""
	}
	return true, fmt.Sprintf("It blocks because the tests stopped at a failure, so others may never have run "+
		"(line %d of the log: %q). Let them go on past failures.", stop.LineNumber, text.Line(stop.Line, 120))
}

// quarantineNeedsWholeRun: nor does it excuse anything in a run that lost tests.
func quarantineNeedsWholeRun(f *Failure, label evidence.Label) (bool, string) {
	return restsOnQuarantine(f) && f.run.Incomplete != "", untilProved(label)
}

// needsProof: a label excuses nothing. That takes a pass on a plain retry, or a quarantine.
func needsProof(f *Failure, label evidence.Label) (bool, string) {
	return !f.Case.Summary.PassedOnRetry && f.Cover.ID == "", untilProved(label)
}

func restsOnQuarantine(f *Failure) bool { return f.Cover.ID != "" && !f.Case.Summary.PassedOnRetry }

func untilProved(label evidence.Label) string {
	if label != evidence.Flaky {
		return ""
	}
	return "It blocks until it passes on a plain retry or a person quarantines it."
}

// incompleteRun: a run that lost tests is red, unless a failure that blocks accounts
// for them. A test that crashed does not account for a report that never came.
func incompleteRun(r *Run, verdicts []evidence.Verdict) bool {
	if r.Incomplete == "" {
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
