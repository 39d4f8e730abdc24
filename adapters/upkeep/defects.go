package upkeep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/review"
	"github.com/flakewarden/flakewarden/route"
)

// endConfirmedDefects withdraws each quarantine, approved or proposed, whose failure a person
// has since confirmed as a real defect in a store that did not know of the quarantine.
func (m *merger) endConfirmedDefects(ctx context.Context) error {
	open, err := m.engine.Queue().List(ctx, route.Filter{Kinds: []route.Kind{route.KindQuarantine}})
	if err != nil {
		return err
	}
	open = slices.DeleteFunc(open, func(p route.Proposal) bool {
		return p.State != route.Pending && p.State != route.Approved && p.Held == nil
	})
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
		word, found, err := m.endingWord(ctx, words, p)
		if err != nil {
			return err
		} else if !found {
			continue
		}
		// The withdrawal has the word's time, so that an approval that came later still stands.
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

// endingWord returns a person's word, since the last approval, that the quarantine's failure is a real defect.
func (m *merger) endingWord(
	ctx context.Context, words []evidence.Precedent, quarantine route.Proposal,
) (evidence.Precedent, bool, error) {
	since := quarantine.Proposed
	if approved, inForce := quarantine.Quarantine(); inForce {
		since = approved.ApprovedAt
	}
	for _, word := range words {
		if word.Label != evidence.RealDefect || !word.Time.After(since) {
			continue
		}
		if concerned, err := review.Concerns(ctx, m.store, word, quarantine); concerned || err != nil {
			return word, concerned, err
		}
	}
	return evidence.Precedent{}, false, nil
}
