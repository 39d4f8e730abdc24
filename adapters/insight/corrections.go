package insight

import (
	"context"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/precedent"
)

// Confirmation is a person's word on a failure, as [flakewarden.Engine.Confirm] kept it.
type Confirmation struct {
	Project string `json:"project,omitempty"`
	evidence.Precedent
}

// Confirmations returns every one in the projects, or in all for nil, oldest first.
func Confirmations(ctx context.Context, store flakewarden.Store, projects []string) (all []Confirmation, _ error) {
	words, err := precedent.Words(ctx, store, projects)
	for _, word := range words {
		all = append(all, Confirmation(word))
	}
	return all, err
}
