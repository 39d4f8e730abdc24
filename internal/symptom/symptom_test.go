package symptom

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
)

func TestOnlyASourceErrorIsUnbuilt(t *testing.T) {
	for message, want := range map[string]bool{
		"# shop\ncart/add.go:9:2: undefined: price":                                  true,
		"src/cart.ts:3:1 - error TS2304: Cannot find name 'price'.":                  true,
		"test_cart.py:1: in <module>\nE   SyntaxError: invalid syntax":               true,
		`add.go:4:2: example.com/a@v1.0.0: Get "https://example.com/a.zip": EOF`:     false,
		"main_test.go:12: the database did not start":                                false,
		"SyntaxError: Unexpected end of JSON input\n    at JSON.parse (<anonymous>)": false,
	} {
		assert.Equal(t, want, Unbuilt(evidence.Result{Message: message}), message)
		assert.False(t, Unbuilt(evidence.Result{Test: evidence.Test{Name: "TestVet"}, Message: message}), message)
	}
}
