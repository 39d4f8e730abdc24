package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/flakewarden/flakewarden/adapters/playwright"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
)

// shards holds the reports that say which shard they are, by the total and then by their own
// number. Each is there as its first test, which tells a second run of a shard from another suite's.
type shards map[int]map[int][]evidence.Test

func (s shards) add(shard playwright.Shard, results []evidence.Result) {
	if shard.Current < 1 || shard.Current > shard.Total || shard.Total > parse.MaxAttempts {
		return
	}
	var first evidence.Test
	if len(results) > 0 {
		first = results[0].Test
	}
	if s[shard.Total] == nil {
		s[shard.Total] = map[int][]evidence.Test{}
	}
	s[shard.Total][shard.Current] = append(s[shard.Total][shard.Current], first)
}

// check makes the run incomplete unless each set of shards is whole, or is one shard judged alone.
// Missing ones are expected and not lost, since they may yet be added under the run's ID.
func (s shards) check(run *evidence.Run) {
	missing := 0
	for _, total := range slices.Sorted(maps.Keys(s)) {
		reports, sets, doubled := 0, 0, 0
		for _, number := range slices.Sorted(maps.Keys(s[total])) {
			firsts := s[total][number]
			reports, sets = reports+len(firsts), max(sets, len(firsts))
			if doubled == 0 && repeatsTest(firsts) {
				doubled = number
			}
		}
		switch {
		case reports == sets*total:
		case doubled > 0:
			const why = "shard %d of %d came more often than others; give one report of each"
			run.MarkIncomplete(fmt.Sprintf(why, doubled, total))
		case len(s[total]) > 1:
			missing += sets*total - reports
		}
	}
	if missing > 0 {
		run.ExpectedReports = len(run.Reports) + missing
	}
}

func repeatsTest(tests []evidence.Test) bool {
	seen := map[evidence.Test]bool{}
	for _, test := range tests {
		if seen[test] {
			return true
		}
		seen[test] = test != evidence.Test{}
	}
	return false
}
