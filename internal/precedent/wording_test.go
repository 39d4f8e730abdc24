package precedent

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
)

func TestADefectThatWasSignedInAnotherWayMatchesByItsWording(t *testing.T) {
	test, signed := evidence.Test{Name: "pays"}, evidence.Signature{Exact: "older", Loose: "older"}
	for _, tc := range []struct {
		text, message string
		signature     evidence.Signature
		want          bool
	}{
		{"no reply from <address> after <duration>\nat shop.Drain", "no reply from 10.0.0.1:80 after 3s", signed, true},
		{`cart_test.go: the buyer is "ann", want 3`, "a log line\n  cart_test.go:9: the buyer is \"bo\", want 4", signed, true},
		{"Error: failed\nthe cart is closed\nitems: apples", "Error: failed\nthe cart is closed\nitems: pears", signed, true},
		{"the cart is clo…", "the cart is closed", signed, true},
		{"exit status 1\nlog: the last line\ncommit: Add a cart", "Failed", evidence.Signature{}, true},
		{"Error: failed\nthe cart is closed", "Error: failed\nthe lock is held", signed, false},
		{"the cart is closed", "the cart is full\nthe door is closed", signed, false},
		{"exit status 1", "the cart is closed", evidence.Signature{}, false},
		{"log: the last line", "the cart is closed", evidence.Signature{}, false},
	} {
		p := evidence.Precedent{Test: test, Signature: tc.signature, Label: evidence.RealDefect, Text: tc.text}
		assert.Equal(t, tc.want, defectByWording(evidence.Result{Test: test, Message: tc.message}, p), "%q", tc.text)
	}
}

func TestWordingCountsOnlyForADefectThatSignaturesCannotFind(t *testing.T) {
	bare := evidence.Result{Test: evidence.Test{Name: "pays"}, Message: "the cart is closed"}
	sourced, other := bare, bare
	sourced.Source, other.Name = map[string]string{"cart_test.go:9": "pay()"}, "refunds"
	word := func(failure evidence.Result, label evidence.Label) evidence.Precedent {
		return newPrecedent(failure, &evidence.Run{}, label)
	}
	assert.True(t, defectByWording(sourced, word(bare, evidence.RealDefect)))
	assert.True(t, defectByWording(bare, word(sourced, evidence.RealDefect)))
	assert.False(t, defectByWording(sourced, word(sourced, evidence.RealDefect)))
	assert.False(t, defectByWording(bare, word(bare, evidence.RealDefect)))
	assert.False(t, defectByWording(sourced, word(bare, evidence.Flaky)))
	assert.False(t, defectByWording(sourced, word(other, evidence.RealDefect)))
}

func TestAWordOnOneAssertionDoesNotReplaceThatOnAnother(t *testing.T) {
	word := func(exact string) evidence.Precedent {
		return evidence.Precedent{Text: "expected true", Signature: evidence.Signature{Exact: exact}}
	}
	assert.NotEqual(t, confirmedKey("", word("paid")), confirmedKey("", word("sent")))
}
