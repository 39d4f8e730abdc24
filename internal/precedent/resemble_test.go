package precedent

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
)

func TestWhoseWordIsTheLatest(t *testing.T) {
	this, other := evidence.Test{Name: "this"}, evidence.Test{Name: "other"}
	failure := evidence.Result{Test: this, Signature: evidence.Signature{Exact: "got 3", Loose: "got _"}}
	word := func(test evidence.Test, exact string, day int) evidence.Precedent {
		signature := evidence.Signature{Exact: exact, Loose: "got _"}
		return evidence.Precedent{Test: test, Signature: signature, By: "reviewer", Time: time.Unix(0, 0).AddDate(0, 0, day)}
	}
	proof := word(this, "got 3", 9)
	proof.By = ""
	type all = []evidence.Precedent
	for name, tc := range map[string]struct {
		precedents all
		want       int
	}{
		"the later of two":             {all{word(this, "got 3", 1), word(this, "got 4", 2)}, 1},
		"this test's, though older":    {all{word(other, "got 3", 2), word(this, "got 4", 1)}, 1},
		"another test's to the letter": {all{word(other, "got 3", 1)}, 0},
		"not another's other values":   {all{word(other, "got 4", 1)}, -1},
		"a proof is nobody's word":     {all{proof}, -1},
	} {
		assert.Equal(t, tc.want, LatestWord(failure, tc.precedents), name)
	}
}
