package route_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

func failure() *evidence.Case {
	test := evidence.Test{Suite: "cart", Name: "TestTotal"}
	attempt := evidence.Result{Test: test, Outcome: evidence.Fail, Signature: evidence.Signature{Exact: "sig"}}
	return &evidence.Case{Test: test, Run: &evidence.Run{}, Attempts: []evidence.Result{attempt, attempt}}
}

func TestPolicy(t *testing.T) {
	for name, tc := range map[string]struct {
		change      func(*evidence.Case, *evidence.Verdict)
		quarantines int
	}{
		"flaky":           {func(*evidence.Case, *evidence.Verdict) {}, 1},
		"in two ways":     {func(c *evidence.Case, _ *evidence.Verdict) { c.Attempts[1].Signature.Exact = "other" }, 2},
		"real defect":     {func(_ *evidence.Case, v *evidence.Verdict) { v.Label = evidence.RealDefect }, 0},
		"environment":     {func(_ *evidence.Case, v *evidence.Verdict) { v.Label = evidence.Environment }, 0},
		"quarantined":     {func(_ *evidence.Case, v *evidence.Verdict) { v.Quarantine, v.Blocking = "id", false }, 0},
		"generic message": {func(c *evidence.Case, _ *evidence.Verdict) { c.Attempts = []evidence.Result{{Outcome: evidence.Fail}} }, 0},
		"suite's own":     {func(c *evidence.Case, _ *evidence.Verdict) { c.Test.Name = "" }, 0},
		"untrusted":       {func(c *evidence.Case, _ *evidence.Verdict) { c.Run.Untrusted = true }, 0},
	} {
		c, v := failure(), evidence.Verdict{Label: evidence.Flaky, Blocking: true}
		tc.change(c, &v)
		plan, err := route.Policy{}.Route(t.Context(), c, v)
		require.NoError(t, err)
		assert.Len(t, plan.Proposals, tc.quarantines, name)
	}
}

type drafter struct{ err error }

func (d drafter) Draft(context.Context, *evidence.Case, evidence.Verdict) ([]route.Proposal, error) {
	return []route.Proposal{repair()}, d.err
}

func TestADrafterThatFailsIsPassedOver(t *testing.T) {
	policy := route.Policy{
		Drafters: []route.Drafter{drafter{errors.New("no source")}, drafter{}},
		Owner:    func(context.Context, *evidence.Case) string { return "a@example.com" },
	}
	plan, err := policy.Route(t.Context(), failure(), evidence.Verdict{Label: evidence.RealDefect, Blocking: true})
	require.NoError(t, err)
	want := repair()
	want.Owner = "a@example.com"
	assert.Equal(t, route.Plan{Proposals: []route.Proposal{want}}, plan)
}
