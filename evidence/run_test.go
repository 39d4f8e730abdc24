package evidence_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
)

func TestParentsGoBySlashes(t *testing.T) {
	for name, want := range map[string][]string{
		"TestPay/card/visa": {"TestPay/card", "TestPay"},
		"TestPay":           nil,
		"/health":           nil,
	} {
		var got []string
		test := evidence.Test{Suite: "shop", Name: name, Variant: "arm"}
		for parent, ok := test.Parent(); ok; parent, ok = parent.Parent() {
			assert.Equal(t, evidence.Test{Suite: "shop", Name: parent.Name, Variant: "arm"}, parent)
			got = append(got, parent.Name)
		}
		assert.Equal(t, want, got, name)
	}
}
