package judge

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

// Quarantines are those of one test, with the history by which they are checked.
type Quarantines struct {
	// InForce has one for each pattern, so several may share an ID.
	InForce []route.Quarantine
	// History reaches further back than a case's, and keeps untrusted runs.
	History evidence.History
	// Never is set if the project allows the test no quarantine.
	Never bool
}

// Cover is what quarantines say about one failed test. Its zero value is nothing.
type Cover struct {
	// ID is that of a quarantine, if live ones cover every failure of every attempt, and none is steady.
	ID string
	// Trips has the live quarantines whose failure has turned steady on the main branch, which ends them.
	Trips []Trip

	// steady is set if they would cover it, but the failure has turned steady.
	steady bool
	never  bool
	// reason is a sentence on why the test's quarantine does or does not apply.
	reason string
	// warning says that a quarantine which covers it is about to lapse.
	warning string
}

// Trip is a quarantine, and how its failure turned steady.
type Trip struct {
	route.Quarantine
	How string
}

// claim is one failure of one attempt, asking for a quarantine's cover.
type claim struct {
	c           *evidence.Case
	attempt     evidence.Signature
	fault       symptom.Fault
	quarantines Quarantines
	now         time.Time

	// candidates are the quarantines that no rule has struck out, and gap says why there are none.
	candidates []route.Quarantine
	gap        string
	// steady says how the failure has turned steady, and onMain whether the main branch shows it.
	steady string
	onMain bool
}

// Cover returns what the test's quarantines say about the case, at the later of now and the run's time.
func (t Table) Cover(c *evidence.Case, quarantines Quarantines, now time.Time) Cover {
	cover := Cover{never: quarantines.Never}
	if len(quarantines.InForce) == 0 {
		return cover
	}
	if c.Run.Time.After(now) {
		now = c.Run.Time
	}
	var gap string
	var covering []route.Quarantine
	for _, cl := range claims(c, quarantines, now) {
		for _, rule := range t {
			if rule.cover != nil && len(cl.candidates) > 0 {
				rule.cover(cl)
			}
		}
		if len(cl.candidates) == 0 {
			gap = cl.gap
			continue
		}
		covering = append(covering, cl.candidates[0])
		cover.noteSteady(cl)
	}
	switch {
	case cover.steady:
	case gap != "":
		cover.reason = gap
	default:
		cover.grant(covering, now)
	}
	return cover
}

// claims returns one for each failure of each attempt, in the reading that the quarantines fit.
func claims(c *evidence.Case, quarantines Quarantines, now time.Time) []*claim {
	var all []*claim
	for _, attempt := range c.Failures() {
		readings := symptom.Readings(attempt)
		unmatched := func(f symptom.Fault) bool {
			return !slices.ContainsFunc(quarantines.InForce, func(q route.Quarantine) bool {
				return describes(q, attempt.Signature, f)
			})
		}
		fitting := slices.IndexFunc(readings, func(faults []symptom.Fault) bool {
			return !slices.ContainsFunc(faults, unmatched)
		})
		for _, fault := range readings[max(fitting, 0)] {
			all = append(all, &claim{
				c: c, attempt: attempt.Signature, fault: fault, quarantines: quarantines, now: now,
				candidates: quarantines.InForce,
			})
		}
	}
	return all
}

// describes reports whether the quarantine is for that failure of an attempt with that signature.
func describes(q route.Quarantine, attempt evidence.Signature, f symptom.Fault) bool {
	if !q.Pattern.IsZero() {
		return symptom.Covers(q.Pattern, f)
	}
	return !f.Generic() && !f.Cut && (q.Signature == attempt.Exact || q.Signature == f.Signature().Exact)
}

func (cover *Cover) grant(covering []route.Quarantine, now time.Time) {
	q := covering[0]
	cover.ID = q.ID()
	cover.reason = fmt.Sprintf("Quarantine %s covers this very failure: %s approved it on %s, until %s.",
		cover.ID, text.Line(q.ApprovedBy, 200), q.ApprovedAt.Format(time.DateOnly), q.Expires.Format(time.DateOnly))

	first := slices.MinFunc(covering, func(a, b route.Quarantine) int { return a.Expires.Compare(b.Expires) })
	if !first.LapsesSoon(now) {
		return
	}
	unless := ""
	if first.Ends().After(first.Expires) {
		unless = ", unless the test recovers from this failure"
	}
	cover.warning = fmt.Sprintf("Quarantine %s lapses on %s%s. To keep it, run \"flakewarden quarantine extend %[1]s\".",
		first.ID(), first.Expires.Format(time.DateOnly), unless)
}

func (cover *Cover) noteSteady(cl *claim) {
	if cl.steady == "" {
		return
	}
	q := cl.candidates[0]
	if cl.onMain { // One broken branch must not end the quarantine for all.
		cover.Trips = append(cover.Trips, Trip{q, cl.steady})
	}
	approved := ""
	if q.FlakeRate > 0 {
		approved = fmt.Sprintf(", against %s of runs when it was approved", text.Percent(q.FlakeRate))
	}
	cover.steady = true
	cover.reason = fmt.Sprintf("Quarantine %s does not cover a failure that has turned steady: %s%s.",
		q.ID(), cl.steady, approved)
}

// keep strikes out the candidates that do not fit.
func (cl *claim) keep(fits func(route.Quarantine) bool) {
	cl.candidates = slices.DeleteFunc(slices.Clone(cl.candidates), func(q route.Quarantine) bool { return !fits(q) })
}

// neverQuarantine: a project can put a suite beyond any quarantine.
func neverQuarantine(cl *claim) {
	if cl.quarantines.Never {
		cl.gap = fmt.Sprintf("Quarantine %s does not apply: %s.", cl.candidates[0].ID(), neverAllowed)
		cl.candidates = nil
	}
}

// sameFailure: a quarantine covers a failure, not a test.
func sameFailure(cl *claim) {
	cl.gap = mismatch(cl.candidates, cl.fault)
	cl.keep(func(q route.Quarantine) bool { return describes(q, cl.attempt, cl.fault) })
}

// mismatch says why none of the quarantines is for the fault.
func mismatch(quarantines []route.Quarantine, f symptom.Fault) string {
	for _, q := range quarantines {
		switch _, fit := symptom.Widen(q.Pattern, f); {
		case q.Pattern.IsZero() && mayBeAbout(q.Message, f.Message):
			return fmt.Sprintf("Quarantine %s has only a signature, and it is not this failure's. If it was approved "+
				"for this failure before an upgrade, run \"flakewarden quarantine write\" with the store that has the "+
				"approval, or else \"flakewarden quarantine add\" first, and merge the file.", q.ID())
		case fit != symptom.Unlike:
			return fmt.Sprintf("Quarantine %s is for this failure with other values (%s), and does not cover these.",
				q.ID(), text.Line(q.Pattern.Text, 150))
		case symptom.ElsewhereOnly(q.Pattern, f):
			here := f.Pattern()
			here.Text, here.Seen = "", nil
			return fmt.Sprintf("Quarantine %s is for the same words from another place, and does not cover this failure (%s).",
				q.ID(), text.Line(symptom.DescribePattern(here), 300))
		}
	}
	return fmt.Sprintf("Quarantine %s is for another failure of this test, and does not cover this one: %s",
		quarantines[0].ID(), text.Line(symptom.Headline(f.Message), 150))
}

var longWord = regexp.MustCompile(`\pL{4,}`)

// mayBeAbout reports whether an entry's message could be of the failure. It may be missing, or a log's start.
func mayBeAbout(entry, failure string) bool {
	const cutFrom = 190
	absent := func(word string) bool { return !strings.Contains(failure, word) }
	words := longWord.FindAllString(entry, -1)
	return len(entry) >= cutFrom || 2*len(slices.DeleteFunc(slices.Clone(words), absent)) >= len(words)
}

// unexpired: it covers nothing after its term.
func unexpired(cl *claim) {
	first := cl.candidates[0]
	cl.gap = fmt.Sprintf("Quarantine %s expired on %s, before this run.", first.ID(), first.Expires.Format(time.DateOnly))
	cl.keep(func(q route.Quarantine) bool { return q.Live(cl.now) })
	slices.SortStableFunc(cl.candidates, func(a, b route.Quarantine) int { return b.Expires.Compare(a.Expires) })
}

// needsHistory: nor where no recent history could show that the failure comes in every run.
func needsHistory(cl *claim) {
	if missing := history.MissingHistory(cl.c, cl.quarantines.History); missing != "" {
		cl.gap = fmt.Sprintf("Quarantine %s cannot excuse it: %s, so a steady failure would not show. "+
			"Keep the store from run to run, as in a cache or in PostgreSQL.", cl.candidates[0].ID(), missing)
		cl.candidates = nil
	}
}

// notSteady: nor a failure that now comes far more steadily than the one that was approved.
func notSteady(cl *claim) {
	q := cl.candidates[0]
	cl.steady, cl.onMain = history.TurnedSteady(cl.c, cl.quarantines.History, history.Approval{
		Signature: cl.attempt, FlakeRate: q.FlakeRate, LastRun: q.LastSeen.Run, LastTime: q.LastSeen.Time,
	})
}
