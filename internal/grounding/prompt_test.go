package grounding_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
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

func TestTheSchemaTakesTheExampleAndNoOtherCitation(t *testing.T) {
	var schema openapi3.Schema
	require.NoError(t, json.Unmarshal([]byte(grounding.SchemaCiting([]evidence.Fact{{ID: "message"}, {ID: "history"}})), &schema))
	check := func(reply string) error {
		var value any
		require.NoError(t, json.Unmarshal([]byte(reply), &value))
		return schema.VisitJSON(value)
	}
	example := grounding.Instructions[strings.LastIndexByte(grounding.Instructions, '\n'):]
	assert.NoError(t, check(example))
	assert.Error(t, check(strings.Replace(example, `"history"`, `"retry"`, 1)))
	assert.Error(t, check(strings.Replace(example, "real_defect", "fine", 1)))
	assert.Error(t, check(`{"citations": [], "reasons": ["a", "a", "a", "a"], "label": "flaky"}`))
	assert.Error(t, check(`{"citations": [], "reasons": [], "label": "flaky"}`))
}
