package review

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/judge"
	"github.com/flakewarden/flakewarden/route"
)

// Quarantines returns those in force for each test that failed in the run. It writes nothing.
func (co *Coordinator) Quarantines(
	ctx context.Context, run *evidence.Run, cases []*evidence.Case,
) (map[evidence.Test]judge.Quarantines, error) {
	failed := map[evidence.Test]bool{}
	for _, c := range cases {
		failed[c.Test] = true
	}
	irrelevant := func(q route.Quarantine) bool { return q.Project != run.Project || !failed[q.Test] }
	approved, filed, err := co.Queue.InForce(ctx, []string{run.Project}, slices.DeleteFunc(co.filed(ctx), irrelevant))
	if err != nil {
		return nil, err
	}
	byTest := map[evidence.Test][]route.Quarantine{}
	for _, q := range append(slices.DeleteFunc(approved, irrelevant), filed...) {
		byTest[q.Test] = append(byTest[q.Test], q)
	}
	tests := slices.SortedFunc(maps.Keys(byTest), evidence.Test.Compare)
	histories, err := co.histories(ctx, run, tests, history.LongWindow)
	if err != nil {
		return nil, err
	}
	found := make(map[evidence.Test]judge.Quarantines, len(tests))
	for i, test := range tests {
		found[test] = judge.Quarantines{InForce: byTest[test], History: histories[i]}
	}
	return found, ctx.Err()
}

func (co *Coordinator) filed(ctx context.Context) []route.Quarantine {
	if co.Filed == nil {
		return nil
	}
	filed, err := co.Filed(ctx)
	if err != nil {
		co.Logger.WarnContext(ctx, "some quarantines could not be read, and do not apply", "error", err)
	}
	return slices.Clone(filed)
}

// histories returns the history of each test, up to and with the run if that is recorded.
func (co *Coordinator) histories(
	ctx context.Context, run *evidence.Run, tests []evidence.Test, limit int,
) ([]evidence.History, error) {
	q := evidence.HistoryQuery{Project: run.Project, Tests: tests, Until: run.Time, Limit: limit}
	histories, err := history.Read(ctx, co.Store, q)
	for i, h := range histories {
		histories[i] = history.FreshOrFailing(h)
	}
	return histories, err
}

// EndQuarantines withdraws the quarantines, proposed or in force, of a failure that a
// person has confirmed as a real defect: those of its test whose signature is alike.
func (co *Coordinator) EndQuarantines(ctx context.Context, project string, word evidence.Precedent) error {
	q := evidence.HistoryQuery{Project: project, Tests: []evidence.Test{word.Test}, Limit: history.LongWindow}
	histories, err := history.Read(ctx, co.Store, q)
	if err != nil {
		return err
	}
	alike := map[string]bool{word.Signature.Exact: true}
	for _, o := range histories[0] {
		for _, a := range o.Attempts {
			if a.Signature.Alike(word.Signature) {
				alike[a.Signature.Exact] = true
			}
		}
	}
	open, err := co.openQuarantines(ctx, project)
	if err != nil {
		return err
	}
	why := fmt.Sprintf("its failure in run %s was confirmed as a real defect", word.Run)
	for _, q := range open {
		if q.Project != project || q.Test != word.Test || !alike[q.Signature] {
			continue
		}
		if err := co.Queue.End(ctx, q, word.By, why); err != nil {
			return fmt.Errorf("end quarantine %s: %w", q.ID(), err)
		}
		delete(alike, q.Signature) // The queue and the file may both have it.
	}
	return nil
}

// openQuarantines returns those that are in force, and those that await a decision.
func (co *Coordinator) openQuarantines(ctx context.Context, project string) ([]route.Quarantine, error) {
	projects := []string{project}
	approved, filed, err := co.Queue.InForce(ctx, projects, co.filed(ctx))
	if err != nil {
		return nil, err
	}
	open := slices.Concat(approved, filed)
	pending, err := co.Queue.List(ctx, route.Filter{
		Projects: projects, Kinds: []route.Kind{route.KindQuarantine}, States: []route.State{route.Pending},
	})
	for _, p := range pending {
		open = append(open, route.Quarantine{Project: p.Project, Test: p.Test, Signature: p.Signature})
	}
	return open, err
}
