package review

import (
	"context"
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/judge"
	"github.com/flakewarden/flakewarden/internal/precedent"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/route"
)

// Request is a person's wish to quarantine how a test failed in a run or, if Run is empty, in its latest failure.
type Request struct {
	Project string
	Test    evidence.Test
	Run     string
	Days    int
	By, Why string
}

// Grant quarantines each failure that the request names, and returns the quarantines that now cover them.
func (co *Coordinator) Grant(ctx context.Context, r Request) ([]route.Proposal, error) {
	failures, err := co.requested(ctx, r)
	if err != nil {
		return nil, err
	}
	words, err := record.List[evidence.Precedent](ctx, co.Store, record.Key(record.Confirmed, r.Project))
	if err != nil {
		return nil, err
	}
	// A run of this moment sees all history. No quarantine counts as in force, so each is approved anew.
	d := &drafter{Session: co.Begin(&evidence.Run{Project: r.Project})}
	d.live = map[evidence.Test][]route.Quarantine{}
	for _, f := range failures {
		if why := judge.Unquarantinable(f.Run, f.Result, co.never(f.Test)); why != "" {
			return nil, fmt.Errorf("%s cannot be quarantined: %s", r.Test, why)
		}
		if word, ok := precedent.ConfirmedDefect(f.Result, words); ok {
			return nil, fmt.Errorf("%s confirmed this failure of %s as a real defect; confirm it as flaky first",
				word.By, r.Test)
		}
		terms := func() (route.Proposal, bool) {
			p, _ := quarantineFor(f.Result, co.RouteRecovery(ctx, f))
			if r.Days > 0 {
				p.Days = r.Days
			}
			return p, true
		}
		if err := d.add(ctx, sighting{Failure: f, alone: true, terms: terms}); err != nil {
			return nil, err
		}
	}
	drafts, err := d.proposals(ctx)
	if err != nil {
		return nil, err
	}
	var granted []route.Proposal
	for _, draft := range drafts {
		p, err := co.Queue.Grant(ctx, draft, r.By, r.Why)
		if err != nil {
			return granted, err
		}
		granted = append(granted, p)
	}
	return granted, nil
}

func (co *Coordinator) requested(ctx context.Context, r Request) ([]history.Failure, error) {
	if r.Days < 0 || r.Days > route.MaxDays {
		return nil, fmt.Errorf("a fixed term is 1 to %d days; give none for one that renews", route.MaxDays)
	}
	if r.Run == "" {
		q := evidence.HistoryQuery{Project: r.Project, Tests: []evidence.Test{r.Test}, Limit: history.LongWindow}
		histories, err := history.Read(ctx, co.Store, q)
		if err != nil {
			return nil, err
		}
		for _, o := range slices.Backward(histories[0]) {
			if o.Failed() && !o.Run.Untrusted {
				r.Run = o.Run.ID
				break
			}
		}
	}
	failures, err := history.FailuresIn(ctx, co.Store, r.Project, r.Run, r.Test)
	if err == nil && len(failures) == 0 {
		err = fmt.Errorf("a quarantine covers a failure, and one of %s is %w; triage a run that has it",
			r.Test, evidence.ErrNotFound)
	}
	return failures, err
}
