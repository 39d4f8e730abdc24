package grounding_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/grounding"
)

func TestAModelThatCopiesTheExampleClearsNothing(t *testing.T) {
	example := grounding.Instructions[strings.LastIndexByte(grounding.Instructions, '\n'):]
	j, err := grounding.ParseReply(example, &evidence.Case{Facts: []evidence.Fact{{ID: "message"}, {ID: grounding.HistoryID}}})
	require.NoError(t, err)
	assert.Equal(t, evidence.RealDefect, j.Label)
}
