package judge

import (
	"fmt"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/text"
)

// failedStress: a test that the change adds or edits can be made to fail, or breaks another.
func failedStress(f *Failure) ruling {
	e, found := history.ExperimentOn(f.Case, evidence.Stress)
	if !found || e.Diagnosis == nil {
		return ruling{}
	}
	const reason = "It failed when the tests that this change adds or edits were put under stress."
	r := defect(evidence.Regression, reason).proved()
	r.next = "Fix it before merging. " + e.Diagnosis.Fix
	return r
}

// rateRose: a change that makes a test fail more often is a regression, though a retry passes.
func rateRose(f *Failure) ruling {
	e, found := history.ExperimentOn(f.Case, evidence.RateAtBase)
	if !found || !history.FailsMore(e.Here, e.AtBase) {
		return ruling{}
	}
	return defect(evidence.Regression, "It also passed, but this change makes it unsteady: "+compareRates(e)+".").proved()
}

// flakesAtBase reports whether an experiment showed the same failure without the change.
func flakesAtBase(c *evidence.Case) bool {
	e, _ := history.ExperimentOn(c, evidence.RateAtBase)
	return e.AtBase.Failures > 0 && 2*e.AtBase.Share() >= e.Here.Share()
}

// oldOrder: an order that fails the test without the change too is an old flake, which a seed brought out.
func oldOrder(f *Failure) ruling {
	if !history.OrderIsOld(f.Case) {
		return ruling{}
	}
	e, _ := history.ExperimentOn(f.Case, evidence.OrderAtBase)
	reason := fmt.Sprintf("This run's random order fails it, and does so in the same way at %s, without this change.",
		text.ShortCommit(e.Base))
	j := evidence.Judgement{Label: evidence.Flaky, Cause: evidence.SharedState, Reasons: []string{reason}}
	r := ruling{Judgement: j, by: evidence.ByGuard}.proved()
	if f.Cover.ID == "" {
		r.next = "Run the job again, with another seed."
	}
	return r
}

func compareRates(e evidence.Experiment) string {
	said := fmt.Sprintf("in an experiment it failed %d of %s here", e.Here.Failures, text.Count(e.Here.Runs, "run"))
	if e.AtBase.Runs == 0 {
		return said
	}
	return fmt.Sprintf("%s, and %d of %d at %s, without the change",
		said, e.AtBase.Failures, e.AtBase.Runs, text.ShortCommit(e.Base))
}

// addFindings gives a verdict what experiments found. A diagnosis narrows down the
// cause of a flake, and never changes a label: what failed before may be broken now.
func addFindings(v *evidence.Verdict, c *evidence.Case) {
	if e, found := history.ExperimentOn(c, evidence.RateAtBase); found && !history.FailsMore(e.Here, e.AtBase) {
		AddReasons(v, "No higher rate was shown: "+compareRates(e)+".")
	}
	d := c.Diagnosis
	if d == nil {
		return
	}
	AddReasons(v, d.Reasons[:min(len(d.Reasons), 1)]...)
	v.Reproduce = d.Command
	hasCause := d.Cause != evidence.Unknown && d.Cause != evidence.Always
	if hasCause && (v.Label == evidence.Flaky || v.Cause == evidence.SharedState) {
		v.Cause = d.Cause
	}
}
