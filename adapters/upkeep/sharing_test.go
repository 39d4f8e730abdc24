package upkeep_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/pgtest"
	"github.com/flakewarden/flakewarden/route"
)

// witness is a classifier that notes the precedents it is shown.
type witness struct{ seen *[]evidence.Precedent }

func (w witness) Classify(_ context.Context, c *evidence.Case) (evidence.Judgement, error) {
	*w.seen = c.Precedents
	return evidence.Judgement{Label: evidence.RealDefect, Reasons: []string{"In doubt."}}, nil
}

type abstainer struct{}

func (abstainer) Score(*evidence.Case) evidence.Score { return evidence.Score{} }

func TestRunnersSeeEachOthersPrecedents(t *testing.T) {
	address := pgtest.Address(t)
	var seen []evidence.Precedent
	one, other := inPostgres(t, address), inPostgres(t, address, flakewarden.WithScorer(abstainer{}), flakewarden.WithClassifier(witness{&seen}))
	other.triage(other.run(1, "a", "TestTax", flake))
	assert.Empty(t, seen)

	one.triage(one.run(2, "main", "TestTotal", flake, ""))
	other.triage(other.run(3, "b", "TestTax", flake))
	require.Len(t, seen, 1, "the index that was loaded before takes the new proof")
	assert.Equal(t, "2", seen[0].Run)

	one.confirm(1, "TestTax", evidence.Environment)
	other.triage(other.run(4, "c", "TestTax", flake))
	assert.Equal(t, "reviewer", seen[0].By)

	other.project = "another"
	other.triage(other.run(5, "d", "TestTax", flake))
	assert.Empty(t, seen)
}

func TestReviewersDecidingAtOnceGiveOneDecision(t *testing.T) {
	address := pgtest.Address(t)
	first := inPostgres(t, address)
	p := first.flakes(10)
	states := []route.State{route.Approved, route.Rejected, route.Approved, route.Rejected}
	errs, start := make([]error, len(states)), make(chan struct{})
	var wg sync.WaitGroup
	for i, state := range states {
		queue := inPostgres(t, address).Queue()
		wg.Go(func() {
			<-start
			_, errs[i] = queue.Decide(t.Context(), p, route.Decision{State: state, By: fmt.Sprint("reviewer ", i), Digest: p.Digest})
		})
	}
	close(start)
	wg.Wait()

	winner := slices.Index(errs, nil)
	require.GreaterOrEqual(t, winner, 0, "%v", errs)
	for _, err := range slices.Delete(errs, winner, winner+1) {
		assert.ErrorIs(t, err, route.ErrState)
	}
	assert.Equal(t, states[winner], first.proposal(p.ID).State)
	trail, err := first.Queue().Trail(t.Context(), p)
	require.NoError(t, err)
	require.Len(t, trail, 2)
	assert.Equal(t, fmt.Sprint("reviewer ", winner), trail[1].By)
}
