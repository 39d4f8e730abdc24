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

// longSound is how many runs a test must have gone without failing for a new failure to be suspect.
const longSound = 10

// newIntermittent: a long-sound test passed too, but failed in a new way through changed code.
func newIntermittent(f *Failure) ruling {
	c := f.Case
	if !c.Summary.Passed || c.Summary.SoundRuns < longSound {
		return ruling{}
	}
	for _, failure := range c.Failures() {
		files := slices.DeleteFunc(symptom.ChangedInStack(failure, c.Run.ChangedFiles), symptom.IsTestFile)
		if len(files) > 0 && !history.SeenBefore(c, failure.Signature) {
			return defect(evidence.Regression, fmt.Sprintf("It also passed, but this failure is new after %s, "+
				"and its stack runs through changed code (%s): a new intermittent bug.",
				text.Count(c.Summary.SoundRuns, "steady run"), listFiles(files)))
		}
	}
	return ruling{}
}

// announcedChange: the test passed too, but met a wrong value under a commit that
// announces a change of behaviour, and there is no diff to clear that commit.
func announcedChange(f *Failure) ruling {
	if s := f.Case.Summary; !s.Passed && !s.PassedNarrowed || f.Cover.ID != "" {
		return ruling{}
	}
	for _, failure := range f.Case.Failures() {
		if hint := announcement(f.Case.Run, failure); hint != "" {
			return defect("", hint, "A pass on the same code does not outweigh that.")
		}
	}
	return ruling{}
}

// passedAlone: a test that passes only without its neighbours fails every real run.
func passedAlone(f *Failure) ruling {
	s := f.Case.Summary
	if !s.PassedAlone {
		return ruling{}
	}
	return defect(evidence.SharedState, fmt.Sprintf("It failed all %s among the other tests and passed only alone "+
		"on the same host, so it depends on test order or on state that they leave.",
		text.Count(s.FailedAttempts, "attempt")))
}

// confirmedDefect: a person's "real defect" stands until a person says otherwise.
func confirmedDefect(f *Failure) ruling {
	for i, failure := range f.Case.Failures() {
		said := f.Confirmed
		if i == 0 { // A search, if there was one, was for the first failure.
			said = slices.Concat(f.Case.Precedents, said)
		}
		if word, ok := precedent.ConfirmedDefect(failure, said); ok {
			return defect("", grounding.DescribePrecedent(word))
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

func doubt(fault string) ruling { return defect("", fault+", and doubt is a defect.") }

// turnedSteady: a quarantined failure that now comes steadily is a defect in its clothes.
func turnedSteady(f *Failure) ruling {
	if !f.Cover.steady {
		return ruling{}
	}
	return defect("", f.Cover.reason)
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
	fromHistory := s.Passed || s.CommitPasses > 0 || s.Alike > 0
	fromOthers := c.Testimony != nil || f.Cover.ID != "" || slices.ContainsFunc(c.Precedents, agrees)
	if fromHistory || fromOthers {
		return ruling{}
	}
	return defect("", fmt.Sprintf(
		"It failed in %s of this change and nowhere else in this way, and a change cannot excuse itself.",
		text.Count(s.OwnFailures, "earlier run")))
}
