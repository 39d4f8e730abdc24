package insight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

// latestRuns is how many runs are searched for a test that never failed.
const latestRuns = 20

// Match is a test of a project.
type Match struct {
	Project string `json:"project"`
	evidence.Test
}

func compareMatches(a, b Match) int {
	return cmp.Or(cmp.Compare(a.Project, b.Project), a.Compare(b.Test))
}

// Find returns the tests that a person may mean by name: those that it names in
// full, as "SUITE NAME [VARIANT]", or else without the variant or the suite, or
// else of which it is a part. Tests that have failed are searched first.
func Find(ctx context.Context, store flakewarden.Store, opts Options, name string) ([]Match, error) {
	var best map[Match]bool
	bestFit := noFit
	consider := func(m Match) {
		if f := fitOf(m.Test, name); f > bestFit {
			best, bestFit = map[Match]bool{m: true}, f
		} else if f == bestFit && f != noFit {
			best[m] = true
		}
	}
	failed, err := Tests(ctx, store, opts)
	if err != nil {
		return nil, err
	}
	for _, t := range failed {
		for _, test := range append(t.FormerNames, t.Test) {
			consider(Match{t.Project, test})
		}
	}
	names, err := projectNames(ctx, store, opts.Projects)
	if err != nil {
		return nil, err
	}
	if bestFit <= partFits {
		failedBest, failedFit := maps.Clone(best), bestFit
		for _, project := range names {
			for run, err := range store.Runs(ctx, evidence.RunQuery{Projects: []string{project}, Limit: latestRuns}) {
				if err != nil {
					return nil, err
				}
				for i := range run.Results {
					consider(Match{project, run.Results[i].Test})
				}
			}
		}
		if failedFit == partFits && bestFit == partFits {
			best = failedBest
		}
	}
	if bestFit == noFit { // In a fresh clone, an experiment may be all that is known of it.
		examined, err := history.Examined(ctx, store, opts.Projects)
		if err != nil {
			return nil, err
		}
		for _, f := range examined {
			consider(Match{f.Project, f.Test})
		}
	}
	if bestFit == noFit {
		return findInFull(ctx, store, names, name)
	}
	return slices.SortedFunc(maps.Keys(best), compareMatches), nil
}

// FindOne is [Find] for a name that must fit one test. Otherwise the error lists those that it fits.
func FindOne(ctx context.Context, store flakewarden.Store, opts Options, name string) (Match, error) {
	matches, err := Find(ctx, store, opts, name)
	if err != nil {
		return Match{}, err
	}
	return only(name, matches)
}

// FindNamed returns the one test that has just that name, alone or as "SUITE NAME",
// with its variant left out. It suits a change such as a rename, where a guess would do harm.
func FindNamed(ctx context.Context, store flakewarden.Store, opts Options, name string) (Match, error) {
	return findExactly(ctx, store, opts, name, func(t evidence.Test) evidence.Test {
		return evidence.Test{Suite: t.Suite, Name: t.Name}
	})
}

// FindSuite is [FindNamed] for a whole suite. The match has no name.
func FindSuite(ctx context.Context, store flakewarden.Store, opts Options, name string) (Match, error) {
	return findExactly(ctx, store, opts, name, func(t evidence.Test) evidence.Test {
		return evidence.Test{Suite: t.Suite}
	})
}

// findExactly compares the name with that part of each test which keep returns.
func findExactly(
	ctx context.Context, store flakewarden.Store, opts Options, name string,
	keep func(evidence.Test) evidence.Test,
) (Match, error) {
	found, err := Find(ctx, store, opts, name)
	if err != nil {
		return Match{}, err
	}
	var matches []Match
	for _, m := range found {
		m.Test = keep(m.Test)
		if name == m.String() || name == m.Name {
			matches = append(matches, m)
		}
	}
	return only(name, slices.Compact(matches))
}

func only(name string, matches []Match) (Match, error) {
	const shown = 10
	switch len(matches) {
	case 0:
		const none = `no test like %q is recorded; give it as "SUITE NAME", and check --db and --project`
		return Match{}, fmt.Errorf(none, name)
	case 1:
		return matches[0], nil
	}
	severalProjects := matches[0].Project != matches[len(matches)-1].Project
	message := fmt.Sprintf("%q fits %d tests; give one of them:", name, len(matches))
	for _, m := range matches[:min(len(matches), shown)] {
		message += "\n  " + escape.Line(m.String())
		if severalProjects {
			message += fmt.Sprintf("  with --project %q", m.Project)
		}
	}
	return Match{}, errors.New(message)
}

type fit int

const (
	noFit fit = iota
	partFits
	nameFits
	allFits
)

func fitOf(t evidence.Test, name string) fit {
	switch full := t.String(); {
	case name == full:
		return allFits
	case t.IsNamed(name):
		return nameFits
	case strings.Contains(strings.ToLower(full), strings.ToLower(name)):
		return partFits
	}
	return noFit
}

// findInFull finds a test that never failed and no longer runs.
func findInFull(ctx context.Context, store flakewarden.Store, projects []string, name string) ([]Match, error) {
	var matches []Match
	var test evidence.Test
	test.Suite, test.Name, _ = strings.Cut(name, " ")
	if rest, variant, ok := strings.Cut(test.Name, " ["); ok && strings.HasSuffix(variant, "]") {
		test.Name, test.Variant = rest, strings.TrimSuffix(variant, "]")
	}
	for _, project := range projects {
		q := evidence.HistoryQuery{Project: project, Tests: []evidence.Test{test}, Limit: 1}
		histories, err := store.Histories(ctx, q)
		if err != nil {
			return nil, err
		} else if len(histories) == 1 && len(histories[0]) > 0 {
			matches = append(matches, Match{project, test})
		}
	}
	return matches, nil
}
