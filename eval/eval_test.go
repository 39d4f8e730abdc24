package eval_test

import (
	"iter"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/runfile"
	"github.com/flakewarden/flakewarden/eval"
	"github.com/flakewarden/flakewarden/evidence"
)

const history = `{"id":"1","commit":"a","results":[{"suite":"s","name":"a","outcome":"fail","message":"the queue is empty"}]}
{"id":"2","commit":"a","results":[{"suite":"s","name":"a","outcome":"pass"}]}
{"id":"3","commit":"b","branch":"x","results":[{"suite":"s","name":"a","outcome":"fail","message":"the queue is empty"},{"suite":"s","name":"b","outcome":"fail"}]}
`

func replay(t *testing.T, lines string) iter.Seq2[*flakewarden.Assessment, error] {
	return eval.Replay(t.Context(), runfile.Read(t.Context(), strings.NewReader(lines)))
}

func collect(t *testing.T, lines string) (all []*flakewarden.Assessment) {
	for a, err := range replay(t, lines) {
		require.NoError(t, err)
		all = append(all, a)
	}
	return all
}

func TestAReplaySeesNothingAfterTheRun(t *testing.T) {
	first, _, _ := strings.Cut(history, "\n")
	whole := collect(t, history)
	assert.Empty(t, cmp.Diff(collect(t, first)[0], whole[0]))
	assert.Equal(t, evidence.RealDefect, whole[0].Verdicts[0].Label, "the proof came later")
}

func TestAReplayNamesTestsAsTheRunFileDoes(t *testing.T) {
	const name = "clones https://user:hunter2@example.com/shop"
	assert.Equal(t, name, collect(t, `{"id":"1","results":[{"suite":"s","name":"`+name+`","outcome":"fail"}]}`)[0].Verdicts[0].Name)
}

func TestScore(t *testing.T) {
	truths, err := eval.ReadLabels(strings.NewReader("\ufeff" + `{"run":"1","suite":"s","name":"a","label":"flaky"}` + "\r\n" +
		`{"run":"3","suite":"s","name":"a","label":"REAL_DEFECT"} {"run":"3","suite":"s","name":"b","label":"real_defect"}
		{"run":"2","suite":"s","name":"a","label":"flaky"}`))
	require.NoError(t, err)
	m, err := eval.Score(replay(t, history), truths)
	require.NoError(t, err)

	assert.Equal(t, map[evidence.Label]map[evidence.Label]int{
		evidence.Flaky: {evidence.RealDefect: 1}, evidence.RealDefect: {evidence.Flaky: 1, evidence.RealDefect: 1},
	}, m.Confusion)
	assert.Equal(t, eval.Share{Count: 1, Of: 2, Rate: 0.5}, m.DefectsHidden)
	assert.InDelta(t, 0.974679, m.DefectsHiddenUpperBound, 1e-6, "1 - p² = 0.05")
	assert.Equal(t, eval.Share{Of: 2}, m.DefectsExcused)
	assert.Equal(t, eval.Share{Count: 1, Of: 1, Rate: 1}, m.NoiseEscalated)
	assert.Equal(t, [2]eval.Share{{Of: 1}, {Of: 2}}, [2]eval.Share{m.NoiseAccused, m.DefectsNamed})
	assert.Equal(t, []int{1, 1, 3}, []int{m.Accuracy.Count, m.SettledByScorer.Count, m.Accuracy.Of})
	assert.Equal(t, truths[3:], m.Unmatched)
}

func TestBadLabelsAreRefused(t *testing.T) {
	for labels, want := range map[string]string{"": "no labels", "run,label": "label 1 is not a JSON object", `{"run":"1","label":"odd"}`: `label 1 is "odd"`} {
		_, err := eval.ReadLabels(strings.NewReader(labels))
		assert.ErrorContains(t, err, want)
	}
}
