package upkeep_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/memstore"
	"github.com/flakewarden/flakewarden/internal/testutil/pgtest"
	"github.com/flakewarden/flakewarden/route"
)

func TestMovingThereAndBackLosesNothing(t *testing.T) {
	for name, elsewhere := range map[string]func(*testing.T) *site{
		"memory":   func(t *testing.T) *site { return newSite(t, memstore.New()) },
		"postgres": func(t *testing.T) *site { return inPostgres(t, pgtest.Address(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			there, original, back := elsewhere(t), busy(t), inFile(t, nil)
			assert.Equal(t, 22, there.merge(original).Runs)
			assert.Zero(t, there.merge(original))
			back.merge(there)
			assert.Equal(t, original.runs(), back.runs())
			assert.Equal(t, original.records(), back.records())

			next := original.run(30, "topic", "TestTotal", flake)
			want := original.triage(next)
			assert.Equal(t, flakewarden.Green, want.Status)
			assert.Equal(t, want, there.triage(next))
		})
	}
}

func TestHistoryTakesAProjectsNameInASharedStore(t *testing.T) {
	own, shared, native := busy(t), inFile(t, nil), inFile(t, nil)
	shared.project, native.project = "acme/shop", "acme/shop"
	shared.merge(own)
	assert.Zero(t, shared.merge(own))
	assert.Len(t, shared.records(), len(own.records()))

	p := native.decide(native.flakes(10), route.Approved)
	assert.Equal(t, p, shared.proposal(p.ID), "the proposal is as if it had been made there")
	trail, err := shared.Queue().Trail(t.Context(), p)
	require.NoError(t, err)
	assert.Len(t, trail, 2)
	a, err := shared.Assessment(t.Context(), "acme/shop", "29")
	require.NoError(t, err)
	assert.Equal(t, "acme/shop", a.Project)
	assert.Equal(t, []string{p.ID}, a.Verdicts[0].Proposals)
	assert.Len(t, shared.records("confirmed", "acme/shop"), 1)
	assert.Equal(t, p.ID, shared.triage(shared.run(30, "topic", "TestTotal", flake)).Verdicts[0].Quarantine)
}

func TestAMovedReleaseStillEndsItsQuarantine(t *testing.T) {
	own, shared := inFile(t, nil), inFile(t, nil)
	shared.project = "shop"
	q := own.decide(own.flakes(10), route.Approved)
	_, err := own.Queue().Submit(t.Context(), route.Proposal{Kind: route.KindRelease, Test: q.Test, Signature: q.Signature, Releases: q.Digest})
	require.NoError(t, err)
	shared.merge(own)

	releases, err := shared.Queue().List(t.Context(), route.Filter{Kinds: []route.Kind{route.KindRelease}})
	require.NoError(t, err)
	require.Len(t, releases, 1)
	shared.decide(releases[0], route.Approved)
	live, err := shared.Queue().Quarantined(t.Context(), nil)
	require.NoError(t, err)
	assert.Empty(t, live)
}

func TestShardsMergeInAnyOrder(t *testing.T) {
	base := inFile(t, nil)
	pending := base.flakes(10)
	files := base.shards(9)
	a, b, c := files[0], files[1], files[2]
	// The shard with the most attempts is green, and the others are not.
	a.triage(a.run(30, "topic", "TestTotal", flake, flake, ""))
	b.triage(b.run(30, "topic", "TestOwner", defect))
	c.triage(c.run(30, "topic", "TestTax", ""))
	c.triage(c.run(31, "main", "TestTax", ""))
	a.confirm(19, "TestTotal", evidence.Flaky)
	c.confirm(19, "TestTotal", evidence.Environment)
	b.decide(pending, route.Approved)
	c.decide(pending, route.Rejected)

	first := files[3]
	for i, order := range [][]*site{{a, b, c}, {a, c, b}, {b, a, c}, {b, c, a}, {c, a, b}, {c, b, a}} {
		into := files[3+i]
		merged := into.merge(order...)
		assert.Equal(t, 2, merged.Runs)
		assert.Equal(t, 1, merged.Rejudged)
		assert.Equal(t, first.runs(), into.runs())
		assert.Equal(t, first.records(), into.records())
	}
	assert.Zero(t, first.merge(a, b, c))
	assert.Equal(t, route.Rejected, first.proposal(pending.ID).State)
	trail, err := first.Queue().Trail(t.Context(), pending)
	require.NoError(t, err)
	assert.Len(t, trail, 3)
	whole, err := first.Assessment(t.Context(), "", "30")
	require.NoError(t, err)
	assert.Equal(t, flakewarden.Red, whole.Status)
	assert.Equal(t, evidence.Counts{Attempts: 5, Passed: 2, Failed: 3}, whole.Counts)
}

func TestMergingNeverUndoesADecision(t *testing.T) {
	base := inFile(t, nil)
	pending := base.flakes(10)
	files := base.shards(3)
	stale, approved, withdrawn := files[0], files[1], files[2]
	stale.triage(stale.run(40, "main", "TestTotal", flake, ""))
	p := approved.decide(pending, route.Approved)

	withdrawn.merge(approved, stale)
	assert.Equal(t, route.Approved, withdrawn.proposal(p.ID).State)
	_, err := withdrawn.Queue().Withdraw(t.Context(), p, "reviewer", "a real bug")
	require.NoError(t, err)
	withdrawn.merge(approved, stale)
	approved.merge(withdrawn)
	assert.Equal(t, route.Withdrawn, withdrawn.proposal(p.ID).State)
	assert.Equal(t, route.Withdrawn, approved.proposal(p.ID).State)
}

func TestMergingLearnsWhatNoStoreKnew(t *testing.T) {
	failed, passed := inFile(t, nil), inFile(t, nil)
	failed.triage(failed.run(1, "main", "TestTotal", flake))
	again := passed.run(2, "main", "TestTotal", "")
	again.Commit = "commit-1"
	passed.triage(again)
	assert.Empty(t, failed.records("proved"))
	failed.merge(passed)
	assert.Len(t, failed.records("proved"), 1)
}
