package review

import (
	"context"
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
