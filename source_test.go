package flakewarden_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
)

func runThatFailsAt(id, file string) evidence.Run {
	return evidence.Run{ID: id, Commit: id, Results: []evidence.Result{{
		Test: evidence.Test{Suite: "cart", Name: "TestTotal"}, Outcome: evidence.Fail, Message: file + ":2: wrong total",
	}}}
}

func TestSourceIsReadForAVerdictButNotForARecordOfThePast(t *testing.T) {
	var asked []string
	engine, err := flakewarden.New(flakewarden.WithSource(
		func(_ context.Context, run evidence.Run, test evidence.Test, file string) []byte {
			asked = append(asked, fmt.Sprint(run.ID, " ", test, " ", file))
			if file == "odd_test.go" {
				panic("no such file")
			}
			return []byte("func TestTotal(t *testing.T) {\n\tcheck(total)\n}\n")
		}))
	require.NoError(t, err)
	past := runThatFailsAt("recorded", "cart_test.go")
	past.Time = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	require.NoError(t, engine.Record(t.Context(), past))
	require.NoError(t, engine.Record(t.Context(), runThatFailsAt("fresh", "cart_test.go")))
	_, err = engine.Judge(t.Context(), runThatFailsAt("judged", "cart_test.go"))
	require.NoError(t, err)
	for _, file := range []string{"cart_test.go", "odd_test.go"} {
		_, err = engine.Triage(t.Context(), runThatFailsAt(strings.TrimSuffix(file, "_test.go"), file))
		require.NoError(t, err)
	}
	assert.Equal(t, []string{
		"fresh cart TestTotal cart_test.go", "judged cart TestTotal cart_test.go", "cart cart TestTotal cart_test.go", "odd cart TestTotal odd_test.go",
	}, asked)

	stored := map[string]map[string]string{}
	for run, err := range engine.Store().Runs(t.Context(), evidence.RunQuery{}) {
		require.NoError(t, err)
		stored[run.ID] = run.Results[0].Source
	}
	assert.Equal(t, map[string]map[string]string{"recorded": nil, "fresh": {"cart_test.go:2": "check(total)"}, "cart": {"cart_test.go:2": "check(total)"}, "odd": nil}, stored)
}

// listener notes the facts that a model would be given.
type listener struct{ heard *[]string }

func (l listener) Classify(_ context.Context, c *evidence.Case) (evidence.Judgement, error) {
	*l.heard = append(*l.heard, fmt.Sprint("facts: ", c.Facts))
	return evidence.Judgement{Label: evidence.RealDefect, Reasons: []string{"Nothing explains it."}}, nil
}

func TestSourceReachesNoModelAndNoEmbedder(t *testing.T) {
	var heard []string
	engine, err := flakewarden.New(
		flakewarden.WithSource(func(context.Context, evidence.Run, evidence.Test, string) []byte {
			return []byte("\ncheck(houseRecipe)\n")
		}),
		flakewarden.WithClassifier(listener{&heard}),
		flakewarden.WithEmbedder(func(_ context.Context, text string) ([]float32, error) {
			heard = append(heard, "embed: "+text)
			return []float32{1}, nil
		}))
	require.NoError(t, err)
	first, second := runThatFailsAt("1", "cart_test.go"), runThatFailsAt("2", "cart_test.go")
	second.Results[0].Name = "TestTax"
	_, err = engine.Triage(t.Context(), first)
	require.NoError(t, err)
	require.NoError(t, engine.Confirm(t.Context(), flakewarden.Feedback{
		Run: "1", Test: first.Results[0].Test, Label: evidence.Flaky, By: "reviewer",
	}))
	_, err = engine.Triage(t.Context(), second)
	require.NoError(t, err)

	all := strings.Join(heard, "\n")
	require.Contains(t, all, "facts: ")
	require.Contains(t, all, "embed: ")
	assert.NotContains(t, strings.ToLower(all), "recipe")
}
