package prompt_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/fact"
	"github.com/flakewarden/flakewarden/internal/prompt"
)

func TestAModelThatCopiesTheExampleClearsNothing(t *testing.T) {
	example := prompt.Instructions[strings.LastIndexByte(prompt.Instructions, '\n'):]
	j, err := prompt.Parse(example, &evidence.Case{Facts: []evidence.Fact{{ID: fact.Message}, {ID: fact.History}}})
	require.NoError(t, err)
	assert.Equal(t, evidence.RealDefect, j.Label)
}
