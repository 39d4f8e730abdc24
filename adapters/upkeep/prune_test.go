package upkeep_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/upkeep"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/memstore"
	"github.com/flakewarden/flakewarden/internal/testutil/pgtest"
	"github.com/flakewarden/flakewarden/route"
)

func (s *site) prune(before int, options upkeep.PruneOptions) upkeep.Pruned {
	pruned, err := upkeep.Prune(s.t.Context(), s.Engine, hour(before), options)
	require.NoError(s.t, err)
	return pruned
}

func TestPruningKeepsDecisionsAndWhatQuarantinesRestOn(t *testing.T) {
	for name, empty := range map[string]func(*testing.T) *site{
		"sqlite":   func(t *testing.T) *site { return inFile(t, nil) },
		"postgres": func(t *testing.T) *site { return inPostgres(t, pgtest.Address(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			s := empty(t)
			s.merge(busy(t))
			all := s.records()
			want := upkeep.Pruned{Runs: 2, Records: 3, KeptRuns: 20}
			assert.Equal(t, want, s.prune(40, upkeep.PruneOptions{DryRun: true}))
			assert.Zero(t, s.prune(40, upkeep.PruneOptions{Projects: []string{"other"}}))
			assert.Equal(t, all, s.records())
			assert.Len(t, s.runs(), 22)

			assert.Equal(t, want, s.prune(40, upkeep.PruneOptions{}))
			assert.Len(t, s.runs(), 20)
			_, err := s.Assessment(t.Context(), "", "0")
			assert.ErrorIs(t, err, evidence.ErrNotFound)
			assert.Equal(t, flakewarden.Green, s.triage(s.run(40, "topic", "TestTotal", flake)).Status)

			s.now = s.now.AddDate(0, 4, 0) // The quarantine is over.
			assert.Equal(t, 20, s.prune(40, upkeep.PruneOptions{}).Runs)
			assert.Len(t, s.runs(), 1)
			assert.Len(t, s.records("assessment"), 1)
			assert.Empty(t, s.records("proved"))
			left := s.records()
			for _, prefix := range []string{"confirmed/", "proposal/", "audit/", "someone"} {
				for key, value := range all {
					if strings.HasPrefix(key, prefix) {
						assert.Equal(t, value, left[key], key)
					}
				}
			}
		})
	}
}

func TestPruningNeedsAPrunerAndATime(t *testing.T) {
	_, err := upkeep.Prune(t.Context(), newSite(t, memstore.New()).Engine, hour(0), upkeep.PruneOptions{})
	assert.ErrorContains(t, err, "upkeep.Pruner")
	_, err = upkeep.Prune(t.Context(), inFile(t, nil).Engine, time.Time{}, upkeep.PruneOptions{})
	assert.ErrorContains(t, err, "needs the time")
}

func TestPruningKeepsWhatAQuarantineInTheFileRestsOn(t *testing.T) {
	s := inFile(t, nil)
	for h := range 10 {
		s.triage(s.run(h, "main", "TestTotal", ""))
	}
	entry := route.Quarantine{
		Test: evidence.Test{Suite: "cart", Name: "TestTotal"}, Signature: "sig", LastSeen: route.Sighting{Time: hour(4)},
		ApprovedBy: "reviewer", ApprovedAt: hour(6), Expires: hour(100),
	}
	assert.Equal(t, upkeep.Pruned{Runs: 4, KeptRuns: 6}, s.prune(40, upkeep.PruneOptions{Filed: []route.Quarantine{entry}}))
}
