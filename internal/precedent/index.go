package precedent

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/evidence/retrieval"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// index holds one project's precedents as they were at some moment. The store remains the truth.
type index struct {
	retriever retrieval.Retriever
	project   string
	byText    map[string][]evidence.Precedent
}

// search returns the precedents of up to n texts nearest to query, the most
// similar first and the latest first among equals.
func (x *index) search(ctx context.Context, query string, n int) ([]evidence.Precedent, error) {
	if query == "" {
		return nil, nil
	}
	matches, err := x.retriever.Search(ctx, x.project, query, n)
	if err != nil {
		return nil, fmt.Errorf("search the precedents: %w", err)
	}
	var found []evidence.Precedent
	seen := map[string]bool{}
	for _, match := range matches {
		if seen[match.Text] || math.IsNaN(match.Similarity) {
			continue
		}
		seen[match.Text] = true
		for _, p := range x.byText[match.Text] {
			p.Similarity = min(max(match.Similarity, 0), 1)
			found = append(found, p)
		}
	}
	slices.SortFunc(found, func(a, b evidence.Precedent) int {
		return cmp.Or(
			cmp.Compare(b.Similarity, a.Similarity), b.Time.Compare(a.Time), a.Test.Compare(b.Test),
			cmp.Compare(a.Run, b.Run), cmp.Compare(a.By, b.By), cmp.Compare(a.Text, b.Text),
		)
	})
	return found, nil
}

// Text returns what retrieval compares of a failure: above all its error and
// frames, then how the page changed, what the runner said and what the commit did.
func Text(failure evidence.Result, run *evidence.Run) string {
	described := symptom.Describe(failure.Message, failure.Stack)
	parts := []string{text.Head(described, 800)}
	add := func(kind, s string, limit int) {
		if s != "" {
			parts = append(parts, kind+": "+text.Line(s, limit))
		}
	}
	add("page", failure.DOMDiff, 200)
	// Context differs between occurrences of one failure, so it speaks only when the failure says little.
	if failure.Signature == (evidence.Signature{}) {
		log := strings.TrimSpace(run.Log)
		add("log", symptom.Describe(log[max(len(log)-600, 0):], ""), 600)
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}
