// Package judge holds every safety rule, and alone sets a verdict's label, its certainty,
// whether it blocks, and its action. A scorer, classifier or router only gives it opinions.
//
// It is pure: it reads no store and no clock. [Rules] is the whole of it in order,
// and docs/safety.md says what the rules promise.
package judge

import (
	"context"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// Table is an ordered list of rules.
type Table []rule

// A rule has a name and one of the five functions, or block with red.
type rule struct {
	name string
	// cover narrows the quarantines that may excuse a failure. Every such rule applies.
	cover func(*claim)
	// label returns a ruling, or the zero one to pass the case on. The first ruling stands.
	label func(*Failure) ruling
	// overrule returns a ruling in place of the one given, or the zero one to let it stand.
	overrule func(*Failure, ruling) ruling
	// block reports whether the failure blocks, with a reason if the label's do not
	// show why. A failure is excused only if no such rule objects.
	block func(*Failure, evidence.Label) (blocks bool, reason string)
	// red reports whether the run is red, though no real defect may be among its verdicts.
	red func(*Run, []evidence.Verdict) bool
}

// Rules returns the safety rules.
func Rules() Table {
	return Table{
		// Which quarantine covers the failure.
		{name: "never-quarantine", cover: neverQuarantine},
		{name: "same-failure", cover: sameFailure},
		{name: "unexpired", cover: unexpired},
		{name: "needs-history", cover: needsHistory},
		{name: "not-steady", cover: notSteady},

		// What is a defect on its own evidence, whatever anyone's opinion.
		{name: "data-race", label: dataRace},
		{name: "does-not-build", label: unbuilt},
		{name: "lost-element", label: lostElement},
		{name: "failed-stress", label: failedStress},
		{name: "rate-rose", label: rateRose},
		{name: "new-intermittent", label: newIntermittent},
		{name: "unknown-change", label: unknownChange},
		{name: "passed-alone", label: passedAlone},
		{name: "confirmed-defect", label: confirmedDefect},
		{name: "scorer-failed", label: scorerFailed},
		{name: "turned-steady", label: turnedSteady},

		// Whose opinion gives the label.
		{name: "old-order", label: oldOrder},
		{name: "quarantined", label: quarantined},
		{name: "regression-hint", label: regressionHint},
		{name: "disputed", label: disputed},
		{name: "clear-case", label: clearCase},
		{name: "open-case", label: openCase},

		// What no opinion can get round.
		{name: "self-excuse", overrule: selfExcuse},

		// What blocks.
		{name: "defect-blocks", block: defectBlocks},
		{name: "crash-lost-tests", block: crashLostTests},
		{name: "failure-lost-tests", block: failureLostTests},
		{name: "stopped-early", block: stoppedEarly},
		{name: "among-many", block: amongMany},
		{name: "needs-whole-run", block: needsWholeRun},
		{name: "narrowed-needs-history", block: narrowedNeedsHistory},
		{name: "supplied-facts", block: suppliedFacts},
		{name: "needs-proof", block: needsProof},
		{name: "fail-on-flake", block: unwantedFlake, red: failsOnFlakes},
		{name: "incomplete-run", red: incompleteRun},
	}
}

// Without returns the table less the named rule, and whether it had one of that
// name. It is for tests which show that a rule is needed.
func (t Table) Without(name string) (Table, bool) {
	rest := slices.DeleteFunc(slices.Clone(t), func(r rule) bool { return r.name == name })
	return rest, len(rest) < len(t)
}

type tableKey struct{}

// NewContext returns a context under which an engine judges by t. The negative
// control cuts rules out in this way, which no program outside this module can.
func NewContext(ctx context.Context, t Table) context.Context {
	return context.WithValue(ctx, tableKey{}, t)
}

// FromContext returns the table of [NewContext], or else [Rules].
func FromContext(ctx context.Context) Table {
	if t, ok := ctx.Value(tableKey{}).(Table); ok {
		return t
	}
	return Rules()
}
