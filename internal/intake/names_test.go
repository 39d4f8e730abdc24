package intake_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/intake"
)

func TestNamesThatDifferOnlyInAnAddressAreNamesakes(t *testing.T) {
	const first, second = "eq #<Cart:0x00007fe6a65f9eb8>", "eq #<Cart:0x00007fdf442d1dd0>"
	for other, namesakes := range map[string]bool{first: false, second: true} {
		run, err := intake.Prepare(evidence.Run{Results: []evidence.Result{
			{Test: evidence.Test{Name: first}, Outcome: evidence.Fail}, {Test: evidence.Test{Name: other}, Outcome: evidence.Pass},
		}}, intake.Options{Now: time.Now})
		require.NoError(t, err)
		for _, r := range run.Results {
			assert.Equal(t, "eq #<Cart:<id>>", r.Name)
			assert.Equal(t, namesakes, r.Namesake)
		}
	}
}

func TestASecretThatOnlyTheTraceNamesLeavesTheMessageToo(t *testing.T) {
	const secret = "Zq8xT3vLm92KdPw7"
	run, err := intake.Prepare(evidence.Run{Results: []evidence.Result{{
		Outcome: evidence.Fail, Message: "assert '" + secret + "' == 'other'", Stack: "password = '" + secret + "'",
	}}}, intake.Options{Now: time.Now})
	require.NoError(t, err)
	assert.NotContains(t, run.Results[0].Message, secret)
}
