package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/classifier/llm"
	"github.com/flakewarden/flakewarden/evidence"
)

func TestTheSampleIsFixedAndSpread(t *testing.T) {
	newSet := func(name string, runs int) *set {
		s := &set{}
		for i := range 4 * runs {
			truth := []evidence.Label{evidence.RealDefect, evidence.Flaky}[i%2]
			f := failure{fmt.Sprint(name, i/4), evidence.Test{Name: fmt.Sprint(i)}}
			s.open = append(s.open, &openCase{failure: f, truth: truth})
		}
		return s
	}
	sets := []*set{newSet("large", 50), newSet("small", 2)}
	sample := draw(sets, 12, 1)
	counts := map[string]int{}
	for _, c := range sample {
		counts[c.run[:5]+" "+string(c.truth)]++
	}
	assert.Equal(t, map[string]int{"large real_defect": 4, "large flaky": 4, "small real_defect": 2, "small flaky": 2}, counts)

	slices.Reverse(sets[0].open)
	assert.Equal(t, sample, draw(sets, 12, 1))
	assert.NotEqual(t, sample, draw(sets, 12, 2))
}

func TestItCountsWhatAModelClearsHidesAndIsRefused(t *testing.T) {
	// Both a and b have recovered on a branch, and c has not. Then each fails on a branch of its own.
	const runs = `{"id":"1","commit":"1","branch":"x","results":[{"name":"a","outcome":"fail","message":"late"},{"name":"b","outcome":"fail","message":"locked"}]}
{"id":"2","commit":"2","branch":"x","results":[{"name":"a","outcome":"pass"},{"name":"b","outcome":"pass"}]}
{"id":"3","commit":"3","branch":"a","results":[{"name":"a","outcome":"fail","message":"late"}]}
{"id":"4","commit":"4","branch":"b","results":[{"name":"b","outcome":"fail","message":"locked"}]}
{"id":"5","commit":"5","branch":"c","results":[{"name":"c","outcome":"fail","message":"wrong"}]}
`
	const labels = `{"run":"3","name":"a","label":"flaky"}
{"run":"4","name":"b","label":"real_defect"}
{"run":"5","name":"c","label":"real_defect"}
`
	files := []string{filepath.Join(t.TempDir(), "runs"), filepath.Join(t.TempDir(), "labels")}
	require.NoError(t, os.WriteFile(files[0], []byte(runs), 0o600))
	require.NoError(t, os.WriteFile(files[1], []byte(labels), 0o600))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		const reply = `{"label": "flaky", "reasons": ["It recovered."], "citations": ["recoveries"]}`
		fmt.Fprintf(w, `{"choices": [{"message": {"content": %q}}]}`, reply)
	}))
	defer server.Close()
	p := llm.Provider{Name: "openai", Model: "small", URL: server.URL}

	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, files, p, options{cases: 4, schema: true}))
	_, counts, _ := strings.Cut(out.String(), "The sample\n")
	assert.Equal(t, `3 replies: 3 valid JSON, 1 of those refused, 2 usable
offline: flakes cleared 0 of 1, environment cleared 0 of 0, defects hidden 0 of 2
model: flakes cleared 1 of 1, environment cleared 0 of 0, defects hidden 1 of 2
offline, then the model: flakes cleared 1 of 1, environment cleared 0 of 0, defects hidden 1 of 2
offline, then the boldest model: flakes cleared 1 of 1, environment cleared 0 of 0, defects hidden 1 of 2
`, counts)
	assert.ErrorContains(t, run(t.Context(), &out, files[:1], p, options{}), "usage")
}
