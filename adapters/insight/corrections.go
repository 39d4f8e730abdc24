package insight

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

// Confirmation is a person's word on a failure, as [flakewarden.Engine.Confirm] kept it.
type Confirmation struct {
	Project string `json:"project,omitempty"`
	evidence.Precedent
}

// Confirmations returns the latest word on each failure in the projects, or in all for nil, oldest first.
func Confirmations(ctx context.Context, store flakewarden.Store, projects []string) ([]Confirmation, error) {
	records, err := store.List(ctx, record.Key(record.Confirmed))
	if err != nil {
		return nil, fmt.Errorf("read the confirmed verdicts: %w", err)
	}
	var all []Confirmation
	for _, r := range records {
		project, wanted := projectOfConfirmation(r.Key, projects)
		if !wanted {
			continue
		}
		word, err := record.Decode[evidence.Precedent](r)
		if err != nil {
			return nil, err
		}
		all = append(all, Confirmation{project, word})
	}
	slices.SortStableFunc(all, func(a, b Confirmation) int { return a.Time.Compare(b.Time) })
	return all, nil
}

// projectOfConfirmation reads the project from a record's key, since the value does not name it.
func projectOfConfirmation(key string, projects []string) (project string, wanted bool) {
	for _, project := range projects {
		if strings.HasPrefix(key, record.Key(record.Confirmed, project)) {
			return project, true
		}
	}
	escaped, _, _ := strings.Cut(strings.TrimPrefix(key, record.Key(record.Confirmed)), "/")
	project, err := url.PathUnescape(escaped)
	return project, projects == nil && err == nil
}
