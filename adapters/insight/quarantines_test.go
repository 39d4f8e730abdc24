package insight_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/route"
)

func TestQuarantinesJoinTheStoreAndTheFile(t *testing.T) {
	ctx, e := t.Context(), recorded(t)
	_, err := e.Triage(ctx, run(fail("cart", "TestPay"), pass("cart", "TestPay")))
	require.NoError(t, err)
	pending, err := e.Queue().List(ctx, route.Filter{})
	require.NoError(t, err)
	require.Len(t, pending, 1)
	decision := route.Decision{State: route.Approved, By: "a@example.com", Digest: pending[0].Digest}
	approved, err := e.Queue().Decide(ctx, pending[0], decision)
	require.NoError(t, err)
	stored, _ := approved.Quarantine()

	longer, other, expired := stored, stored, stored
	longer.Expires = stored.Expires.Add(time.Hour)
	other.Name, other.Expires = "TestTax", stored.Expires.Add(-time.Hour)
	expired.Name, expired.ApprovedAt, expired.Expires = "TestOld", start, start.Add(time.Hour)
	inForce := func(filed ...route.Quarantine) []insight.Quarantine {
		all, err := insight.Quarantines(ctx, e.Queue(), nil, filed)
		require.NoError(t, err)
		return all
	}
	onlyFiled := insight.Quarantine{ID: other.ID(), Quarantine: other, Source: "file"}
	assert.Equal(t, []insight.Quarantine{{ID: approved.ID, Quarantine: stored, Source: "store"}}, inForce())
	assert.Equal(t, []insight.Quarantine{onlyFiled, {ID: approved.ID, Quarantine: longer, Source: "both"}},
		inForce(longer, other, expired))

	_, err = e.Queue().Withdraw(ctx, approved, "a@example.com", "It is fixed.")
	require.NoError(t, err)
	assert.Equal(t, []insight.Quarantine{onlyFiled}, inForce(longer, other), "the file's copy ends with the store's")
}
