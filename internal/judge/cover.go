package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

// Quarantines are those of one test, with the history by which they are checked.
type Quarantines struct {
	InForce []route.Quarantine
	// History reaches further back than a case's, and keeps untrusted runs.
	History evidence.History
}

// Cover is what quarantines say about one failed test. Its zero value is nothing.
type Cover struct {
	// ID is that of the quarantine, if live ones cover every failed attempt and the failure is not steady.
	ID string
	// Recurrences has the live quarantines whose failure came, whether or not they cover it.
	Recurrences []Recurrence

	// steady is set if they would cover it, but the failure has turned steady.
	steady bool
	// reason is a sentence on why the test's quarantine does or does not apply.
	reason string
}

// Recurrence is a quarantine whose failure came again.
type Recurrence struct {
	route.Quarantine
	// Trip, if set, says how the failure turned steady on the main branch, which ends the quarantine.
	Trip string
}

// claim is one way in which a test failed, asking for a quarantine's cover.
type claim struct {
	c         *evidence.Case
	signature string
	history   evidence.History
	now       time.Time

	// candidates are the quarantines that no rule has struck out, and gap says why there are none.
	candidates []route.Quarantine
	gap        string
	// steady says how the failure has turned steady, and onMain whether the main branch shows it.
	steady string
	onMain bool
}

// Cover returns what the test's quarantines say about the case, at the later of now and the run's time.
func (t Table) Cover(c *evidence.Case, quarantines Quarantines, now time.Time) Cover {
	if len(quarantines.InForce) == 0 {
		return Cover{}
	}
	if c.Run.Time.After(now) {
		now = c.Run.Time
	}
	var cover Cover
	var gap string
	for _, signature := range signatures(c) {
		cl := &claim{c: c, signature: signature, history: quarantines.History, now: now, candidates: quarantines.InForce}
		for _, rule := range t {
			if rule.cover != nil && len(cl.candidates) > 0 {
				rule.cover(cl)
			}
		}
		if len(cl.candidates) == 0 {
			gap = cl.gap
		} else {
			cover.add(cl)
		}
	}
	switch {
	case cover.steady:
	case gap != "":
		cover.reason = gap
	default:
		q := cover.Recurrences[0]
		cover.ID = q.ID()
		cover.reason = fmt.Sprintf("Quarantine %s covers this exact failure: %s approved it on %s, until %s.",
			cover.ID, text.Line(q.ApprovedBy, 200), q.ApprovedAt.Format(time.DateOnly), q.Expires.Format(time.DateOnly))
	}
	return cover
}

func (cover *Cover) add(cl *claim) {
	r := Recurrence{Quarantine: cl.candidates[0]}
	if cl.onMain { // One broken branch must not end the quarantine for all.
		r.Trip = cl.steady
	}
	cover.Recurrences = append(cover.Recurrences, r)
	if cl.steady == "" {
		return
	}
	approved := ""
	if r.FlakeRate > 0 {
		approved = fmt.Sprintf(", against %s of runs when it was approved", text.Percent(r.FlakeRate))
	}
	cover.steady = true
	cover.reason = fmt.Sprintf("Quarantine %s does not cover a failure that has turned steady: %s%s.",
		r.ID(), cl.steady, approved)
}

// keep strikes out the candidates that do not fit.
func (cl *claim) keep(fits func(route.Quarantine) bool) {
	cl.candidates = slices.DeleteFunc(slices.Clone(cl.candidates), func(q route.Quarantine) bool { return !fits(q) })
}

// sameSignature: a quarantine covers a failure, not a test.
func sameSignature(cl *claim) {
	cl.gap = fmt.Sprintf("Quarantine %s is for another failure of this test, and does not cover this one.",
		cl.candidates[0].ID())
	cl.keep(func(q route.Quarantine) bool { return q.Signature == cl.signature })
}

// unexpired: it covers nothing after its term.
func unexpired(cl *claim) {
	first := cl.candidates[0]
	cl.gap = fmt.Sprintf("Quarantine %s expired on %s, before this run.", first.ID(), first.Expires.Format(time.DateOnly))
	cl.keep(func(q route.Quarantine) bool { return q.Live(cl.now) })
}

// notSteady: nor a failure that now comes far more steadily than the one that was approved.
func notSteady(cl *claim) {
	q := cl.candidates[0]
	cl.steady, cl.onMain = history.TurnedSteady(cl.c, cl.history, history.Approval{
		Signature: q.Signature, FlakeRate: q.FlakeRate, LastRun: q.LastSeen.Run, LastTime: q.LastSeen.Time,
	})
}

// MayQuarantine reports whether a quarantine of the case's failure with that exact
// signature may be put to a person. None is safe for a suite's own failure, a race
// report, a message too generic to be told from the next regression's, or a run
// whose reports anyone could have written. None is needed where there is one.
func MayQuarantine(f *Failure, v evidence.Verdict, signature string) bool {
	c, failures := f.Case, signatures(f.Case)
	unsafe := c.Test.Name == "" || c.Run.Untrusted || v.Cause == evidence.DataRace || slices.Contains(failures, "")
	hasOne := slices.ContainsFunc(f.Cover.Recurrences, func(r Recurrence) bool { return r.Signature == signature })
	return !unsafe && !hasOne && slices.Contains(failures, signature)
}

// signatures returns the distinct exact signatures of the failed attempts, in order.
func signatures(c *evidence.Case) []string {
	var all []string
	for _, failure := range c.Failures() {
		if !slices.Contains(all, failure.Signature.Exact) {
			all = append(all, failure.Signature.Exact)
		}
	}
	return all
}
