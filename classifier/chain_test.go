package classifier

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
)

func TestAChainStopsAtTheFirstLabel(t *testing.T) {
	says := func(label evidence.Label, err error) Func {
		return func(context.Context, *evidence.Case) (evidence.Judgement, error) {
			return evidence.Judgement{Label: label}, err
		}
	}
	abstains, flaky, broken := says("", nil), says(evidence.Flaky, nil), errors.New("broken")
	open := &evidence.Case{Run: &evidence.Run{}, Attempts: []evidence.Result{{Outcome: evidence.Fail, Message: "got 3"}}}
	testified := *open
	testified.Testimony = &evidence.Testimony{Line: "no space left on device"}

	for name, tc := range map[string]struct {
		chain Chain
		c     *evidence.Case
		want  evidence.Label
		err   error
	}{
		"empty":                    {nil, open, "", nil},
		"all abstain":              {Chain{abstains, abstains}, open, "", nil},
		"the second answers":       {Chain{abstains, flaky}, open, evidence.Flaky, nil},
		"a defect stands":          {Chain{says(evidence.RealDefect, nil), flaky}, open, evidence.RealDefect, nil},
		"an error ends it":         {Chain{says("", broken), flaky}, open, "", broken},
		"an offline rule stands":   {Chain{Offline{}, flaky}, &testified, evidence.Environment, nil},
		"offline doubt passes on":  {Chain{Offline{}, flaky}, open, evidence.Flaky, nil},
		"and stands at the last":   {Chain{Offline{}, abstains}, open, evidence.RealDefect, nil},
		"also from an inner chain": {Chain{Chain{abstains, Offline{}}, flaky}, open, evidence.Flaky, nil},
	} {
		j, err := tc.chain.Classify(t.Context(), tc.c)
		assert.Equal(t, tc.want, j.Label, name)
		assert.Equal(t, tc.err, err, name)
	}
}
