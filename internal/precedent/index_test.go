package precedent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/evidence/retrieval"
	"github.com/flakewarden/flakewarden/internal/memstore"
	"github.com/flakewarden/flakewarden/internal/record"
)

// keep stores a precedent whose run is named as its key.
func keep(t *testing.T, store evidence.Records, key, text string) {
	err := record.Update(t.Context(), store, record.Key(record.Proved, "", key), func(p *evidence.Precedent, _ bool) (bool, error) {
		*p = evidence.Precedent{Run: key, Text: text}
		return true, nil
	})
	require.NoError(t, err)
}

func search(t *testing.T, l *Library, query string, n int) (runs []string) {
	index, err := l.index(t.Context(), "")
	require.NoError(t, err)
	found, err := index.search(t.Context(), query, n)
	require.NoError(t, err)
	for _, p := range found {
		runs = append(runs, p.Run)
	}
	return runs
}

func TestSearchRanksBySimilarityAndFollowsTheStore(t *testing.T) {
	store := memstore.New()
	l := NewLibrary(store, Retrieval{})
	assert.Empty(t, search(t, l, "anything", 3))
	for key, text := range map[string]string{"a": "no reply from the order queue", "b": "no reply from the mail server", "c": "index out of range"} {
		keep(t, store, key, text)
	}
	assert.Equal(t, []string{"a", "b"}, search(t, l, "no reply from the order queue yet", 2))

	keep(t, store, "a", "division by zero")
	assert.Equal(t, []string{"b"}, search(t, l, "no reply from the order queue", 1))

	require.NoError(t, l.SaveVectors(t.Context(), time.Now()))
	vectors, err := store.List(t.Context(), record.Key(record.Vector))
	require.NoError(t, err)
	assert.Empty(t, vectors, "the local embedder's are not worth keeping")
}

func TestTiesAreNotBrokenByChance(t *testing.T) {
	store := memstore.New()
	byLength := retrieval.Embedder(func(_ context.Context, text string) ([]float32, error) {
		return []float32{1, float32(len(text))}, nil
	})
	for i, text := range []string{"near", "further1", "further2", "further3"} {
		keep(t, store, fmt.Sprint(i), text)
	}
	assert.Equal(t, []string{"0"}, search(t, NewLibrary(store, Retrieval{Embed: byLength.Batch()}), "here", 2))
}

// service is an outside embedder that counts its work.
type service struct {
	// model changes every vector.
	model        string
	calls, texts int
	failsAt      int
}

func (s *service) embed(ctx context.Context, texts []string) ([][]float32, error) {
	if s.calls++; s.calls == s.failsAt {
		return nil, errors.New("it is down")
	}
	s.texts += len(texts)
	return retrieval.Embedder(func(ctx context.Context, text string) ([]float32, error) {
		return hashWords(ctx, text+" "+s.model)
	}).Batch()(ctx, texts)
}

func TestAnOutsideEmbeddersVectorsAreFetchedInBatchesAndOnce(t *testing.T) {
	store := memstore.New()
	for i := range 150 {
		keep(t, store, fmt.Sprint(i), fmt.Sprint("no reply from queue ", i))
	}
	// process returns the calls and the texts that a new one needs for a search.
	process := func(name, model string) [2]int {
		s := &service{model: model}
		l := NewLibrary(store, Retrieval{Embed: s.embed, EmbedderName: name})
		assert.Equal(t, []string{"77"}, search(t, l, "no reply from queue 77", 1))
		require.NoError(t, l.SaveVectors(t.Context(), time.Now()))
		return [2]int{s.calls, s.texts}
	}

	failing := &service{model: "old", failsAt: 2}
	l := NewLibrary(store, Retrieval{Embed: failing.embed, EmbedderName: "a"})
	_, err := l.index(t.Context(), "")
	require.ErrorContains(t, err, "it is down")
	require.NoError(t, l.SaveVectors(t.Context(), time.Now()))

	assert.Equal(t, [2]int{4, 1 + 86 + 1}, process("a", "old"), "a check, what the failure left, and the query")
	assert.Equal(t, [2]int{2, 2}, process("a", "old"))
	keep(t, store, "new", "index out of range")
	assert.Equal(t, [2]int{3, 3}, process("a", "old"))
	assert.Equal(t, [2]int{4, 151 + 1}, process("b", "old"), "another name")
	assert.Equal(t, [2]int{5, 1 + 151 + 1}, process("a", "a new model"), "another model under the same name")
	assert.Equal(t, [2]int{2, 2}, process("a", "a new model"))
}

// canned is a retriever with one answer.
type canned struct {
	sets    [][]string
	matches []retrieval.Match
}

func (c *canned) Set(_ context.Context, _ string, texts []string) error {
	c.sets = append(c.sets, texts)
	return nil
}

func (c *canned) Search(context.Context, string, string, int) ([]retrieval.Match, error) {
	return c.matches, nil
}

func TestARetrieverFindsOnlyWhatTheStoreHas(t *testing.T) {
	store := memstore.New()
	for key, text := range map[string]string{"a": "one", "b": "two", "c": "three"} {
		keep(t, store, key, text)
	}
	r := &canned{matches: []retrieval.Match{
		{Text: "one", Similarity: 0.6}, {Text: "made up", Similarity: 1}, {Text: "two", Similarity: 7},
		{Text: "two", Similarity: 1}, {Text: "three", Similarity: math.NaN()},
	}}
	l := NewLibrary(store, Retrieval{Retriever: r})
	assert.Equal(t, []string{"b", "a"}, search(t, l, "anything", 5))
	keep(t, store, "d", "one")
	assert.Equal(t, []string{"b", "a", "d"}, search(t, l, "anything", 5))
	assert.Equal(t, [][]string{{"one", "three", "two"}}, r.sets, "the texts have not changed")
}
