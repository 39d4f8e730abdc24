package route_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/memstore"
	"github.com/flakewarden/flakewarden/route"
)

func TestAnApprovalOlderThanItsProposalGetsNoFreshDays(t *testing.T) {
	now := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	for daysAgo, left := range map[int]time.Duration{10: 4 * 24 * time.Hour, 40: time.Second} {
		queue := route.NewQueue(memstore.New(), route.Options{Now: func() time.Time { return now }})
		proposals, err := queue.Submit(t.Context(), route.Proposal{
			Kind: route.KindQuarantine, Test: evidence.Test{Suite: "cart", Name: "TestTotal"}, Signature: "0123456789abcdef", Days: 14, Evidence: []string{"It flaked."},
		})
		require.NoError(t, err)
		p, err := queue.Decide(t.Context(), proposals[0], route.Decision{State: route.Approved, By: "reviewer", At: now.AddDate(0, 0, -daysAgo), Digest: proposals[0].Digest})
		require.NoError(t, err)
		assert.Equal(t, now.Add(left), p.Expires)
	}
}
