package cause_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/internal/cause"
)

func TestGroupFollowsTiesThroughOthersAndKeepsTheOrder(t *testing.T) {
	letters := func(word string) (ties []any) {
		for _, letter := range word {
			ties = append(ties, letter)
		}
		return ties
	}
	assert.Equal(t, [][]string{{"ab", "cd", "bc"}, {""}, {"x", "xy"}, {""}},
		cause.Group([]string{"ab", "", "x", "cd", "", "xy", "bc"}, letters))
}
