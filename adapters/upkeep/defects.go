package upkeep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/route"
)

// endConfirmedDefects withdraws each quarantine, approved or proposed, whose failure a person
// has since confirmed as a real defect in a store that did not know of the quarantine.
func (m *merger) endConfirmedDefects(ctx context.Context) error {
	open, err := m.engine.Queue().List(ctx, route.Filter{
		Kinds: []route.Kind{route.KindQuarantine}, States: []route.State{route.Pending, route.Approved},
	})
	if err != nil {
		return err
	}
	said := map[string][]evidence.Precedent{}
	for _, p := range open {
		words, listed := said[p.Project]
		if !listed {
			words, err = record.List[evidence.Precedent](ctx, m.store, record.Key(record.Confirmed, p.Project))
			if err != nil {
				return err
			}
			said[p.Project] = words
		}
		i := slices.IndexFunc(words, func(word evidence.Precedent) bool { return ends(word, p) })
		if i < 0 {
			continue
		}
		// The withdrawal has the word's time, so that an approval that came later still stands.
		word := words[i]
		queue := route.NewQueue(m.store, route.Options{Now: func() time.Time { return word.Time }})
		why := fmt.Sprintf("its failure in run %s was confirmed as a real defect", word.Run)
		switch _, err := queue.Withdraw(ctx, p, word.By, why); {
		case err == nil:
			m.Records++
		case !errors.Is(err, route.ErrState): // Someone else ended it just now.
			return err
		}
	}
	return nil
}

func ends(word evidence.Precedent, quarantine route.Proposal) bool {
	sameFailure := word.Test == quarantine.Test && word.Signature.Exact == quarantine.Signature
	later := word.Time.After(quarantine.Proposed) && word.Time.After(quarantine.Decision.At)
	return word.Label == evidence.RealDefect && sameFailure && later
}
