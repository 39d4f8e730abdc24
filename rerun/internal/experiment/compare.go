package experiment

import (
	"context"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

// A Trial runs a test once, and reports whether it failed in the way that is of interest.
type Trial func(ctx context.Context) (failed bool, err error)

// CompareRates runs a test with and without a change, until it is known to fail more
// often with it, or that is not to be expected. The tallies hold also with an error.
//
// Most failures that pass on retry are rare flakes, so the base is not tried before the test has failed again.
func CompareRates(ctx context.Context, here, atBase Trial) (with, without evidence.Tally, err error) {
	// Runs come in blocks, so that a test which fails every other time does not do so on one side only.
	const block, mostDry, mostRuns = 4, 12, 60
	runBlock := func(trial Trial, t *evidence.Tally) error {
		for range block {
			failed, err := trial(ctx)
			if err != nil {
				return err
			}
			t.Add(failed)
		}
		return nil
	}
	for with.Runs < mostRuns && err == nil {
		err = runBlock(here, &with)
		for err == nil && with.Failures > 0 && without.Runs < with.Runs {
			err = runBlock(atBase, &without)
		}
		seldom := with.Runs >= mostDry && with.Failures*mostDry < with.Runs
		asOften := without.Failures >= 2 && 2*without.Failures >= with.Failures
		if history.FailsMore(with, without) || seldom || asOften {
			break
		}
	}
	return with, without, err
}
