package judge

import (
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/grounding"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/precedent"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// dataRace: a race detector's report is a bug, however seldom it shows.
func dataRace(f *Failure) ruling {
	if !slices.ContainsFunc(f.Case.Failures(), symptom.Race) {
		return ruling{}
	}
	return defect(evidence.DataRace, "A race detector reported a data race. That is a bug however a rerun ends.")
}

// unbuilt: code that does not compile is no flake, unless the runner was at fault.
func unbuilt(f *Failure) ruling {
	c := f.Case
	if !symptom.Unbuilt(c.Failure()) || c.Summary.Passed || c.Testimony != nil || history.Widespread(c.Company) {
		return ruling{}
	}
	r := defect("", "Its source does not compile or load, so none of its tests ran.")
	r.certainty = evidence.Likely
	return r
}

// lostElement: a page no longer has the element that the test selects.
func lostElement(f *Failure) ruling {
	if f.Case.Summary.PassedOnRetry {
		return ruling{}
	}
	for _, failure := range f.Case.Failures() {
		el := failure.Element
		if el == nil || el.Fate == evidence.Late {
			continue
		}
		element := fmt.Sprintf("The element that %q selected at the last pass", el.Selector)
		if el.Fate == evidence.Removed {
			return defect(evidence.ElementRemoved, element+" is gone from the page.")
		}
		return defect(evidence.SelectorChanged,
			fmt.Sprintf("%s was %s. The test fails until its selector is repaired.", element, el.Fate))
	}
	return ruling{}
}

// newIntermittent: a long-sound test passed too, but failed in a new way through changed code.
// A failure that came only with an earlier copy of this change is as good as new.
func newIntermittent(f *Failure) ruling {
	c, s := f.Case, f.Case.Summary
	if !s.Passed || !history.LongSound(s) && !s.Relanded || flakesAtBase(c) {
		return ruling{}
	}
	for _, failure := range c.Failures() {
		files := symptom.ChangedCodeInStack(failure, c.Run.ChangedFiles)
		switch {
		case len(files) == 0:
		case s.Relanded:
			return defect(evidence.Regression, fmt.Sprintf("It also passed, but its stack runs through "+
				"changed code (%s): an intermittent bug that has come back.", text.Some(files)), s.Objection)
		case !history.SeenBefore(c, failure.Signature):
			return defect(evidence.Regression, fmt.Sprintf("It also passed, but this failure is new after %s, "+
				"and its stack runs through changed code (%s): a new intermittent bug.",
				text.Count(s.SoundRuns, "steady run"), text.Some(files)))
		}
	}
	return ruling{}
}

// unknownChange: the test passed too, but failed in a new way that points at the code
// under test, and there is no diff to show that the change leaves that code alone.
func unknownChange(f *Failure) ruling {
	c, s := f.Case, f.Case.Summary
	if !s.Passed && !s.PassedNarrowed || f.Cover.ID != "" || c.Run.ChangedFiles != nil || s.Runs == 0 {
		return ruling{}
	}
	for _, failure := range c.Failures() {
		if sign := signOfProduct(failure); sign != "" && !history.SeenBefore(c, failure.Signature) {
			r := doubt(fmt.Sprintf("It also passed, but this failure is new after %s, and %s. "+
				"The changed files are unknown, so it may be a new intermittent bug", text.Count(s.Runs, "run"), sign))
			r.next = "Fetch more of git's history, or name the files with --changed-file: the diff settles it."
			return r
		}
	}
	return ruling{}
}

// signOfProduct says what shows that the code under test went wrong, and not the test's timing, or nothing.
func signOfProduct(failure evidence.Result) string {
	underTest := func(f symptom.Frame) bool { return symptom.IsSource(f.File) && !symptom.IsTestFile(f.File) }
	switch {
	case symptom.Waiting(failure):
		return ""
	case pageChanged(failure):
		return "the page differs from that of the last pass"
	case symptom.WrongValue(failure) && slices.ContainsFunc(symptom.Frames(failure.Stack), underTest):
		return "its wrong value was met in the code under test"
	}
	return ""
}

// passedAlone: a test that passes only without its neighbours fails every real run.
func passedAlone(f *Failure) ruling {
	s := f.Case.Summary
	if !s.PassedAlone || history.OrderIsOld(f.Case) {
		return ruling{}
	}
	return defect(evidence.SharedState, fmt.Sprintf("It failed all %s among the other tests and passed only alone "+
		"on the same host, so it depends on test order or on state that they leave.",
		text.Count(s.FailedAttempts, "attempt"))).proved()
}

// confirmedDefect: a person's "real defect" stands until a person says otherwise.
func confirmedDefect(f *Failure) ruling {
	for i, failure := range f.Case.Failures() {
		said := f.Confirmed
		if i == 0 { // A search, if there was one, was for the first failure.
			said = slices.Concat(f.Case.Precedents, said)
		}
		if word, ok := precedent.ConfirmedDefect(failure, said); ok {
			return defect("", grounding.DescribePrecedent(word)).proved()
		}
	}
	return ruling{}
}

// scorerFailed: doubt is a defect.
func scorerFailed(f *Failure) ruling {
	if f.Scorer.Fault == "" {
		return ruling{}
	}
	return doubt(f.Scorer.Fault)
}

func doubt(fault string) ruling { return defect("", fault+".") }

// turnedSteady: a quarantined failure that now comes steadily is a defect in its clothes.
// Where the commit has stayed the same since it passed, no change brought that.
func turnedSteady(f *Failure) ruling {
	switch s := f.Case.Summary; {
	case !f.Cover.steady:
		return ruling{}
	case s.BrokenOutside && f.Scorer.Cause == evidence.OutsideChange:
		return ruling{}
	}
	r := defect("", f.Cover.reason)
	r.certainty = evidence.Likely
	return r
}

// quarantined: a person's word that this very failure is flaky needs no second opinion.
func quarantined(f *Failure) ruling {
	switch {
	case f.Cover.ID == "" || f.Case.Summary.PassedOnRetry:
		return ruling{}
	case f.Scorer.Label == evidence.Flaky:
		return clearCase(f)
	}
	reasons := []string{"A person approved this very failure as flaky.", history.DescribeRecoveries(f.Case.Summary)}
	return ruling{Judgement: evidence.Judgement{Label: evidence.Flaky, Reasons: reasons}, by: evidence.ByGuard}
}

// regressionHint: a sign of a regression overrules flaky-looking statistics, but not a pass on retry.
func regressionHint(f *Failure) ruling {
	if len(f.Case.Hints) == 0 || f.Scorer.Label == evidence.RealDefect || f.Case.Summary.PassedOnRetry {
		return ruling{}
	}
	return openCase(f)
}

// disputed: statistics do not settle a failure to which a person gave another label.
func disputed(f *Failure) ruling {
	if !slices.ContainsFunc(f.Confirmed, func(p evidence.Precedent) bool { return p.Label != f.Scorer.Label }) {
		return ruling{}
	}
	return openCase(f)
}

// clearCase: the scorer's label stands, if it gave one.
func clearCase(f *Failure) ruling {
	return ruling{Judgement: f.Scorer.Judgement, by: evidence.ByScorer}
}

// openCase: the classifier's label stands, and without one doubt is a defect.
func openCase(f *Failure) ruling {
	switch {
	case f.Classifier.Fault != "":
		return doubt(f.Classifier.Fault)
	case f.Classifier.Abstained:
		return doubt("The classifier abstained")
	case f.Classifier.Label == "":
		r := doubt("The classifier was not asked")
		r.unasked = true
		return r
	}
	return ruling{Judgement: f.Classifier.Judgement, by: evidence.ByClassifier}
}

// selfExcuse: a change's own earlier failures are no evidence that its failure is noise.
func selfExcuse(f *Failure, r ruling) ruling {
	c, s := f.Case, f.Case.Summary
	if r.Label == evidence.RealDefect || s.OwnFailures == 0 {
		return ruling{}
	}
	agrees := func(p evidence.Precedent) bool { return p.By != "" && p.Label == r.Label }
	fromHistory := s.Passed || s.CommitPasses > 0 || s.Alike > 0 || s.Familiar
	fromOthers := history.OrderIsOld(c) || c.Testimony != nil || f.Cover.ID != ""
	if fromHistory || fromOthers || slices.ContainsFunc(c.Precedents, agrees) {
		return ruling{}
	}
	return defect("", fmt.Sprintf(
		"It failed in %s of this change and nowhere else in this way, and a change cannot excuse itself.",
		text.Count(s.OwnFailures, "earlier run")))
}
