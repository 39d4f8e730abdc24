package upkeep_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/upkeep"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/sqlstore"
)

// reusedID returns two stores that have the run "1", each for a commit and a failure of its own.
func reusedID(t *testing.T) (a, b *site) {
	a, b = inFile(t, nil), inFile(t, nil)
	a.triage(a.run(1, "main", "TestTotal", flake, ""))
	other := b.run(2, "topic", "TestOwner", defect)
	other.ID, other.Commit = "1", "bbb"
	b.triage(other)
	b.confirm(1, "TestOwner", evidence.RealDefect)
	return a, b
}

func TestOneIDWithAnotherCommitIsKeptApart(t *testing.T) {
	for _, project := range []string{"", "acme/shop"} {
		a, b := reusedID(t)
		into := inFile(t, nil)
		into.project = project
		assert.Equal(t, 2, into.merge(a, b).Runs)
		assert.Zero(t, into.merge(b, a))
		for id, test := range map[string]string{"1": "TestTotal", "1@bbb": "TestOwner"} {
			verdicts, err := into.Assessment(t.Context(), project, id)
			require.NoError(t, err)
			assert.Equal(t, id, verdicts.Run)
			require.Len(t, verdicts.Verdicts, 1)
			assert.Equal(t, test, verdicts.Verdicts[0].Name)
		}
		words, err := record.List[evidence.Precedent](t.Context(), into.Store(), record.Key(record.Confirmed))
		require.NoError(t, err)
		assert.Equal(t, "1@bbb", words[0].Run)
	}
}

func TestRunsThatWereKeptApartAreNotDoubled(t *testing.T) {
	a, b := reusedID(t)
	a.merge(b)
	assert.Equal(t, 1, b.merge(a).Runs)
	assert.Zero(t, a.merge(b))
	assert.Zero(t, b.merge(a))
	for _, run := range a.runs() {
		require.NoError(t, upkeep.Import(t.Context(), b.Engine, run))
	}
	assert.Len(t, a.runs(), 2)
	assert.Len(t, b.runs(), 2)
}

func TestMergingClaimsNoOrderThatTheSourceLacks(t *testing.T) {
	from, into := inFile(t, nil), inFile(t, nil)
	require.NoError(t, from.Record(sqlstore.WithoutOrder(t.Context()), from.run(1, "main", "TestTotal", "")))
	from.triage(from.run(2, "main", "TestTotal", ""))
	into.merge(from)
	runs := into.runs()
	assert.Equal(t, []bool{false, true}, []bool{runs[0].Ordered, runs[1].Ordered})
}
