package history

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

const (
	// baselineRuns is how many earlier runs a test must have run in, to be missed now.
	// More would leave new tests unwatched for longer; fewer would miss tests that only some jobs run.
	baselineRuns = 5
	// missingPerPass is how many tests may be missing for each that passed after a failure. A
	// runner that stops at a failure still lets the tests that are under way finish.
	missingPerPass = 4
)

// FindLosses sets Summary.Lost on each case whose failure kept other tests from running.
// It compares the run, with its results, to the latest ones in which the test passed.
//
// A test that is gone may as well have been deleted or left out on purpose, so it counts
// only if it used to come after the failure and the run did not plainly go on.
func FindLosses(ctx context.Context, store Store, run *evidence.Run, cases []*evidence.Case, options Options) error {
	if len(cases) == 0 || options.UnderWay {
		return nil
	}
	past := &baselines{store: store, run: run, now: rosterOf(run), until: options.Until, byID: map[string]*baseline{}}
	for _, c := range cases {
		compared, err := past.of(ctx, c)
		if err != nil {
			return fmt.Errorf("read the runs before %q: %w", run.ID, err)
		}
		lost, err := untested(ctx, store, run, findGap(c, past.now, compared).lost(), options)
		if err != nil {
			return err
		}
		if len(lost) > 0 {
			c.Summary.Lost, c.Summary.FirstLost = len(lost), lost[0]
		}
	}
	return nil
}

// untested returns those of the absent tests that have not passed on the run's commit, in the
// latest trusted run of it that had them. The others have spoken for this very code, and hide nothing.
func untested(
	ctx context.Context, store Store, run *evidence.Run, absent []absentee, options Options,
) ([]evidence.Test, error) {
	var tests, lost []evidence.Test
	for _, a := range absent {
		tests = append(tests, a.Test)
	}
	if run.Commit == "" {
		return tests, nil
	}
	for some := range slices.Chunk(tests, leastTestsPerRead) {
		if len(lost) > 0 { // One is enough to block, and the rest could be thousands.
			lost = append(lost, some...)
			continue
		}
		q := evidence.HistoryQuery{Project: run.Project, Tests: some, Until: options.Until, Limit: sameCommitRuns}
		histories, err := Read(ctx, store, q)
		if err != nil {
			return nil, err
		}
		for i, h := range histories {
			h = keep(Trusted(h), func(o evidence.Observation) bool { return o.Run.Commit == run.Commit })
			if len(h) == 0 || h[len(h)-1].Failed() {
				lost = append(lost, some[i])
			}
		}
	}
	return lost, nil
}

// gap is the tests that ran in every baseline of one failure, and not now.
type gap struct {
	c   *evidence.Case
	now *roster
	// changedTests are the test files that the change touches.
	changedTests []string
	// ahead used to run before the failed test, and behind are the rest.
	ahead, behind []absentee
	// chosen is set if the tests before the failed one were left out too, and so on purpose.
	chosen bool
	// neverPassed is set if the failed test has no place in the baselines, as a failed hook has none.
	neverPassed bool
}

type absentee struct {
	evidence.Test
	// otherReport is set if it used to come in another report than the failed test.
	otherReport bool
}

func findGap(c *evidence.Case, now *roster, compared []*baseline) gap {
	g := gap{c: c, now: now}
	if len(compared) == 0 {
		return g
	}
	for _, file := range c.Run.ChangedFiles {
		if symptom.IsTestFile(file) {
			g.changedTests = append(g.changedTests, file)
		}
	}
	latest := compared[0]
	own, passed := latest.places[c.Test]
	g.neverPassed = !passed
	shuffled := false
	for _, test := range latest.absent {
		ranIn, aheadIn := 0, 0
		for _, b := range compared {
			if _, ran := b.places[test]; ran {
				ranIn++
			}
			if b.precedes(test, c.Test) {
				aheadIn++
			}
		}
		a := absentee{Test: test, otherReport: passed && latest.places[test].report != own.report}
		switch {
		case ranIn < len(compared):
		case g.neverPassed && !sameSuite(test, c.Test):
		case a.otherReport && latest.addedUp: // Another shard's, which may be still to come.
		case aheadIn == len(compared):
			g.ahead = append(g.ahead, a)
		default:
			g.behind = append(g.behind, a)
			shuffled = shuffled || aheadIn > 0
		}
	}
	// It takes two runs to show that the order is fixed, but a shuffle seldom puts this very test first.
	aloneThoughNotFirst := now.ran == 1 && own.index > 0
	chosenInRun := !shuffled && (aloneThoughNotFirst || len(compared) > 1 && 2*len(g.ahead) > own.index)
	g.chosen = (chosenInRun || g.chosenInSuite(compared)) && !mayHaveGoneFirst(c)
	return g
}

// chosenInSuite reports whether the failed test now opens its suite, though others always came
// first and the change leaves them alone. It is for suites that run side by side, as Go's
// packages do: they end in any order, and each keeps its own.
func (g gap) chosenInSuite(compared []*baseline) bool {
	failed := g.c.Test
	leftOut := func(a absentee) bool {
		return sameSuite(a.Test, failed) && !slices.ContainsFunc(g.changedTests, a.mayBeIn)
	}
	if len(compared) < 2 || !g.now.opensSuite(failed) || !slices.ContainsFunc(g.ahead, leftOut) {
		return false
	}
	return !shuffledWithinSuites(compared, failed)
}

// mayHaveGoneFirst reports whether the test failed in a run that its runner may remember: the latest of
// all, of its branch or of the main one. Runners start with such a test, so a stop at it looks like a choice of it.
func mayHaveGoneFirst(c *evidence.Case) bool {
	failedLast := func(h evidence.History) bool { return len(h) > 0 && h[len(h)-1].Failed() }
	ofBranch := keep(c.History, func(o evidence.Observation) bool { return o.Run.Branch == c.Run.Branch })
	return failedLast(c.History) || failedLast(ofBranch) || failedLast(OfMain(c.History, c.MainBranch))
}

// lost returns the absent tests that the failure accounts for.
func (g gap) lost() []absentee {
	if g.c.Run.RanToEnd {
		return g.behindThat(func(a absentee) bool { return g.isSubtest(a) || g.skippedAfter(a) })
	}
	if g.chosen {
		return g.behindThat(g.isSubtest)
	}
	failed := g.c.Test
	inSuite := func(a absentee) bool { return sameSuite(a.Test, failed) }
	inRun, ofSuite := g.now.passesAfter(failed)
	runStopped := len(g.behind) > missingPerPass*inRun
	suiteStopped := len(g.behindThat(inSuite)) > missingPerPass*ofSuite
	return g.behindThat(func(a absentee) bool {
		return runStopped || suiteStopped && inSuite(a) || g.isSubtest(a) || g.skippedAfter(a) || g.reportGone(a)
	})
}

// reportGone reports whether the test's suite and its report are gone, though the change
// leaves its source alone. A build of several modules stops so after the one that failed.
func (g gap) reportGone(a absentee) bool {
	return a.otherReport && !g.now.suites[SuiteOf(a.Test)] && !slices.ContainsFunc(g.changedTests, a.mayBeIn)
}

// mayBeIn reports whether the suite is named after the file or, as in Go, after its folder.
func (a absentee) mayBeIn(file string) bool {
	stem, _, _ := strings.Cut(path.Base(file), ".")
	return stem != "" && strings.Contains(a.Suite, stem) || path.Base(a.Suite) == path.Base(path.Dir(file))
}

func (g gap) behindThat(fit func(absentee) bool) []absentee {
	return slices.DeleteFunc(slices.Clone(g.behind), func(a absentee) bool { return !fit(a) })
}

func (g gap) isSubtest(a absentee) bool {
	for parent, ok := a.Parent(); ok; parent, ok = parent.Parent() {
		if parent == g.c.Test {
			return true
		}
	}
	return false
}

// skippedAfter reports whether the test was skipped, and not before the failure. A
// failed hook may be listed after the tests that it cost.
func (g gap) skippedAfter(a absentee) bool {
	skip, listed := g.now.entries[a.Test]
	failure := g.now.entries[g.c.Test]
	before := g.now.ordered && skip.report == failure.report && skip.position < failure.position
	return listed && (!before || g.neverPassed)
}

// SuiteOf stands for all tests of one suite and variant.
func SuiteOf(t evidence.Test) evidence.Test { return evidence.Test{Suite: t.Suite, Variant: t.Variant} }

func sameSuite(a, b evidence.Test) bool { return SuiteOf(a) == SuiteOf(b) }

// AlwaysSkipped reports whether the run's tests were all skipped, as each of them has
// been on the main branch for as long as history shows. Nothing is lost by that.
func AlwaysSkipped(ctx context.Context, store Store, run *evidence.Run, options Options) (bool, error) {
	var tests []evidence.Test
	for i := range run.Results {
		if run.Results[i].Outcome != evidence.Skip {
			return false, nil
		}
		tests = append(tests, run.Results[i].Test)
	}
	ran := func(o evidence.Observation) bool {
		return slices.ContainsFunc(o.Attempts, func(a evidence.Attempt) bool { return a.Outcome != evidence.Skip })
	}
	otherChange := func(o evidence.Observation) bool {
		return o.Run.ID != run.ID && (run.Commit == "" || o.Run.Commit != run.Commit)
	}
	for some := range slices.Chunk(tests, leastTestsPerRead) {
		q := evidence.HistoryQuery{Project: run.Project, Tests: some, Until: options.Until, Limit: window}
		histories, err := Read(ctx, store, q)
		if err != nil {
			return false, err
		}
		for _, h := range histories {
			if slices.ContainsFunc(h, ran) || !slices.ContainsFunc(OfMain(h, options.MainBranch), otherChange) {
				return false, nil
			}
		}
	}
	return len(tests) > 0, nil
}
