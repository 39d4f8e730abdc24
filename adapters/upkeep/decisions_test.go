package upkeep_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/memstore"
	"github.com/flakewarden/flakewarden/route"
)

// A step is something that is done in one store about the quarantine p.
type step func(s *site, p route.Proposal)

func approve(s *site, p route.Proposal) { s.decide(s.proposal(p.ID), route.Approved) }
func reject(s *site, p route.Proposal)  { s.decide(s.proposal(p.ID), route.Rejected) }

func withdraw(s *site, p route.Proposal) {
	_, err := s.Queue().Withdraw(s.t.Context(), p, "reviewer", "a real bug")
	require.NoError(s.t, err)
}

func reopen(s *site, p route.Proposal) {
	_, err := s.Queue().Reopen(s.t.Context(), p, "reviewer", "")
	require.NoError(s.t, err)
}

func trip(s *site, p route.Proposal) {
	q, _ := s.proposal(p.ID).Quarantine()
	require.NoError(s.t, s.Queue().Trip(s.t.Context(), q, "it failed three times in a row"))
}

func propose(s *site, p route.Proposal) { s.submit(p) }

func proposeOnNewEvidence(s *site, p route.Proposal) {
	p.Record.Proofs = []string{"x", "y", "z"}
	s.submit(p)
}

func release(s *site, p route.Proposal) {
	s.decide(s.submit(releaseOf(s.proposal(p.ID))), route.Approved)
}

func releaseOf(p route.Proposal) route.Proposal {
	return route.Proposal{Kind: route.KindRelease, Test: p.Test, Signature: p.Signature, Releases: p.Digest}
}

func confirmDefect(s *site, _ route.Proposal) { s.confirm(29, "TestTotal", evidence.RealDefect) }

func (s *site) submit(p route.Proposal) route.Proposal {
	queued, err := s.Queue().Submit(s.t.Context(), p)
	require.NoError(s.t, err)
	return queued[0]
}

// copy returns a site in memory with all that s has.
func (s *site) copy() *site {
	other := newSite(s.t, memstore.New())
	other.now = s.now
	other.merge(s)
	return other
}

func (s *site) live() []route.Proposal {
	live, err := s.Queue().Quarantined(s.t.Context(), nil)
	require.NoError(s.t, err)
	return live
}

// meet merges copies of the two in each direction, checks that they agree and that
// merging again changes nothing, and returns one.
func meet(t *testing.T, a, b *site) *site {
	ab, ba := a.copy(), b.copy()
	ab.merge(b)
	ba.merge(a)
	assert.Equal(t, ab.records(), ba.records())
	assert.Zero(t, ab.merge(a, b, ba))
	assert.Zero(t, ba.merge(b, a, ab))
	return ab
}

func TestTheLatestDecisionOnAQuarantineStands(t *testing.T) {
	type steps map[int]step // by hour
	const quietHours = 24 * route.DefaultQuietDays
	again := steps{40: approve, 41: withdraw, 42: reopen, 43: approve}
	for name, c := range map[string]struct {
		a, b steps
		want route.State
	}{
		"withdrawn after a higher revision's approval": {again, steps{40: approve, 44: withdraw}, route.Withdrawn},
		"rejected after it":                            {again, steps{44: reject}, route.Rejected},
		"tripped after it":                             {again, steps{40: approve, 44: trip}, route.Tripped},
		"released after it":                            {again, steps{40: approve, 44: release}, route.Released},
		"confirmed as a defect after it":               {again, steps{44: confirmDefect}, route.Withdrawn},
		"withdrawn before it":                          {again, steps{40: approve, 41: withdraw}, route.Approved},
		"approved twice":                               {again, steps{44: approve}, route.Approved},
		"approved after a rejection":                   {steps{40: reject}, steps{41: approve}, route.Approved},
		"approved after a higher revision's rejection": {steps{40: reject, 41: reopen, 42: reject}, steps{43: approve}, route.Approved},
		"approved and rejected at one instant":         {steps{40: approve}, steps{40: reject}, route.Rejected},
		"reopened after an approval":                   {steps{40: reject, 42: reopen}, steps{41: approve}, route.Pending},
		"proposed again on new evidence":               {steps{40: reject}, steps{40: reject, 41: proposeOnNewEvidence}, route.Pending},
		"proposed again without knowing of a refusal":  {steps{42: reject}, steps{40: approve, 41: trip, 43: propose}, route.Rejected},
		"proposed again after its expiry":              {steps{40: approve}, steps{40: approve, 41 + quietHours: propose}, route.Pending},
	} {
		t.Run(name, func(t *testing.T) {
			a := newSite(t, memstore.New())
			p := a.flakes(10)
			b := a.copy()
			for h := range 42 + quietHours {
				for s, next := range map[*site]step{a: c.a[h], b: c.b[h]} {
					if next != nil {
						a.now, b.now = hour(h), hour(h)
						next(s, p)
					}
				}
			}
			merged := meet(t, a, b)
			assert.Equal(t, c.want, merged.proposal(p.ID).State)
			if c.want == route.Approved {
				assert.Len(t, merged.live(), 1)
			} else {
				assert.Empty(t, merged.live())
			}
		})
	}
}

// twoSites returns two copies of a store in which a quarantine was approved.
func twoSites(t *testing.T) (a, b *site, p route.Proposal) {
	a = newSite(t, memstore.New())
	p = a.decide(a.flakes(10), route.Approved)
	return a, a.copy(), p
}

func TestARevisionThatWasSetAsideIsNotUsedAgain(t *testing.T) {
	a, b, p := twoSites(t)
	b.now, a.now = hour(40), hour(41)
	withdraw(b, p)
	reopen(b, p)
	answer := b.decide(b.proposal(p.ID), route.Approved).Decision
	withdraw(a, p)
	a.merge(b)
	reopen(a, p)
	_, err := a.Queue().Decide(t.Context(), p, answer)
	assert.ErrorIs(t, err, route.ErrStale)
}

func TestAnOldAnswerInANewStoreKeepsItsTime(t *testing.T) {
	a, _, p := twoSites(t)
	a.now = hour(40)
	withdraw(a, p)
	anew := newSite(t, memstore.New())
	_, err := anew.Queue().Decide(t.Context(), anew.submit(p), p.Decision)
	require.NoError(t, err)
	a.now = anew.now
	assert.Empty(t, meet(t, a, anew).live())
}

func TestASlowClockStillEndsAQuarantine(t *testing.T) {
	a, b, p := twoSites(t)
	a.now = a.now.Add(-time.Minute)
	withdraw(a, p)
	filed, _ := p.Quarantine()
	approved, inFile, err := meet(t, a, b).Queue().InForce(t.Context(), nil, []route.Quarantine{filed})
	require.NoError(t, err)
	assert.Empty(t, append(approved, inFile...))
}

func TestALapsedReleaseStaysLapsed(t *testing.T) {
	a, b, p := twoSites(t)
	id := a.submit(releaseOf(p)).ID
	b.merge(a)
	q, _ := p.Quarantine()
	require.NoError(t, a.Queue().Recur(t.Context(), q))
	assert.Equal(t, route.Expired, meet(t, a, b).proposal(id).State)
}

func TestTheLatestWordOnAFailureStands(t *testing.T) {
	a, b, _ := twoSites(t)
	a.now, b.now = hour(41), hour(40)
	b.confirm(29, "TestTotal", evidence.Environment)
	b.confirm(29, "TestTotal", evidence.Flaky)
	a.confirm(29, "TestTotal", evidence.RealDefect)
	assert.Equal(t, a.records("confirmed"), meet(t, a, b).records("confirmed"))
	b.now = a.now
	b.confirm(29, "TestTotal", evidence.Flaky)
	assert.Equal(t, a.records("confirmed"), meet(t, a, b).records("confirmed"), "at one instant, the defect")
}

func TestAnUndoneRenameStaysUndone(t *testing.T) {
	a, b, p := twoSites(t)
	to := evidence.Test{Suite: "cart", Name: "TestSum"}
	renames := func() history.Renames {
		list, err := history.LoadRenames(t.Context(), meet(t, a, b).Store(), "")
		require.NoError(t, err)
		return list
	}
	require.NoError(t, a.Rename(t.Context(), "", p.Test, to))
	b.merge(a)
	require.NoError(t, a.UndoRename(t.Context(), "", p.Test, to))
	assert.ErrorIs(t, a.UndoRename(t.Context(), "", p.Test, to), evidence.ErrNotFound)
	assert.Empty(t, renames())

	b.merge(a)
	require.NoError(t, b.Rename(t.Context(), "", p.Test, to))
	assert.Len(t, renames(), 1, "it was made again")
}
