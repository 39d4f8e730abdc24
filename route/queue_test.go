package route_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/memstore"
	"github.com/flakewarden/flakewarden/route"
)

const day = 24 * time.Hour

var start = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

type fixture struct {
	*route.Queue
	t     *testing.T
	store *watchedStore
	now   time.Time
}

// watchedStore counts writes, and can refuse them.
type watchedStore struct {
	evidence.Records
	mu   sync.Mutex
	puts int
	fail error
}

func (s *watchedStore) Put(ctx context.Context, records ...evidence.Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.puts++; s.fail != nil {
		return s.fail
	}
	return s.Records.Put(ctx, records...)
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, store: &watchedStore{Records: memstore.New()}, now: start}
	f.Queue = route.NewQueue(f.store, route.Options{Now: func() time.Time { return f.now }})
	return f
}

func quarantine(name string) route.Proposal {
	return route.Proposal{Kind: route.KindQuarantine, Test: evidence.Test{Suite: "cart", Name: name}, Signature: "sig", Days: 14}
}

func (f *fixture) submit(p route.Proposal) route.Proposal {
	f.t.Helper()
	queued, err := f.Submit(f.t.Context(), p)
	require.NoError(f.t, err)
	return queued[0]
}

func (f *fixture) decide(p route.Proposal, state route.State) route.Proposal {
	f.t.Helper()
	p, err := f.Decide(f.t.Context(), p, route.Decision{State: state, By: "reviewer", Digest: p.Digest})
	require.NoError(f.t, err)
	return p
}

func (f *fixture) approved(p route.Proposal) route.Proposal {
	f.t.Helper()
	return f.decide(f.submit(p), route.Approved)
}

func (f *fixture) state(p route.Proposal) route.State {
	f.t.Helper()
	p, err := f.Get(f.t.Context(), p.ID)
	require.NoError(f.t, err)
	return p.State
}

func (f *fixture) live() int {
	f.t.Helper()
	live, err := f.Quarantined(f.t.Context(), nil)
	require.NoError(f.t, err)
	return len(live)
}

func (f *fixture) trail(p route.Proposal) (steps []string) {
	f.t.Helper()
	events, err := f.Trail(f.t.Context(), p)
	require.NoError(f.t, err)
	for _, e := range events {
		steps = append(steps, fmt.Sprintf("%s by %s", e.State, e.By))
	}
	return steps
}

func TestSubmitIgnoresWhatOnlyTheQueueMaySet(t *testing.T) {
	f := newFixture(t)
	p := quarantine("TestTotal")
	p.ID, p.State, p.Digest, p.Revision, p.Days = "mine", route.Approved, "mine", 9, 3650
	p.Summary, p.Expires = "Fix a typo.", start.Add(3650*day)
	p.Decision = route.Decision{State: route.Approved, By: "router", Digest: "mine"}

	got := f.submit(p)
	assert.Equal(t, route.Pending, got.State)
	assert.Regexp(t, "^[0-9a-f]{12}$", got.ID)
	assert.Regexp(t, "^[0-9a-f]{32}$", got.Digest)
	assert.Zero(t, got.Decision)
	assert.Equal(t, "Stop this one failure from blocking for 30 days.", got.Summary)
	assert.Zero(t, f.live())
	assert.Equal(t, start.Add(30*day), f.decide(got, route.Approved).Expires)
}

func TestOneProposalForAFailureHoweverOftenItIsSeen(t *testing.T) {
	f := newFixture(t)
	first := f.submit(quarantine("TestTotal"))
	for i := range 5 {
		f.now = f.now.Add(10 * day)
		p := quarantine("TestTotal")
		p.Owner, p.Evidence = fmt.Sprint("owner-", i), []string{fmt.Sprint("seen ", i)}
		p.LastSeen = route.Sighting{Run: fmt.Sprint(i), Time: f.now}
		again := f.submit(p)
		assert.Equal(t, first.Digest, again.Digest)
		assert.Equal(t, p.Evidence, again.Evidence)
	}
	all, err := f.List(t.Context(), route.Filter{})
	require.NoError(t, err)
	assert.Len(t, all, 1)
	assert.Equal(t, []string{"pending by flakewarden"}, f.trail(first))
}

func TestFiveHundredProposalsAreOneWriteAndRepeatingThemNone(t *testing.T) {
	f := newFixture(t)
	var proposals []route.Proposal
	for i := range 500 {
		proposals = append(proposals, quarantine(fmt.Sprint("Test", i)))
	}
	for range 2 {
		queued, err := f.Submit(t.Context(), proposals...)
		require.NoError(t, err)
		assert.Equal(t, "Test499", queued[499].Name)
		assert.Equal(t, 1, f.store.puts)
	}
}

func TestDecisionsThatDoNotCount(t *testing.T) {
	f := newFixture(t)
	p := f.submit(quarantine("TestTotal"))
	for decision, want := range map[route.Decision]error{
		{State: route.Approved, Digest: p.Digest}:                                  route.ErrInvalidDecision,
		{State: route.Approved, By: " \x1b[0m\n", Digest: p.Digest}:                route.ErrInvalidDecision,
		{State: route.Applied, By: "reviewer", Digest: p.Digest}:                   route.ErrInvalidDecision,
		{State: route.Approved, By: "reviewer"}:                                    route.ErrStale,
		{State: route.Approved, By: "reviewer", Digest: p.Digest[:31]}:             route.ErrStale,
		{State: route.Rejected, By: "reviewer", Digest: f.submit(repair()).Digest}: route.ErrStale,
	} {
		_, err := f.Decide(t.Context(), p, decision)
		assert.ErrorIs(t, err, want, "%+v", decision)
	}
	assert.Equal(t, route.Pending, f.state(p))
	_, err := f.Decide(t.Context(), route.Proposal{ID: "none"}, route.Decision{State: route.Approved, By: "reviewer"})
	assert.ErrorIs(t, err, evidence.ErrNotFound)
}

func TestADecisionCannotBeDatedInTheFuture(t *testing.T) {
	f := newFixture(t)
	p := f.submit(quarantine("TestTotal"))
	p, err := f.Decide(t.Context(), p, route.Decision{State: route.Approved, By: "reviewer", Digest: p.Digest, At: start.Add(300 * day)})
	require.NoError(t, err)
	assert.Equal(t, start.Add(14*day), p.Expires)
}

func TestManyDecidersAtOnceGiveOneDecision(t *testing.T) {
	f := newFixture(t)
	p := f.submit(quarantine("TestTotal"))
	errs := make([]error, 16)
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() {
			state := []route.State{route.Approved, route.Rejected}[i%2]
			_, errs[i] = f.Decide(t.Context(), p, route.Decision{State: state, By: fmt.Sprint("reviewer-", i), Digest: p.Digest})
		})
	}
	wg.Wait()
	var winners []string
	for i, err := range errs {
		if err == nil {
			winners = append(winners, fmt.Sprintf("%s by reviewer-%d", f.state(p), i))
		} else {
			assert.ErrorIs(t, err, route.ErrState)
		}
	}
	require.Len(t, winners, 1)
	assert.Equal(t, []string{"pending by flakewarden", winners[0]}, f.trail(p))
}

func TestADecisionAndItsAuditEntryAreOneWrite(t *testing.T) {
	f := newFixture(t)
	p := f.submit(quarantine("TestTotal"))
	f.store.fail = errors.New("disk full")
	_, err := f.Decide(t.Context(), p, route.Decision{State: route.Approved, By: "reviewer", Digest: p.Digest})
	require.ErrorContains(t, err, "disk full")
	assert.Equal(t, route.Pending, f.state(p))

	f.store.fail, f.store.puts = nil, 0
	f.decide(p, route.Approved)
	assert.Equal(t, 1, f.store.puts)
	assert.Equal(t, []string{"pending by flakewarden", "approved by reviewer"}, f.trail(p))
}

func TestAChangedProposalNeedsANewApproval(t *testing.T) {
	f := newFixture(t)
	old := f.approved(repair())
	assert.Equal(t, route.Approved, f.submit(repair()).State)

	other := repair()
	other.Change.Diff = strings.Replace(other.Change.Diff, "#pay", "#cancel", 1)
	changed := f.submit(other)
	assert.Equal(t, old.ID, changed.ID)
	assert.Equal(t, route.Pending, changed.State)
	_, err := f.Decide(t.Context(), changed, old.Decision)
	assert.ErrorIs(t, err, route.ErrStale)
}

func TestAnApprovalIsNotUsedAgainAfterExpiry(t *testing.T) {
	f := newFixture(t)
	old := f.approved(quarantine("TestTotal"))
	f.now = start.Add(14*day - time.Second)
	assert.Equal(t, old.Expires, f.submit(quarantine("TestTotal")).Expires, "seeing the failure does not extend it")
	assert.Equal(t, 1, f.live())

	f.now = start.Add(14 * day)
	assert.Zero(t, f.live())
	assert.Equal(t, route.Expired, f.state(old))
	expired := []string{"pending by flakewarden", "approved by reviewer", "expired by flakewarden"}
	assert.Equal(t, expired, f.trail(old))

	renewed := f.submit(quarantine("TestTotal"))
	_, err := f.Decide(t.Context(), renewed, old.Decision)
	assert.ErrorIs(t, err, route.ErrStale)
	assert.Equal(t, append(expired, "pending by flakewarden"), f.trail(old))
}

func TestAPendingProposalLapses(t *testing.T) {
	f := newFixture(t)
	p := f.submit(quarantine("TestTotal"))
	f.now = start.Add(30 * day)
	_, err := f.Decide(t.Context(), p, route.Decision{State: route.Approved, By: "reviewer", Digest: p.Digest})
	assert.ErrorIs(t, err, route.ErrState)
	assert.Equal(t, route.Expired, f.state(p))
}

func TestARefusalHoldsUntilNewEvidence(t *testing.T) {
	proven := func(commits string) route.Proposal {
		p := quarantine("TestTotal")
		p.Record.Proofs, p.LastSeen.Run, p.Days = strings.Split(commits, ""), commits, len(commits)
		return p
	}
	for _, state := range []route.State{route.Rejected, route.Withdrawn} {
		f := newFixture(t)
		if state == route.Rejected {
			f.decide(f.submit(proven("abcd")), route.Rejected)
		} else {
			_, err := f.Withdraw(t.Context(), f.approved(proven("abcd")), "reviewer", "")
			require.NoError(t, err)
		}
		f.now = start.Add(365 * day)
		for _, commits := range []string{"abcd", "abcde", "abcdefg", "efg"} {
			assert.Equal(t, state, f.submit(proven(commits)).State, commits)
		}
		assert.Equal(t, route.Pending, f.submit(proven("abcdefgh")).State)
		assert.Zero(t, f.live())
	}
}

func TestReopen(t *testing.T) {
	f := newFixture(t)
	rejected := f.decide(f.submit(repair()), route.Rejected)
	assert.Equal(t, route.Rejected, f.submit(repair()).State)
	p, err := f.Reopen(t.Context(), rejected, "lead", "second thoughts")
	require.NoError(t, err)
	assert.NotEqual(t, rejected.Digest, p.Digest)
	assert.Equal(t, []string{"pending by flakewarden", "rejected by reviewer", "pending by lead"}, f.trail(p))
	_, err = f.Reopen(t.Context(), p, "lead", "")
	assert.ErrorIs(t, err, route.ErrState)
}

func TestProposalsAreFoundByPrefixAcrossProjects(t *testing.T) {
	f := newFixture(t)
	byPrefix := map[string]route.Proposal{}
	for i := 0; ; i++ {
		p := quarantine("TestTotal")
		p.Project = fmt.Sprint("acme/shop-", i)
		p = f.submit(p)
		twin, clash := byPrefix[p.ID[:4]]
		if byPrefix[p.ID[:4]] = p; !clash {
			continue
		}
		_, err := f.Get(t.Context(), p.ID[:4])
		assert.ErrorIs(t, err, route.ErrAmbiguous)
		got, err := f.Get(t.Context(), strings.ToUpper(twin.ID[:9]))
		require.NoError(t, err)
		assert.Equal(t, twin.Project, got.Project)
		break
	}
	_, err := f.Get(t.Context(), "")
	assert.ErrorIs(t, err, route.ErrAmbiguous)
	_, err = f.Get(t.Context(), "zzzz")
	assert.ErrorIs(t, err, evidence.ErrNotFound)

	one, err := f.List(t.Context(), route.Filter{Projects: []string{"acme/shop-1"}})
	require.NoError(t, err)
	assert.Len(t, one, 1, "shop-10 is another project")
}

func TestGetInNeedsTheProjectAndTheWholeID(t *testing.T) {
	f := newFixture(t)
	p := f.submit(quarantine("TestTotal"))
	f.now = f.now.Add(31 * day)
	found, err := f.GetIn(t.Context(), "", p.ID)
	require.NoError(t, err)
	assert.Equal(t, []any{p.Digest, route.Expired}, []any{found.Digest, found.State})
	for project, id := range map[string]string{"bank": p.ID, "": p.ID[:6]} {
		_, err := f.GetIn(t.Context(), project, id)
		assert.ErrorIs(t, err, evidence.ErrNotFound)
	}
}

func TestExtendStartsTheTermAgain(t *testing.T) {
	f := newFixture(t)
	q, _ := f.decide(f.submit(quarantine("TestTotal")), route.Approved).Quarantine()
	f.now = f.now.Add(10 * day)
	for days, want := range map[int]time.Duration{0: 14 * day, 30: 30 * day} {
		p, err := f.Extend(t.Context(), q, days, "reviewer", "")
		require.NoError(t, err)
		assert.Equal(t, f.now.Add(want), p.Expires)
	}
	_, err := f.Extend(t.Context(), q, 31, "reviewer", "")
	assert.ErrorIs(t, err, route.ErrInvalidDecision)
}

func TestQuarantineLimits(t *testing.T) {
	valid := route.Quarantine{
		Test: evidence.Test{Name: "TestTotal"}, Signature: "sig", ApprovedBy: "reviewer", ApprovedAt: start, Expires: start.Add(30 * day),
	}
	assert.True(t, valid.Live(start))
	assert.False(t, valid.Live(valid.Expires))
	assert.False(t, valid.Live(start.Add(-day)), "an approval dated in the future")
	for name, spoil := range map[string]func(*route.Quarantine){
		"no test":      func(q *route.Quarantine) { q.Name = "" },
		"no signature": func(q *route.Quarantine) { q.Signature = "" },
		"no approver":  func(q *route.Quarantine) { q.ApprovedBy = " " },
		"no date":      func(q *route.Quarantine) { q.ApprovedAt = time.Time{} },
		"too long":     func(q *route.Quarantine) { q.Expires = q.Expires.Add(time.Second) },
		"bad rate":     func(q *route.Quarantine) { q.FlakeRate = 5 },
	} {
		q := valid
		spoil(&q)
		assert.False(t, q.Live(start), name)
	}
}
