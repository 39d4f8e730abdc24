package route

import (
	"context"

	"github.com/flakewarden/flakewarden/evidence"
)

// release ends the quarantines that an approved release names, wherever they are kept.
func (t *transaction) release(ctx context.Context, release *entry) error {
	by, why := release.Decision.By, release.Decision.Why
	for _, signature := range append([]string{release.Signature}, release.Signatures...) {
		if signature == "" {
			continue
		}
		quarantine := Quarantine{Project: release.Project, Test: release.Test, Signature: signature}
		e, err := t.load(ctx, release.Project, quarantine.ID())
		if err != nil {
			return err
		}
		switch own, approved := e.Quarantine(); {
		case !approved:
			t.endFiled(quarantine, e.Revision, Released, by, why)
		case !own.ApprovedAt.After(release.Proposed): // The person was not shown a later approval.
			t.move(e, Released, by, why)
		}
	}
	t.move(release, Applied, by, "")
	return nil
}

// Recur takes note that a test with these quarantines has failed again, so
// that its pending release lapses. The engine calls it.
func (q *Queue) Recur(ctx context.Context, quarantines ...Quarantine) error {
	return q.transact(ctx, func(t *transaction) error {
		for _, of := range quarantines {
			if err := t.dropReleases(ctx, of.Project, of.Test, of.Signature, "the test failed again"); err != nil {
				return err
			}
		}
		return nil
	})
}

// dropReleases lets the test's pending release lapse, and one that is for that signature alone.
func (t *transaction) dropReleases(
	ctx context.Context, project string, test evidence.Test, signature, why string,
) error {
	for _, signature := range []string{"", signature} {
		id := Proposal{Project: project, Kind: KindRelease, Test: test, Signature: signature}.id()
		release, err := t.load(ctx, project, id)
		if err != nil {
			return err
		}
		if release.State == Pending {
			t.move(release, Expired, engineName, why)
		}
	}
	return nil
}
