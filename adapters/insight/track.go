package insight

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

// testPast is all that is needed of a test's runs, up to some time, to tell its flakes.
type testPast struct {
	Test evidence.Test
	history.Past
	// Judged has an entry for each failure that is kept.
	Judged []judged
	Ways   ways
}

// extend returns the past with a fresh history that follows it.
func (r *reader) extend(ctx context.Context, p testPast, h evidence.History) (testPast, error) {
	p.Past, p.Judged, p.Ways = p.Extend(h, r.mainBranch), slices.Clone(p.Judged), slices.Clone(p.Ways)
	for _, o := range h {
		if !o.Failed() {
			continue
		}
		run, err := r.recall(ctx, o.Run.ID)
		if err != nil {
			return p, err
		}
		s := run.byTest[p.Test]
		if s == nil { // The run has changed just now.
			s = &sighting{}
		}
		p.Judged, p.Ways = append(p.Judged, s.judged), p.Ways.with(s, o.Run, said)
	}
	return p, nil
}

// observationsAtOnce bounds the memory that histories take while they are read.
const observationsAtOnce = 100_000

// eachHistory visits what the query finds of each test's history, given about how many runs that is.
func (r *reader) eachHistory(
	ctx context.Context, q evidence.HistoryQuery, runs int, visit func(evidence.Test, evidence.History) error,
) error {
	q.Project = r.project
	for tests := range slices.Chunk(q.Tests, max(observationsAtOnce/max(runs, 1), 1)) {
		q.Tests = tests
		histories, err := history.Read(ctx, r.store, q)
		for i := 0; i < len(histories) && err == nil; i++ {
			err = visit(tests[i], r.renamed.SinceFreed(tests[i], histories[i]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// track returns the past of each test that may have flaked, in order: up to the new checkpoint, and whole.
func (u *update) track(ctx context.Context) (settled, whole []testPast, err error) {
	known, anew, err := u.testsToTrack(ctx)
	if err != nil {
		return nil, nil, err
	}
	follow := func(p testPast, fresh evidence.History) error {
		settling, err := u.reader.extend(ctx, p, fresh[:len(fresh)-len(after(fresh, u.until))])
		if err != nil {
			return err
		}
		p, err = u.reader.extend(ctx, p, fresh)
		settled, whole = append(settled, settling), append(whole, p)
		return err
	}
	q := evidence.HistoryQuery{Tests: sortedTests(known), Since: u.from.Overlap, Limit: len(u.runs) + 2*overlapRuns}
	err = u.reader.eachHistory(ctx, q, q.Limit, func(test evidence.Test, h evidence.History) error {
		p := known[test]
		return follow(p, after(history.Fresh(append(p.History(), h...)), u.from.Until))
	})
	if err != nil {
		return nil, nil, err
	}
	q = evidence.HistoryQuery{Tests: sortedTests(anew)}
	err = u.reader.eachHistory(ctx, q, u.builds()+len(u.runs), func(test evidence.Test, h evidence.History) error {
		return follow(testPast{Test: test}, history.Fresh(h))
	})
	byTest := func(a, b testPast) int { return a.Test.Compare(b.Test) }
	slices.SortFunc(settled, byTest)
	slices.SortFunc(whole, byTest)
	return settled, whole, err
}

// after returns the end of h that is later than t.
func after(h evidence.History, t time.Time) evidence.History {
	first := slices.IndexFunc(h, func(o evidence.Observation) bool { return o.Run.Time.After(t) })
	if first < 0 {
		return nil
	}
	return h[first:]
}

func sortedTests[V any](tests map[evidence.Test]V) []evidence.Test {
	return slices.SortedFunc(maps.Keys(tests), evidence.Test.Compare)
}

// testsToTrack returns those whose past the checkpoint has, and those whose whole history must be read.
//
// A test is tracked from its first failure that could be a flake. So an outage adds none.
func (u *update) testsToTrack(
	ctx context.Context,
) (known map[evidence.Test]testPast, anew map[evidence.Test]bool, _ error) {
	known, anew = map[evidence.Test]testPast{}, map[evidence.Test]bool{}
	for _, p := range u.from.Tests {
		known[p.Test] = p
	}
	add := func(test evidence.Test) {
		if _, tracked := known[test]; !tracked {
			anew[test] = true
		}
	}
	runsOf := counter{}
	for _, run := range u.runs {
		runsOf.add(run.Commit)
	}
	for _, run := range u.runs {
		settledToo := u.from.mayHaveRun(run.Commit)
		for _, s := range run.failed {
			if _, tracked := known[s.test]; tracked && settledToo && !s.passed {
				delete(known, s.test) // Its past may lack the pass that proves this failure.
				add(s.test)
			} else if s.mayBeFlake(run.info, settledToo || runsOf[run.Commit] > 1) {
				add(s.test)
			}
		}
	}
	for _, crowd := range u.from.Crowds {
		if runsOf[crowd.Commit] == 0 {
			continue
		}
		run, err := u.reader.recall(ctx, crowd.ID)
		if err != nil {
			return nil, nil, err
		}
		for _, s := range run.failed {
			if s.mayBeFlake(run.info, true) {
				add(s.test)
			}
		}
	}
	confirmed, err := u.reader.confirmedFlakes(ctx, known)
	for _, test := range confirmed {
		add(test)
	}
	return known, anew, err
}

// mayBeFlake is true of every failure that [history.Track.Flaked] could count without a person's word.
func (s *sighting) mayBeFlake(run *evidence.RunInfo, commitRanAgain bool) bool {
	switch {
	case len(s.said) == 0:
		return false
	case !history.Crowded(run), s.judged.Label == evidence.Flaky:
		return true
	}
	return s.judged.Label == "" && (s.passed || commitRanAgain)
}

// confirmedFlakes returns the tests, beside those known, of which a person has called a failure flaky.
func (r *reader) confirmedFlakes(
	ctx context.Context, known map[evidence.Test]testPast,
) (tests []evidence.Test, _ error) {
	for id, words := range r.words {
		for _, word := range words {
			if _, tracked := known[word.Test]; word.Label != evidence.Flaky || tracked && len(r.renamed) == 0 {
				continue
			}
			run, err := r.recall(ctx, id)
			if err != nil {
				return nil, err
			} else if run.info != nil {
				tests = append(tests, r.renamed.Current(word.Test, run.Time))
			}
		}
	}
	return tests, nil
}
