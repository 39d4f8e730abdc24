package precedent

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
)

func search(t *testing.T, index *index, query string, n int) (runs []string) {
	found, err := index.search(t.Context(), query, n)
	require.NoError(t, err)
	for _, p := range found {
		runs = append(runs, p.Run)
	}
	return runs
}

func TestSearchRanksBySimilarityAndSetReplaces(t *testing.T) {
	index, err := newIndex(nil)
	require.NoError(t, err)
	assert.Empty(t, search(t, index, "anything", 3))
	for key, text := range map[string]string{"a": "no reply from the order queue", "b": "no reply from the mail server", "c": "index out of range"} {
		require.NoError(t, index.set(t.Context(), key, evidence.Precedent{Run: key, Text: text}))
	}
	assert.Equal(t, []string{"a", "b"}, search(t, index, "no reply from the order queue yet", 2))

	require.NoError(t, index.set(t.Context(), "a", evidence.Precedent{Run: "new", Text: "division by zero"}))
	assert.NotContains(t, search(t, index, "no reply from the order queue", 9), "a")
}

func TestTiesAreNotBrokenByChance(t *testing.T) {
	index, err := newIndex(func(_ context.Context, text string) ([]float32, error) {
		return []float32{1, float32(len(text))}, nil
	})
	require.NoError(t, err)
	for i, text := range []string{"near", "further1", "further2", "further3"} {
		require.NoError(t, index.set(t.Context(), text, evidence.Precedent{Run: fmt.Sprint(i), Text: text}))
	}
	assert.Equal(t, []string{"0"}, search(t, index, "here", 2))
}
