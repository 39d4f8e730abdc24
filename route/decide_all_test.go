package route_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

var approval = route.Decision{State: route.Approved, By: "reviewer", Why: "one slow disk"}

func TestManyAreDecidedInOneWriteEachWithItsAuditEntry(t *testing.T) {
	f := newFixture(t)
	a, b, c := f.submit(quarantine("TestA")), f.submit(quarantine("TestB")), f.submit(repair())
	f.store.puts = 0
	decided, err := f.DecideAll(t.Context(), []route.Proposal{a, b, a, c}, approval)
	require.NoError(t, err)
	assert.Equal(t, 1, f.store.puts)
	assert.Equal(t, 2, f.live())
	require.Len(t, decided, 3)
	for i, p := range []route.Proposal{a, b, c} {
		assert.Equal(t, p.Digest, decided[i].Decision.Digest)
		trail, err := f.Trail(t.Context(), p)
		require.NoError(t, err)
		require.Len(t, trail, 2)
		assert.Equal(t, []string{"reviewer", "one slow disk", p.Digest}, []string{trail[1].By, trail[1].Why, trail[1].Digest})
	}
}

func TestOneRefusalDecidesNone(t *testing.T) {
	f := newFixture(t)
	sound, taken, changed := f.submit(quarantine("TestA")), f.submit(quarantine("TestB")), f.submit(baseline("a.png"))
	f.decide(taken, route.Rejected)
	redrawn := baseline("a.png")
	redrawn.Change.Content = []byte("another picture")
	f.submit(redrawn)

	_, err := f.DecideAll(t.Context(), []route.Proposal{sound, taken, changed, {ID: "missing"}}, approval)
	for _, refusal := range []error{route.ErrState, route.ErrStale, evidence.ErrNotFound} {
		assert.ErrorIs(t, err, refusal)
	}
	assert.ErrorContains(t, err, changed.ID)
	for _, d := range []route.Decision{{State: route.Approved}, {State: route.Applied, By: "reviewer"}} {
		_, err = f.DecideAll(t.Context(), []route.Proposal{sound}, d)
		assert.ErrorIs(t, err, route.ErrInvalidDecision)
	}
	f.store.fail = errors.New("the disk is full")
	_, err = f.DecideAll(t.Context(), []route.Proposal{sound}, approval)
	assert.ErrorIs(t, err, f.store.fail)
	assert.Equal(t, []string{"pending by flakewarden"}, f.trail(sound))
}

func TestAReleaseAmongManyEndsItsQuarantine(t *testing.T) {
	f := newFixture(t)
	held, release := f.approved(quarantine("TestA")), quarantine("TestA")
	release.Kind, release.Releases = route.KindRelease, held.Digest
	decided, err := f.DecideAll(t.Context(), []route.Proposal{f.submit(release), f.submit(repair())}, approval)
	require.NoError(t, err)
	assert.Equal(t, route.Applied, decided[0].State)
	assert.Equal(t, route.Released, f.state(held))
}
