package intake

import (
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// JoinVariants returns the variant of a test that has its own within a wider one. Either may be empty.
func JoinVariants(outer, inner string) string {
	if outer == "" || inner == "" {
		return outer + inner
	}
	return outer + "/" + inner
}

// EditTests changes the test of each of the run's results, in place, and of its experiments, which have no report.
func EditTests(run *evidence.Run, edit func(test *evidence.Test, report string)) {
	for i := range run.Results {
		edit(&run.Results[i].Test, run.Results[i].Report)
	}
	run.Experiments = slices.Clone(run.Experiments)
	for i := range run.Experiments {
		edit(&run.Experiments[i].Test, "")
	}
}
