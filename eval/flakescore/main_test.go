package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
)

func TestAFitFindsTheWeightsThatMadeTheData(t *testing.T) {
	random, truth := rand.New(rand.NewPCG(1, 2)), model{-2, []float64{4, 0}}
	var examples []example
	for range 1500 {
		e := example{features: []evidence.Feature{{Value: random.Float64()}, {Value: random.Float64()}}, weight: 1}
		e.flaky = random.Float64() < truth.chance(e)
		examples = append(examples, e)
	}
	m := fit(examples)
	assert.InDeltaSlice(t, []float64{-2, 4, 0}, append([]float64{m.intercept}, m.weights...), 0.5)
	assert.Less(t, check(examples, m.chance).miscalibration, 0.05)
}

func TestACheckByHand(t *testing.T) {
	examples := []example{{score: 0.95, flaky: true}, {score: 0.25, flaky: true}, {score: 0.25}, {score: 0.05}}
	r := check(examples, func(e example) float64 { return e.score })
	assert.InDelta(t, 3.5/4, r.auc, 1e-9)
	assert.InDelta(t, (0.05+0.5+0.05)/4, r.miscalibration, 1e-9)
}

func TestItFitsOnEarlyRunsAndChecksOnLateOnes(t *testing.T) {
	var runs, labels strings.Builder
	for i, mark := range strings.Repeat("..f..DDD..", 3) {
		result := `"outcome":"pass"`
		if label, failed := map[rune]string{'f': "flaky", 'D': "real_defect"}[mark]; failed {
			result = fmt.Sprintf(`"outcome":"fail","message":"the queue is %s"`, label)
			fmt.Fprintf(&labels, `{"run":"%d","suite":"s","name":"a","label":%q}`+"\n", i, label)
		}
		fmt.Fprintf(&runs, `{"id":"%d","commit":"c%[1]d","results":[{"suite":"s","name":"a",%s}]}`+"\n", i, result)
	}
	files := []string{filepath.Join(t.TempDir(), "runs"), filepath.Join(t.TempDir(), "labels")}
	require.NoError(t, os.WriteFile(files[0], []byte(runs.String()), 0o600))
	require.NoError(t, os.WriteFile(files[1], []byte(labels.String()), 0o600))

	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, append(files, files...), 1))
	assert.Regexp(t, `(?s)^intercept .*\nruns: 1 flaky, 3 others, AUC 1.000.*\nruns: 3 flaky, 9 others`, out.String())
	assert.ErrorContains(t, run(t.Context(), &out, files, 2), "usage")
}
