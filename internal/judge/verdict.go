package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Failure is all that the judge is told about one failed test. [NewRun] makes them.
type Failure struct {
	Case *evidence.Case
	// Cover is what [Table.Cover] made of the test's quarantines.
	Cover Cover
	// Confirmed holds what people said of failures with a signature alike to any failed attempt's.
	Confirmed []evidence.Precedent
	// Scorer is the scorer's opinion. Classifier is the classifier's, and is wanted
	// only if [Table.NeedsClassifier] says so.
	Scorer, Classifier Opinion

	run *Run
}

// Opinion is what a plugged-in part made of a case.
type Opinion struct {
	evidence.Judgement
	// Fault is set instead if the part gave no usable answer, as in "The scorer failed (panic: …)".
	Fault string
	// Abstained is set if the classifier was asked, and had no label to give.
	Abstained bool
}

// ruling is a label, with who settled it. The zero ruling is none.
type ruling struct {
	evidence.Judgement
	by evidence.Decider
	// certainty and next are set where the rule knows better than the case shows.
	certainty evidence.Certainty
	next      string
	// unasked marks the doubt that stands in for the opinion of a classifier that was not asked.
	unasked bool
}

func defect(cause evidence.Cause, reasons ...string) ruling {
	j := evidence.Judgement{Label: evidence.RealDefect, Cause: cause, Reasons: reasons}
	return ruling{Judgement: j, by: evidence.ByGuard}
}

func (r ruling) proved() ruling {
	r.certainty = evidence.Proved
	return r
}

// NeedsClassifier reports whether the failure's label waits for the classifier's opinion.
func (t Table) NeedsClassifier(f *Failure) bool { return t.firstRuling(f).unasked }

func (t Table) firstRuling(f *Failure) ruling {
	for _, rule := range t {
		if rule.label == nil {
			continue
		}
		if r := rule.label(f); r.Label != "" {
			return r
		}
	}
	return defect("", "No rule settles it.")
}

func (t Table) finalRuling(f *Failure) ruling {
	r := t.firstRuling(f)
	for _, rule := range t {
		if rule.overrule == nil {
			continue
		}
		if other := rule.overrule(f, r); other.Label != "" {
			r = other
		}
	}
	return r
}

func (t Table) blocks(f *Failure, label evidence.Label) (blocks bool, reason string) {
	for _, rule := range t {
		if rule.block == nil {
			continue
		}
		if blocks, reason := rule.block(f, label); blocks {
			return true, reason
		}
	}
	return false, ""
}

// Verdict returns the verdict on a failure, with the action that it has until a router is heard.
func (t Table) Verdict(f *Failure) evidence.Verdict {
	c, r := f.Case, t.finalRuling(f)
	failure := c.Failure()
	v := evidence.Verdict{
		Suite: c.Test.Suite, Name: c.Test.Name, Variant: c.Test.Variant,
		Label: r.Label, DecidedBy: r.by,
		Citations: r.Citations, Signature: failure.Signature.Exact, Message: excerpt(failure),
		FlakeScore: c.Score.Value, Features: c.Score.Features,
	}
	SetOwnership(&v, placeOf(failure))
	found := weigh(f, r)
	v.Cause, v.Certainty = evidence.Cause(text.Line(string(found.Cause), 40)), found.Certainty
	AddReasons(&v, r.Reasons...)
	for _, fact := range suppliedGrounds(c, r.Judgement) {
		AddReasons(&v, fact.Text)
	}
	AddReasons(&v, found.Reason)
	addFindings(&v, c)
	if v.Unexplained() {
		AddReasons(&v, odds(f))
	}

	blocks, why := t.blocks(f, v.Label)
	v.Blocking = blocks
	if !blocks && !c.Summary.PassedOnRetry {
		v.Quarantine = f.Cover.ID
	}
	AddReasons(&v, why)
	AddReasons(&v, remarks(f, blocks)...)
	AddReasons(&v, f.Cover.warning)
	if v.Label == evidence.Flaky && f.Cover.ID == "" {
		if why := f.Unquarantinable(); why != "" {
			AddReasons(&v, NoQuarantine(why))
		}
	}
	v.Action, v.Next = f.Action(v, ""), cmp.Or(r.next, next(f, v))
	return v
}

// Action returns what should happen about a verdict. It grants what a router asked
// for, unless that points to a review that is not there, or says that nothing need
// be done about a failure that blocks.
func (f *Failure) Action(v evidence.Verdict, asked evidence.Action) evidence.Action {
	pending := len(v.Proposals) > 0
	switch {
	case asked == evidence.Escalate, asked == evidence.Retry:
		return asked
	case asked == evidence.Review && pending:
		return evidence.Review
	case v.Label == evidence.RealDefect, v.Cause == evidence.OutsideChange && v.Blocking:
		return evidence.Escalate
	case pending:
		return evidence.Review
	case f.isUnwanted():
		return evidence.Escalate
	case v.Blocking:
		return evidence.Retry
	}
	return evidence.NoAction
}

// AddReasons adds reasons from any source, fit to show: one redacted line each, none empty or twice.
func AddReasons(v *evidence.Verdict, reasons ...string) {
	const limit = 600
	for _, reason := range reasons {
		line := fitToShow(reason, limit)
		if line != "" && !slices.Contains(v.Reasons, line) {
			v.Reasons = append(v.Reasons, line)
		}
	}
}

// SetOwnership sets what is known of the test's owner and place, from any source, fit to show.
func SetOwnership(v *evidence.Verdict, known evidence.Ownership) {
	const limit = 500
	v.Owner = fitToShow(known.Owner, limit)
	if known.File != "" {
		v.File, v.Line = fitToShow(known.File, limit), max(known.Line, 0)
	}
}

func fitToShow(s string, limit int) string { return text.Line(redact.Secrets(text.Clean(s)), limit) }

// placeOf returns where the report says that the test is or, failing that, its outermost line in the trace.
func placeOf(failure evidence.Result) evidence.Ownership {
	if failure.File != "" {
		return evidence.Ownership{File: failure.File, Line: failure.Line}
	}
	for _, frame := range slices.Backward(symptom.Frames(cmp.Or(failure.Stack, failure.Message))) {
		if symptom.IsTestFile(frame.File) {
			return evidence.Ownership{File: frame.File, Line: frame.Line}
		}
	}
	return evidence.Ownership{}
}

// excerpt is what a verdict shows of a failure. A suite's own message is often
// only "collection failure" or the like, with the cause at the end of its trace.
func excerpt(failure evidence.Result) string {
	const limit = 500
	said := strings.TrimSpace(symptom.WithoutLogs(failure))
	if failure.Name == "" && !strings.Contains(said, "\n") {
		cause, _, _ := strings.Cut(symptom.Describe("", failure.Stack), "\nat ")
		if !strings.HasPrefix(cause, "at ") && !strings.Contains(cause, symptom.Describe(said, "")) {
			said = strings.TrimSpace(said + "\n" + cause)
		}
	}
	return text.Head(said, limit)
}
