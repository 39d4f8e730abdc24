package precedent

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

// Word is what a person said of one run's failure. Only the latest on each way of failing
// is a precedent, but all are kept, for the audit trail and the runs' own pages.
type Word struct {
	Project string `json:"project,omitempty"`
	evidence.Precedent
}

// wordDigest is the same for someone who only repeats themselves.
func wordDigest(p evidence.Precedent) string {
	return record.Digest(p.Run, p.Test.Suite, p.Test.Name, p.Test.Variant, string(p.Label), p.By, p.Note)
}

func keepWord(ctx context.Context, store evidence.Records, project string, p evidence.Precedent) error {
	key := record.Key(record.Word, project, wordDigest(p))
	return record.Update(ctx, store, key, func(stored *evidence.Precedent, _ bool) (bool, error) {
		*stored = p
		return true, nil
	})
}

// Words returns those of the projects, or of all for nil, oldest first.
func Words(ctx context.Context, store evidence.Records, projects []string) (words []Word, _ error) {
	seen := map[[2]string]bool{}
	for _, kind := range []string{record.Confirmed, record.Word} {
		prefix := record.Key(kind)
		if len(projects) == 1 {
			prefix = record.Key(kind, projects[0])
		}
		records, err := store.List(ctx, prefix)
		if err != nil {
			return nil, fmt.Errorf("read the confirmed verdicts: %w", err)
		}
		for _, r := range records {
			p, err := record.Decode[evidence.Precedent](r)
			if err != nil {
				return nil, err
			}
			project, wanted := projectOf(r.Key, projects)
			if key := [2]string{project, wordDigest(p)}; wanted && !seen[key] {
				words, seen[key] = append(words, Word{project, p}), true
			}
		}
	}
	// At one instant, the word that stands comes last.
	slices.Reverse(words)
	slices.SortStableFunc(words, func(a, b Word) int { return a.Time.Compare(b.Time) })
	return words, nil
}

// projectOf reads the project from a record's key, since the value does not name it.
func projectOf(key string, projects []string) (project string, wanted bool) {
	part := strings.Split(key, "/")[1]
	if i := slices.IndexFunc(projects, func(name string) bool { return record.Key(name) == part+"/" }); i >= 0 {
		return projects[i], true
	}
	project, err := url.PathUnescape(part)
	return project, projects == nil && err == nil
}
