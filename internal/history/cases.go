package history

import (
	"context"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flakewarden/flakewarden/evidence"
)

// window is how many of a test's latest runs a case holds. It keeps the cost of a
// triage from growing with the store; precedents remember further back.
const window = 200

// LongWindow is long enough to hold one branch's last runs among those of a busy
// project, and the passes that show a rare flake to be fixed.
const LongWindow = 1000

// A read of fewer tests than leastTestsPerRead is not worth a connection to the store.
const (
	leastTestsPerRead = 100
	mostReadsAtOnce   = 4
)

// Options say how a run's history is read.
type Options struct {
	// MainBranch is the project's main branch, or empty for main or master.
	MainBranch string
	// Until leaves out runs that are later. Zero leaves out none.
	Until time.Time
	// UnderWay says that the run's other tests are still to come.
	UnderWay bool
	// SteadyRuns and MaxNewFailures are as in flakewarden.Thresholds. Zero is the default.
	SteadyRuns, MaxNewFailures int
}

// Cases returns a case, with its history and summary, for each test that failed in the run.
func Cases(ctx context.Context, store Store, run *evidence.Run, options Options) ([]*evidence.Case, error) {
	failed := run.Failed()
	attempts := Attempts(run, failed)
	failed = addStressed(run, failed, attempts)
	cases := make([]*evidence.Case, len(failed))
	size := max(leastTestsPerRead, len(failed)/min(runtime.GOMAXPROCS(0), mostReadsAtOnce)+1)
	place := make(map[evidence.Test]int, len(failed))
	for i, test := range failed {
		place[test] = i
	}
	var group errgroup.Group
	// A store keeps a suite's tests together, so reads of sorted tests seldom need the same part of it.
	for tests := range slices.Chunk(slices.SortedFunc(slices.Values(failed), evidence.Test.Compare), size) {
		q := evidence.HistoryQuery{
			Project: run.Project, Tests: tests, Until: options.Until, Limit: window + 1, // One may be this run.
		}
		group.Go(func() error {
			histories, err := Read(ctx, store, q)
			for i, h := range histories {
				cases[place[tests[i]]] = NewCase(run, attempts[tests[i]], h, options)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return cases, addFindings(ctx, store, run.Project, cases)
}

// NewCase returns the case of one test, from its attempts in the run and its history.
func NewCase(run *evidence.Run, attempts []evidence.Result, h evidence.History, options Options) *evidence.Case {
	c := &evidence.Case{
		Test: attempts[0].Test, Run: run, Attempts: withImpliedPass(run, attempts), MainBranch: options.MainBranch,
	}
	h = evidenceFor(c, h, window)
	c.History = Fresh(h)
	c.Summary = summarize(c, options)
	c.Summary.SoundRuns = soundRuns(c, h)
	c.Summary.Objection = objection(c, options)
	for _, e := range run.Experiments {
		if e.Test == c.Test && e.Diagnosis != nil {
			c.Diagnosis = e.Diagnosis
		}
	}
	return c
}

// evidenceFor keeps the part of a history that may speak about the case: not its
// own run, nor a copy of its report, nor what anyone could have written.
func evidenceFor(c *evidence.Case, h evidence.History, latest int) evidence.History {
	failure := c.Failure()
	h = keep(h, func(o evidence.Observation) bool {
		return o.Run.ID != c.Run.ID && !o.Run.Untrusted && !inCopyOf(o, c.Run.Commit, &failure)
	})
	return futureFirst(h[max(len(h)-latest, 0):], c.Run.Time)
}

// futureFirst moves the runs that are dated after now to the start. Their clock or ours
// is wrong, so they are evidence still, but none of them is known to be the latest.
func futureFirst(h evidence.History, now time.Time) evidence.History {
	if len(h) == 0 || !h[len(h)-1].Run.Time.After(now) {
		return h
	}
	first := slices.IndexFunc(h, func(o evidence.Observation) bool { return o.Run.Time.After(now) })
	return slices.Concat(h[first:], h[:first])
}
