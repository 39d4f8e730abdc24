package judge

import (
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// remarks say what became of a pass or a quarantine that a reader might expect to count.
func remarks(f *Failure, blocks bool) []string {
	s := f.Case.Summary
	switch {
	case !blocks && s.PassedNarrowed && f.Cover.ID == "":
		return []string{"It passed when it ran again without some of its neighbours. That excuses it, " +
			"because this failure has come and gone before, apart from this change.", f.Cover.reason}
	case !blocks || s.PassedOnRetry && f.Cover.ID == "":
		return []string{f.Cover.reason}
	case f.Cover.ID != "":
		return append(discountedPasses(f.Case), fmt.Sprintf(
			"Quarantine %s is for this failure, but cannot excuse it in this run.", f.Cover.ID))
	}
	return append(discountedPasses(f.Case), f.Cover.reason)
}

// discountedPasses says why the test's passes were no proof, and what would be.
func discountedPasses(c *evidence.Case) []string {
	if c.Summary.PassedOnRetry {
		return nil
	}
	passed := func(how func(evidence.Result) bool) bool {
		return slices.ContainsFunc(c.Attempts, func(r evidence.Result) bool { return r.Outcome == evidence.Pass && how(r) })
	}
	as := func(repeat evidence.Repeat) bool {
		return passed(func(r evidence.Result) bool { return r.Repeat == repeat })
	}
	var said []string
	if passed(func(r evidence.Result) bool { return r.Namesake }) {
		said = append(said, "A test of the same name passed, but this kind of report can give "+
			"different tests one name, so that is no retry.")
	}
	if as(evidence.Sample) {
		said = append(said, "One failure among samples stands. A retry in which they all pass would be proof.")
	}
	if as(evidence.Narrowed) && !c.Summary.PassedAlone && !knownFlake(c.Summary) {
		said = append(said, "It passed only without some of the tests that ran with it, as it would if one of them "+
			"breaks it. For proof, run the whole command again on this commit, as \"flakewarden run\" does.")
	}
	if as(evidence.Altered) {
		said = append(said, "It passed only on other files or settings than it failed on, which shows nothing. "+
			"A pass from the same start would be proof.")
	}
	return append(said, c.Run.RetryNote)
}
