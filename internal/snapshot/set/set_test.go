package set

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLikeness(t *testing.T) {
	large, small := New([]int{6, 1, 5, 2, 1, 4, 3}), New([]int{9, 5, 2, 3})
	assert.Equal(t, 3, large.Common(small))
	assert.InDelta(t, 0.5, large.ShareIn(small), 1e-9)
	assert.InDelta(t, 0.75, large.Overlap(small), 1e-9)
	assert.InDelta(t, 0.6, large.Dice(small), 1e-9)

	var empty Of[int]
	assert.Zero(t, empty.ShareIn(large))
	assert.Zero(t, empty.Dice(empty))
}

func TestInputsAreLeftAlone(t *testing.T) {
	words := []string{"pay", "now", "pay"}
	s := New(words)
	assert.Equal(t, Of[string]{"pay"}, s.Without(New([]string{"now"}).Has))
	assert.Equal(t, Of[string]{"now", "pay"}, s)
	assert.Equal(t, []string{"pay", "now", "pay"}, words)
}
