package flakewarden

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// This file holds the safety rules on what blocks: 2, proof, and 4, incomplete runs.

// lostTests says why the run is incomplete, or nothing if it is whole.
func lostTests(run *evidence.Run, cases []*evidence.Case) string {
	lost := evidence.Run{Incomplete: run.Incomplete}
	if len(run.Reports) < run.ExpectedReports {
		lost.MarkIncomplete(fmt.Sprintf("only %d of the %d expected reports came", len(run.Reports), run.ExpectedReports))
	}
	if lost.Incomplete != "" {
		return lost.Incomplete
	}
	if len(run.Results) == 0 {
		return "no test results at all"
	}
	for _, c := range cases {
		if c.Test.Name == "" && !c.Summary.PassedOnRetry {
			return fmt.Sprintf("the suite %s failed as a whole", c.Test)
		}
	}
	return ""
}

func crashed(c *evidence.Case) bool { return slices.ContainsFunc(c.Failures(), symptom.Crash) }

// verdict starts from a judgement, and blocks until settleBlocking finds proof.
func verdict(c *evidence.Case, j evidence.Judgement, by evidence.Decider) evidence.Verdict {
	failure := c.Failure()
	v := evidence.Verdict{
		Suite: c.Test.Suite, Name: c.Test.Name, Variant: c.Test.Variant,
		Label: j.Label, Cause: evidence.Cause(text.Line(string(j.Cause), 40)), DecidedBy: by, Blocking: true,
		Citations: j.Citations, Signature: failure.Signature.Exact,
		Message:    excerpt(failure),
		FlakeScore: c.Score.Value, Features: c.Score.Features,
	}
	reasons := slices.Clone(j.Reasons)
	if v.Label == evidence.RealDefect && !c.Summary.Passed {
		cause, blame := history.Blame(c)
		v.Cause, reasons = cmp.Or(v.Cause, cause), append(reasons, blame)
	}
	v.Reasons = sentences(reasons)
	return v
}

// excerpt is what a verdict shows of a failure. A suite's own message is often
// only "collection failure" or the like, with the cause at the end of its trace.
func excerpt(failure evidence.Result) string {
	const limit = 500
	said := strings.TrimSpace(cmp.Or(failure.Message, failure.Stack))
	if failure.Name == "" && !strings.Contains(said, "\n") {
		if cause, _, _ := strings.Cut(symptom.Describe("", failure.Stack), "\nat "); !strings.HasPrefix(cause, "at ") && !strings.Contains(cause, symptom.Describe(said, "")) {
			said = strings.TrimSpace(said + "\n" + cause)
		}
	}
	return text.Head(said, limit)
}

// settleBlocking lets a failure go only on proof, and sets the action that follows from its label.
func (t *trial) settleBlocking(j *judged) {
	v, now := &j.v, j.c.Summary
	stop, stopped := t.log.StoppedEarly()
	switch {
	case v.Label == evidence.RealDefect:
	case j.c.Test.Name == "" && now.PassedOnRetry: // The suite then ran whole, so any loss is another's.
		v.Blocking = false
	case t.incomplete != "" && crashed(j.c):
		v.Reasons = append(v.Reasons, "It blocks because tests were lost with it.")
	case now.PassedOnRetry:
		v.Blocking = false
	case j.quarantine.ID != "" && stopped:
		v.Reasons = append(v.Reasons, fmt.Sprintf("It blocks because the tests stopped at a failure, so others may never have run (line %d of the log: %q). "+
			"Let them go on past failures.", stop.LineNumber, text.Line(stop.Line, 120)))
	case j.quarantine.ID != "" && t.incomplete == "":
		v.Blocking, v.Quarantine = false, j.quarantine.ID
	case v.Label == evidence.Flaky:
		v.Reasons = append(v.Reasons, "It blocks until it passes on a plain retry or a person quarantines it.")
	}
	if v.Blocking && slices.ContainsFunc(j.c.Attempts, func(r evidence.Result) bool { return r.Namesake && r.Outcome == evidence.Pass }) {
		v.Reasons = append(v.Reasons, "A test of the same name passed, but this kind of report can give different tests one name, so that is no retry.")
	}
	if q := j.quarantine; q.ID != "" && v.Blocking {
		v.Reasons = append(v.Reasons, fmt.Sprintf("Quarantine %s is for this failure, but excuses neither a real defect nor an incomplete run.", q.ID))
	} else {
		v.Reasons = sentences(append(v.Reasons, q.Reason))
	}

	switch {
	case v.Label == evidence.RealDefect:
		v.Action = evidence.Escalate
	case v.Blocking:
		v.Action = evidence.Retry
	default:
		v.Action = evidence.NoAction
	}
}

// gravity orders verdicts: those that block first, and defects first among them.
func gravity(a, b evidence.Verdict) int {
	rank := func(v evidence.Verdict) int {
		n := slices.Index([]evidence.Label{evidence.RealDefect, evidence.Environment, evidence.Flaky}, v.Label)
		if !v.Blocking {
			n += 3
		}
		return n
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Test().Compare(b.Test()))
}

// verdicts returns every verdict, with each silent parent following its gravest subtest.
func (t *trial) verdicts() []evidence.Verdict {
	verdicts := make([]evidence.Verdict, 0, len(t.own)+len(t.parents))
	byTest := make(map[evidence.Test]evidence.Verdict, cap(verdicts))
	for _, j := range t.own {
		verdicts, byTest[j.c.Test] = append(verdicts, j.v), j.v
	}
	// A subtest's name is longer than its parent's, so the deepest come first.
	slices.SortFunc(t.parents, func(a, b *evidence.Case) int { return cmp.Compare(len(b.Test.Name), len(a.Test.Name)) })
	for _, c := range t.parents {
		subtests := t.subtests[c.Test]
		gravest := byTest[slices.MinFunc(subtests, func(a, b evidence.Test) int { return gravity(byTest[a], byTest[b]) })]
		v := evidence.Verdict{
			Suite: c.Test.Suite, Name: c.Test.Name, Variant: c.Test.Variant, FollowsSubtests: true,
			Label: gravest.Label, Cause: gravest.Cause, DecidedBy: gravest.DecidedBy, Blocking: gravest.Blocking, Action: gravest.Action,
			Reasons: sentences([]string{fmt.Sprintf("It has no failure of its own and follows its %s, above all %s.", text.Count(len(subtests), "failed subtest"), gravest.Name)}),
		}
		verdicts, byTest[c.Test] = append(verdicts, v), v
	}
	slices.SortFunc(verdicts, gravity)
	return verdicts
}

func (t *trial) assessment() *Assessment {
	a := &Assessment{
		Run: t.run.ID, Project: t.run.Project, Time: t.run.Time, Commit: t.run.Commit, Branch: t.run.Branch,
		Status: Green, Counts: t.run.Counts(), Incomplete: t.incomplete, Verdicts: t.verdicts(),
	}
	switch {
	case t.incomplete != "" && !t.lossExplained():
		a.Status = Red
	case len(a.Verdicts) == 0 || !a.Verdicts[0].Blocking:
	case a.Verdicts[0].Label == evidence.RealDefect:
		a.Status = Red
	default:
		a.Status = Retryable
	}
	return a
}

// lossExplained reports whether a failure that blocks accounts for the lost
// tests. A test that crashed does not account for a report that never came.
func (t *trial) lossExplained() bool {
	reportMissing := len(t.run.Reports) < t.run.ExpectedReports
	return slices.ContainsFunc(t.own, func(j *judged) bool {
		return j.v.Blocking && crashed(j.c) && (!reportMissing || j.v.Label == evidence.Environment)
	})
}
