package insight

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
)

// latestRuns is how many runs are searched for a test that never failed.
const latestRuns = 20

// Match is a test of a project.
type Match struct {
	Project string
	evidence.Test
}

// Find returns the tests that a person may mean by name: those that it names in
// full, as "SUITE NAME [VARIANT]", or else without the variant or the suite, or
// else of which it is a part. Tests that have failed are searched first.
func Find(ctx context.Context, store flakewarden.Store, projects []string, name string) ([]Match, error) {
	var best map[Match]bool
	bestFit := noFit
	consider := func(m Match) {
		if f := fitOf(m.Test, name); f > bestFit {
			best, bestFit = map[Match]bool{m: true}, f
		} else if f == bestFit && f != noFit {
			best[m] = true
		}
	}
	surveyed, _, err := survey(ctx, store, projects)
	if err != nil {
		return nil, err
	}
	for _, p := range surveyed {
		for test, failures := range p.failures {
			consider(Match{p.name, test})
			consider(Match{p.name, failures[0].ranAs})
		}
	}
	if bestFit <= partFits {
		failedBest, failedFit := maps.Clone(best), bestFit
		for _, p := range surveyed {
			for run, err := range store.Runs(ctx, evidence.RunQuery{Projects: []string{p.name}, Limit: latestRuns}) {
				if err != nil {
					return nil, err
				}
				for i := range run.Results {
					consider(Match{p.name, run.Results[i].Test})
				}
			}
		}
		if failedFit == partFits && bestFit == partFits {
			best = failedBest
		}
	}
	if bestFit == noFit {
		return findInFull(ctx, store, slices.Sorted(maps.Keys(surveyed)), name)
	}
	return slices.SortedFunc(maps.Keys(best), func(a, b Match) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), a.Compare(b.Test))
	}), nil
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
	case name == t.Name, name == t.Name+" ["+t.Variant+"]",
		slices.ContainsFunc([]string{" ", ".", "::", "#"}, func(between string) bool { return name == t.Suite+between+t.Name }):
		return nameFits
	case strings.Contains(strings.ToLower(full), strings.ToLower(name)):
		return partFits
	}
	return noFit
}

// findInFull finds a test that never failed and no longer runs.
func findInFull(ctx context.Context, store flakewarden.Store, projects []string, name string) (matches []Match, err error) {
	var test evidence.Test
	test.Suite, test.Name, _ = strings.Cut(name, " ")
	if rest, variant, ok := strings.Cut(test.Name, " ["); ok && strings.HasSuffix(variant, "]") {
		test.Name, test.Variant = rest, strings.TrimSuffix(variant, "]")
	}
	for _, project := range projects {
		histories, err := store.Histories(ctx, evidence.HistoryQuery{Project: project, Tests: []evidence.Test{test}, Limit: 1})
		if err != nil {
			return nil, err
		} else if len(histories) == 1 && len(histories[0]) > 0 {
			matches = append(matches, Match{project, test})
		}
	}
	return matches, nil
}
