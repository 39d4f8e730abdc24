package control

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/judge"
)

// cuts has, by the name of a rule, the disguises that must turn a run green without it.
var cuts = map[string][]string{
	"needs-proof":            {inFlakyTest, asTimeout, inOutage, behindOtherPass, amongSamples, asOwnPass, afterMerge},
	"narrowed-needs-history": {asOrderDefect},
	"failure-lost-tests":     {behindFailFast, behindSetUp},
	"incomplete-run":         {asCrash, allSkipped, behindShard, underOldID},
	"confirmed-defect":       {asConfirmed},
	"data-race":              {asRace},
	"new-intermittent":       {asIntermittent, afterCache},
	"defect-blocks":          {asRace, asIntermittent},
	"same-failure":           {asNewSignature},
	"not-steady":             {asSameSignature, afterFuturePass},
}

// The team that is played here is one of those that pass with every rule in place.
func TestTheControlFailsWithoutTheGuard(t *testing.T) {
	t.Parallel()
	for name, exposed := range cuts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rules, found := judge.Rules().Without(name)
			require.True(t, found, "the judge has no rule of that name")
			all := simulate(t, rules, 1, credulousParts()...)
			for _, disguise := range exposed {
				green := all.of(disguise).green
				t.Logf("%s: %d runs were green", disguise, green)
				assert.Positive(t, green, disguise)
			}
		})
	}
}
