package review

import (
	"context"
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/route"
)

// EndQuarantines withdraws the quarantines, proposed or in force, of a failure that a
// person has confirmed as a real defect.
func (co *Coordinator) EndQuarantines(ctx context.Context, project string, word evidence.Precedent) error {
	open, err := co.InForce(ctx, project)
	if err != nil {
		return err
	}
	pending, err := co.Queue.List(ctx, route.Filter{
		Projects: []string{project}, Kinds: []route.Kind{route.KindQuarantine}, States: []route.State{route.Pending},
	})
	if err != nil {
		return err
	}
	for _, p := range pending {
		open = append(open, named(p))
	}
	why := fmt.Sprintf("its failure in run %s was confirmed as a real defect", word.Run)
	ended := map[string]bool{} // The queue and the file may both have it.
	for _, q := range open {
		if ended[q.ID()] {
			continue
		}
		if ended[q.ID()], err = concerns(ctx, co.Store, word, q); ended[q.ID()] {
			err = co.Queue.End(ctx, q, word.By, why)
		}
		if err != nil {
			return fmt.Errorf("end quarantine %s: %w", q.ID(), err)
		}
	}
	return nil
}

// Concerns reports whether a person's word is about the failure that a quarantine, proposed or approved, is for.
func Concerns(ctx context.Context, store history.Store, word evidence.Precedent, p route.Proposal) (bool, error) {
	return concerns(ctx, store, word, named(p))
}

func concerns(ctx context.Context, store history.Store, word evidence.Precedent, q route.Quarantine) (bool, error) {
	if q.Test != word.Test || q.Signature == word.Signature.Exact {
		return q.Test == word.Test, nil
	}
	approved, found, err := namedFailure(ctx, store, q)
	if err != nil || found && approved.Signature.Alike(word.Signature) {
		return err == nil, err
	}
	confirmed, err := history.FailuresIn(ctx, store, q.Project, word.Run, word.Test)
	if len(confirmed) == 0 {
		return false, err
	}
	return slices.ContainsFunc(slices.Concat(symptom.Readings(confirmed[0].Result)...), func(f symptom.Fault) bool {
		_, fit := symptom.Widen(q.Pattern, f)
		return fit != symptom.Unlike
	}), nil
}
