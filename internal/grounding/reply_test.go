package grounding_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/grounding"
)

func TestAnotherTestsPrecedentClearsNothingUnlessAPersonConfirmedIt(t *testing.T) {
	own, other := evidence.Test{Name: "TestTotal"}, evidence.Test{Name: "TestTax"}
	for name, tc := range map[string]struct {
		precedent evidence.Precedent
		clears    bool
	}{
		"its own":   {evidence.Precedent{Test: own}, true},
		"another's": {evidence.Precedent{Test: other}, false},
		"confirmed": {evidence.Precedent{Test: other, By: "reviewer"}, true},
	} {
		tc.precedent.Label = evidence.Flaky
		c := &evidence.Case{Test: own, Precedents: []evidence.Precedent{tc.precedent}, Facts: []evidence.Fact{{ID: "precedent-1", Text: "It flaked."}}}
		_, err := grounding.ParseReply(`{"label": "flaky", "reasons": ["It is alike."], "citations": ["precedent-1"]}`, c)
		assert.Equal(t, tc.clears, err == nil, name)
	}
}
