package review

import (
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

// Releases drafts a release for each quarantined test that has passed often enough since a change.
// It also ends the quarantines that were deleted from the file. With no quarantine in
// the queue, it costs a green run one small read.
func (s *Session) Releases(ctx context.Context) ([]route.Proposal, error) {
	if s.run.Untrusted { // Propose would queue none.
		return nil, nil
	}
	if some, err := s.Queue.HasQuarantines(ctx, s.run.Project); err != nil || !some {
		return nil, err
	}
	onMain := history.IsMain(s.run.Branch, s.MainBranch)
	if filed := s.filed(ctx); filed != nil {
		if err := s.Queue.Reconcile(ctx, s.run.Project, filed, onMain); err != nil {
			return nil, err
		}
	}
	if !onMain { // A fix counts once it is merged.
		return nil, nil
	}
	due, err := s.dueForCheck(ctx)
	if err != nil {
		return nil, err
	}
	tests, most := slices.SortedFunc(maps.Keys(due), evidence.Test.Compare), 0
	for _, quarantines := range due {
		most = max(most, history.PassesNeeded(RateOf(quarantines)))
	}
	// Most of a busy project's runs are of other branches.
	histories, err := s.histories(ctx, tests, min(10*most, most+history.LongWindow))
	if err != nil {
		return nil, err
	}
	var releases []route.Proposal
	for i, test := range tests {
		needed := history.PassesNeeded(RateOf(due[test]))
		passes, err := history.PassesSinceChange(ctx, s.Store, s.run.Project, histories[i], s.MainBranch, needed)
		if err != nil {
			return nil, err
		}
		if passes >= needed {
			releases = append(releases, release(due[test], passedOnMain(due[test], needed)))
		}
	}
	return releases, nil
}

// dueForCheck returns the quarantines of those tests that passed in the run. It spaces out the
// checks that need much history, so that a rare flake costs a green run no more on average
// than a common one. The checks share their runs, and hold a release back by a few runs in hundreds.
func (s *Session) dueForCheck(ctx context.Context) (map[evidence.Test][]route.Quarantine, error) {
	const alwaysUpTo, oneIn = 100, 8
	if err := s.load(ctx); err != nil {
		return nil, err
	}
	due := map[evidence.Test][]route.Quarantine{}
	for i := range s.run.Results {
		r := &s.run.Results[i]
		if !s.inQueue[r.Test] || r.Outcome != evidence.Pass || r.Cached {
			continue
		}
		inForce, err := s.inForce(ctx, r.Test)
		if err != nil {
			return nil, err
		}
		cheap := history.PassesNeeded(RateOf(inForce)) <= alwaysUpTo
		if len(inForce) > 0 && (cheap || crc32.ChecksumIEEE([]byte(s.run.ID))%oneIn == 0) {
			due[r.Test] = inForce
		}
	}
	return due, nil
}

// RateOf returns that of the rarest failure, which takes the most passes to rule out.
func RateOf(quarantines []route.Quarantine) float64 {
	rate := 0.0
	for _, q := range quarantines {
		if q.FlakeRate > 0 && (rate == 0 || q.FlakeRate < rate) {
			rate = q.FlakeRate
		}
	}
	return rate
}

// InForce returns the project's quarantines, from the queue and the file.
func (co *Coordinator) InForce(ctx context.Context, project string) ([]route.Quarantine, error) {
	approved, filed, err := co.Queue.InForce(ctx, []string{project}, co.readFile(ctx))
	isOther := func(q route.Quarantine) bool { return q.Project != project }
	return slices.DeleteFunc(slices.Concat(approved, filed), isOther), err
}

// ProposeRelease queues the release of all of a test's quarantines, for a reason that is not the main branch's passes.
func (co *Coordinator) ProposeRelease(
	ctx context.Context, project string, test evidence.Test, reason string,
) (route.Proposal, error) {
	all, err := co.InForce(ctx, project)
	if err != nil {
		return route.Proposal{}, err
	}
	own := slices.DeleteFunc(all, func(q route.Quarantine) bool { return q.Test != test })
	if len(own) == 0 {
		return route.Proposal{}, fmt.Errorf("a quarantine of %s: %w", test, evidence.ErrNotFound)
	}
	queued, err := co.Queue.Submit(ctx, redacted(release(own, []string{reason})))
	if err != nil {
		return route.Proposal{}, err
	}
	return queued[0], nil
}

func passedOnMain(quarantines []route.Quarantine, passes int) []string {
	return []string{
		fmt.Sprintf("The code has changed since the test last failed, and it has passed %s of the main branch since.",
			text.Count(passes, "run")),
		fmt.Sprintf("At the rate that was approved, %s of runs, a fix is now 95%% certain.",
			text.Percent(RateOf(quarantines))),
	}
}

// release names no newer run than the quarantines do, so that submitting it again writes nothing.
func release(quarantines []route.Quarantine, reasons []string) route.Proposal {
	first := quarantines[0]
	p := route.Proposal{
		Project: first.Project, Kind: route.KindRelease, Test: first.Test, Owner: first.Owner, Message: first.Message,
		LastSeen: first.LastSeen,
	}
	var approvals []string
	for _, q := range quarantines {
		p.Signatures = append(p.Signatures, q.Signature)
		approvals = append(approvals, q.Signature+" "+q.ApprovedAt.UTC().Format(time.RFC3339))
	}
	p.Signatures = slices.Compact(slices.Sorted(slices.Values(p.Signatures)))
	p.Releases = record.Digest(slices.Compact(slices.Sorted(slices.Values(approvals)))...)
	p.Evidence = append(reasons, fmt.Sprintf("This ends its %s.", text.Count(len(p.Signatures), "quarantine")))
	return p
}
