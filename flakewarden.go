// Package flakewarden answers the question behind a red build: real defect,
// flaky test, or environment?
//
// An [Engine] records each run, and gives a verdict on each test that failed. A
// [Scorer] settles the clear cases from history, a [Classifier] judges the rest,
// a [Router] proposes what to do, and a [Reviewer] puts each proposal to a
// person. [New] with no options has a default for each, and keeps history in memory.
//
// The engine never hides a real regression, whatever is plugged into it: doubt
// is a defect, and a failure stops blocking only when the test passed on a plain
// retry or an approved quarantine covers that very failure. The parts only give
// opinions, and each call gets a copy of the case, so editing it changes nothing.
package flakewarden

import (
	"context"
	"iter"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

// A Scorer settles clear cases from history alone.
type Scorer interface {
	// Score returns the case's statistics, with a label only if the case is
	// clear. It does no I/O, and may be called from several goroutines.
	Score(c *evidence.Case) evidence.Score
}

// A Classifier judges the cases that the scorer leaves open.
type Classifier interface {
	// Classify returns a label and at least one reason, citing only IDs from c.Facts.
	// With no label it abstains, and a classifier.Chain asks its next. Abstaining at
	// the last, an error, a panic, a time-out or any other reply makes the failure a
	// real defect, and the triage goes on. It may be called from several goroutines,
	// and must return soon after ctx ends. The package adapters/parttest checks all this.
	Classify(ctx context.Context, c *evidence.Case) (evidence.Judgement, error)
}

// A Router says what to do about a verdict.
type Router interface {
	// Route returns the action and any proposals. It cannot change the label or
	// whether the failure blocks, and whatever it proposes is queued as pending.
	// An error escalates the failure. So does a plan that [route.Plan.Validate] refuses,
	// which is the triage's error too. It may be called from several goroutines.
	Route(ctx context.Context, c *evidence.Case, v evidence.Verdict) (route.Plan, error)
}

// A RecoveryRouter is a [Router] that also hears of failures that have come and gone: those of an
// earlier run, once the test passes again, and those of runs that are recorded without a verdict.
type RecoveryRouter interface {
	Router
	// RouteRecovery returns the quarantines to propose for the case, which has the run and the
	// attempt that failed, and the test's history. An error proposes nothing, and any other
	// kind is the caller's error too. It is not called for a failure that a quarantine covers.
	RouteRecovery(ctx context.Context, c *evidence.Case) ([]route.Proposal, error)
}

// A Reviewer puts proposals to people.
type Reviewer interface {
	// Review makes sure that a person has been asked about p, and returns their
	// decision, or the zero Decision if there is none yet. It is called again for
	// as long as p is pending, perhaps days later and from another process, and
	// must not ask twice about the same content. A decision counts only if it
	// names the person and carries the digest of the proposal that they saw; any
	// other is an error. It does not wait for the person, and may be called from
	// several goroutines. The package adapters/parttest checks all this.
	Review(ctx context.Context, p route.Proposal) (route.Decision, error)
}

// A Store keeps runs and keyed records. Its methods are safe for concurrent use.
// The package adapters/storetest checks an implementation against this contract.
//
// Runs are ordered by time, then by when they were first recorded. A store keeps
// every field of a run, and of a failed attempt all but the attachments. Of other
// attempts it need keep only the test and what [evidence.Attempt] has. It keeps
// the order of each test's attempts, but need not keep the order of tests. If it
// does, it sets [evidence.Run.Ordered], and fewer failures are then blamed for deleted
// tests. Times come back in UTC; the engine rounds times and durations to the millisecond.
type Store interface {
	// Record adds the run, wholly or not at all. If the project has a run with
	// that ID already, it stores what [evidence.Run.Merge] makes of the two. It
	// returns the whole run as it now stands, which may share memory with run but
	// with nothing that the store keeps.
	Record(ctx context.Context, run evidence.Run) (evidence.Run, error)

	// Histories returns one history for each of q.Tests, in that order. That of an
	// unknown test is empty.
	Histories(ctx context.Context, q evidence.HistoryQuery) ([]evidence.History, error)

	// Runs yields the runs that match, oldest first, and stops at the first error.
	// The caller may use the store while it ranges over them.
	Runs(ctx context.Context, q evidence.RunQuery) iter.Seq2[evidence.Run, error]

	evidence.Records
}
