package review

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

// Releases drafts the release of each quarantine whose test has now passed often
// enough. With no live quarantine, it costs a green run one small read.
func (co *Coordinator) Releases(ctx context.Context, run *evidence.Run) ([]route.Proposal, error) {
	if run.Untrusted { // Propose would queue none.
		return nil, nil
	}
	live, err := co.Queue.Quarantined(ctx, []string{run.Project})
	if err != nil || len(live) == 0 {
		return nil, err
	}
	passed := map[evidence.Test]bool{}
	for _, p := range live {
		passed[p.Test] = false
	}
	for i := range run.Results {
		r := &run.Results[i]
		if _, quarantined := passed[r.Test]; quarantined && r.Outcome == evidence.Pass && !r.Cached {
			passed[r.Test] = true
		}
	}
	live = slices.DeleteFunc(live, func(p route.Proposal) bool { return !passed[p.Test] || !checkDue(run, p) })

	var tests []evidence.Test
	most := 0
	for _, p := range live {
		tests, most = append(tests, p.Test), max(most, passesNeeded(p))
	}
	// Twice as many leaves room for skipped, cached and untrusted runs.
	histories, err := co.histories(ctx, run, tests, 2*most)
	if err != nil {
		return nil, err
	}
	var releases []route.Proposal
	for i, p := range live {
		if history.PassesSince(histories[i]) >= passesNeeded(p) {
			releases = append(releases, release(p))
		}
	}
	return releases, nil
}

func passesNeeded(quarantine route.Proposal) int {
	return history.PassesNeeded(quarantine.Record.FlakeRate)
}

// checkDue spaces out the checks that need hundreds of runs of history, so that a
// rare flake costs a green run no more on average than a common one. The checks
// share their runs, and hold a release back by a few runs in hundreds.
func checkDue(run *evidence.Run, quarantine route.Proposal) bool {
	const alwaysUpTo, oneIn = 100, 8
	return passesNeeded(quarantine) <= alwaysUpTo || crc32.ChecksumIEEE([]byte(run.ID))%oneIn == 0
}

// release names no run, so that submitting it again writes nothing.
func release(quarantine route.Proposal) route.Proposal {
	why := fmt.Sprintf("The test has passed its last %s. When quarantine %s was approved, it failed so in %s of runs; "+
		"a fix is now 95%% certain.",
		text.Count(passesNeeded(quarantine), "run"), quarantine.ID, text.Percent(quarantine.Record.FlakeRate))
	return route.Proposal{
		Project: quarantine.Project, Kind: route.KindRelease, Test: quarantine.Test, Signature: quarantine.Signature,
		Owner: quarantine.Owner, Message: quarantine.Message, Releases: quarantine.Digest, Evidence: []string{why},
	}
}
