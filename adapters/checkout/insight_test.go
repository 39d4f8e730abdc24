package checkout_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/checkout"
)

func TestATriageLeavesNothingForTopToSumUpUnlessVeryManyFailed(t *testing.T) {
	s := newSite(t, t.TempDir(), nil)
	topWrites := func(builds int) bool {
		before, err := os.ReadFile(s.path(checkout.DefaultDB))
		require.NoError(t, err)
		ranking, err := s.load().Top(t.Context(), 0)
		require.NoError(t, err)
		assert.Equal(t, builds, ranking.Tally.Builds)
		after, err := os.ReadFile(s.path(checkout.DefaultDB))
		require.NoError(t, err)
		return string(before) != string(after)
	}
	s.triage(retried)
	assert.False(t, topWrites(1))

	outage := `<testsuite name="cart">`
	for i := range 101 {
		outage += `<testcase classname="cart" name="` + strings.Repeat("T", i+1) + `"><failure/></testcase>`
	}
	s.triage(outage + `</testsuite>`)
	assert.True(t, topWrites(2))
	assert.False(t, topWrites(2))
}
