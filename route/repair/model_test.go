package repair

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/grounding"
)

func TestTheModelIsGivenASchemaThatFitsARepair(t *testing.T) {
	const said = `{"summary": "Fill first.", "edits": [{"find": "go fill()", "replace": "fill()"}]}`
	var schema openapi3.Schema
	model := func(ctx context.Context, _ string) (string, error) {
		return said, json.Unmarshal(grounding.WantedSchema(ctx), &schema)
	}
	options := Options{Root: checkout(t, map[string]string{"cart_test.go": goTest}), Model: model}
	require.Len(t, draft(t, options, evidence.Flaky, failing(evidence.Result{File: "cart_test.go"})), 1)

	var value map[string]any
	require.NoError(t, json.Unmarshal([]byte(said), &value))
	assert.NoError(t, schema.VisitJSON(value))
	delete(value, "edits")
	assert.Error(t, schema.VisitJSON(value))
}
