package history

import (
	"context"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

// roster is which tests a run lists, and in which order.
type roster struct {
	ordered bool
	entries map[evidence.Test]entry
	// tests are in the order of their first results.
	tests []evidence.Test
	// ran counts the tests that were not only skipped, and suites holds their suites.
	ran    int
	suites map[evidence.Test]bool
}

type entry struct {
	position int
	report   string
	ran      bool
	// passed is whether it did so at once, and never failed.
	passed bool
}

func rosterOf(run *evidence.Run) *roster {
	r := &roster{
		ordered: run.Ordered, entries: make(map[evidence.Test]entry, len(run.Results)), suites: map[evidence.Test]bool{},
	}
	for i := range run.Results {
		res := &run.Results[i]
		e, listed := r.entries[res.Test]
		if !listed {
			firstPass := res.Outcome == evidence.Pass && res.Stage == evidence.StageFirst
			e = entry{position: len(r.tests), report: res.Report, passed: firstPass}
			r.tests = append(r.tests, res.Test)
		}
		if !e.ran && res.Outcome != evidence.Skip {
			e.ran, r.suites[SuiteOf(res.Test)] = true, true
			r.ran++
		}
		e.passed = e.passed && res.Outcome != evidence.Fail
		r.entries[res.Test] = e
	}
	return r
}

// passesAfter counts the tests that passed after the given one, in the run and in its
// suite. Where the order is unknown, none is known to have.
func (r *roster) passesAfter(failed evidence.Test) (inRun, ofSuite int) {
	if !r.ordered {
		return 0, 0
	}
	for _, test := range r.tests[r.entries[failed].position+1:] {
		if !r.entries[test].passed {
			continue
		}
		inRun++
		if sameSuite(test, failed) {
			ofSuite++
		}
	}
	return inRun, ofSuite
}

// opensSuite reports whether no other test of its suite is known to have run before the given one.
func (r *roster) opensSuite(test evidence.Test) bool {
	ranInSuite := func(other evidence.Test) bool { return sameSuite(other, test) && r.entries[other].ran }
	return r.ordered && !slices.ContainsFunc(r.tests[:r.entries[test].position], ranInSuite)
}

// baseline is how an earlier run differs from the one that is judged.
type baseline struct {
	ordered, addedUp bool
	// absent are the tests that ran then and not now.
	absent []evidence.Test
	// places has theirs, and those of the tests that did not pass now.
	places map[evidence.Test]slot
	suites map[evidence.Test]bool
}

// slot is a test's report, and the number of that report's tests that ran before it.
type slot struct {
	report string
	index  int
}

// precedes reports whether first is known to have run before second. Across reports, order means nothing.
func (b *baseline) precedes(first, second evidence.Test) bool {
	p, hasFirst := b.places[first]
	q, hasSecond := b.places[second]
	return b.ordered && hasFirst && hasSecond && p.report == q.report && p.index < q.index
}

// shuffledWithinSuites reports whether the order within some suite differs between
// the baselines, going by the absent tests and the failed one.
func shuffledWithinSuites(compared []*baseline, failed evidence.Test) bool {
	swapped := func(first, second evidence.Test) bool {
		return slices.ContainsFunc(compared, func(b *baseline) bool { return b.precedes(first, second) }) &&
			slices.ContainsFunc(compared, func(b *baseline) bool { return b.precedes(second, first) })
	}
	last := map[evidence.Test]evidence.Test{}
	for _, test := range compared[0].absent {
		if swapped(last[SuiteOf(test)], test) || sameSuite(test, failed) && swapped(test, failed) {
			return true
		}
		last[SuiteOf(test)] = test
	}
	return false
}

// baselines reads the earlier runs that one run is compared to, each once.
type baselines struct {
	store Store
	run   *evidence.Run
	now   *roster
	until time.Time
	// byID has nil for a run that is no fit comparison.
	byID map[string]*baseline
}

// of returns the case's baselines, latest first: runs in which its test passed or, if
// there are none, runs of its suite. It stops at one that shows nothing to be missing.
func (all *baselines) of(ctx context.Context, c *evidence.Case) ([]*baseline, error) {
	ids, err := all.candidates(ctx, c)
	if err != nil {
		return nil, err
	}
	var found []*baseline
	for _, id := range slices.Backward(ids) {
		b, err := all.read(ctx, id)
		if err != nil {
			return nil, err
		}
		if b == nil || !b.suites[SuiteOf(c.Test)] {
			continue
		}
		found = append(found, b)
		if len(b.absent) == 0 || len(found) == baselineRuns {
			break
		}
	}
	return found, nil
}

// candidates returns the IDs of the runs that may be baselines, oldest first.
func (all *baselines) candidates(ctx context.Context, c *evidence.Case) ([]string, error) {
	const most = 2 * baselineRuns // Some prove unfit.
	var ids []string
	for _, o := range c.History {
		if o.Passed() {
			ids = append(ids, o.Run.ID)
		}
	}
	if len(ids) > 0 {
		return ids[max(len(ids)-most, 0):], nil
	}
	q := evidence.RunQuery{Projects: []string{all.run.Project}, Until: all.until, Limit: most, FailedTestsOnly: true}
	for run, err := range all.store.Runs(ctx, q) {
		if err != nil {
			return nil, err
		}
		if run.ID != all.run.ID && !run.Untrusted && !slices.Contains(run.Failed(), c.Test) {
			ids = append(ids, run.ID)
		}
	}
	return ids, nil
}

func (all *baselines) read(ctx context.Context, id string) (*baseline, error) {
	if b, known := all.byID[id]; known {
		return b, nil
	}
	renames, err := LoadRenames(ctx, all.store, all.run.Project)
	if err != nil {
		return nil, err
	}
	all.byID[id] = nil
	for run, err := range all.store.Runs(ctx, evidence.RunQuery{Projects: []string{all.run.Project}, ID: id}) {
		if err != nil {
			return nil, err
		}
		lost, err := lostTests(ctx, all.store, &run)
		if err != nil || lost {
			return nil, err
		}
		all.byID[id] = all.compare(&run, renames)
	}
	return all.byID[id], nil
}

// lostTests reports whether an earlier run said, or was judged, to have lost tests.
func lostTests(ctx context.Context, store Store, run *evidence.Run) (bool, error) {
	type assessment struct {
		Incomplete string `json:"incomplete"`
	}
	judged, _, err := record.Get[assessment](ctx, store, record.Key(record.Assessment, run.Project, run.ID))
	return run.Incomplete != "" || judged.Incomplete != "", err
}

// compare returns nil if the earlier run was no more than a part, such as a rerun of a few tests.
func (all *baselines) compare(run *evidence.Run, renames Renames) *baseline {
	then := rosterOf(run)
	if then.ran < max(2, all.now.ran/2) {
		return nil
	}
	b := &baseline{
		ordered: run.Ordered, addedUp: run.AddedUp, places: map[evidence.Test]slot{}, suites: map[evidence.Test]bool{},
	}
	inReport := map[string]int{}
	for _, test := range then.tests {
		e := then.entries[test]
		if !e.ran || test.Name == "" {
			continue
		}
		test = renames.Current(test, run.Time)
		now := all.now.entries[test]
		if !now.ran {
			b.absent = append(b.absent, test)
		}
		if !now.passed {
			b.places[test] = slot{e.report, inReport[e.report]}
		}
		b.suites[SuiteOf(test)] = true
		inReport[e.report]++
	}
	return b
}
