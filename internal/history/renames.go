package history

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

// Store is the part of a store that is needed here.
type Store interface {
	Histories(ctx context.Context, q evidence.HistoryQuery) ([]evidence.History, error)
	evidence.Records
}

// Rename says that runs up to Time knew the test To as From. It holds for every
// variant and subtest and, if both names are empty, for the whole suite.
type Rename struct {
	From evidence.Test `json:"from"`
	To   evidence.Test `json:"to"`
	Time time.Time     `json:"time"`
}

// Key returns the key of the rename's record.
func (r Rename) Key(project string) string {
	return record.Key(record.Rename, project, record.Digest(r.From.Suite, r.From.Name, r.To.Suite, r.To.Name))
}

// move returns what t is called if from is called to, and whether that affects it.
func move(t, from, to evidence.Test) (evidence.Test, bool) {
	rest, found := strings.CutPrefix(t.Name, from.Name)
	if t.Suite != from.Suite || !found || from.Name != "" && rest != "" && rest[0] != '/' && rest[0] != '[' {
		return t, false
	}
	return evidence.Test{Suite: to.Suite, Name: to.Name + rest, Variant: t.Variant}, true
}

// Renames is a project's renames, oldest first.
type Renames []Rename

// LoadRenames returns the project's renames.
func LoadRenames(ctx context.Context, store evidence.Records, project string) (Renames, error) {
	list, err := record.List[Rename](ctx, store, record.Key(record.Rename, project))
	slices.SortStableFunc(list, func(a, b Rename) int { return a.Time.Compare(b.Time) })
	return list, err
}

// Current returns today's name of the test that a run at that time called t.
func (l Renames) Current(t evidence.Test, at time.Time) evidence.Test {
	for _, r := range l {
		if !at.After(r.Time) {
			t, _ = move(t, r.From, r.To)
		}
	}
	return t
}

// Former returns the renames that led to t, latest first, each From being a name that t had.
func (l Renames) Former(t evidence.Test) []Rename {
	var former []Rename
	names := []evidence.Test{t}
	for _, r := range slices.Backward(l) {
		for _, name := range names {
			if old, moved := move(name, r.To, r.From); moved && !slices.Contains(names, old) {
				names, former = append(names, old), append(former, Rename{old, name, r.Time})
			}
		}
	}
	return former
}

// Histories answers the query as the store does, with each test's history under its former names joined in.
func (l Renames) Histories(ctx context.Context, store Store, q evidence.HistoryQuery) ([]evidence.History, error) {
	histories, err := read(ctx, store, q)
	if err != nil {
		return nil, err
	}
	type inheritance struct {
		heirs []int
		names []evidence.Test
	}
	byTime := map[time.Time]inheritance{}
	for i, t := range q.Tests {
		for _, r := range l.Former(t) {
			in := byTime[r.Time]
			byTime[r.Time] = inheritance{append(in.heirs, i), append(in.names, r.From)}
		}
	}
	for _, r := range slices.Backward(l) {
		in, old := byTime[r.Time], q
		delete(byTime, r.Time)
		if old.Tests = in.names; q.Until.IsZero() || r.Time.Before(q.Until) {
			old.Until = r.Time // Later, the old name is free for another test.
		}
		inherited, err := read(ctx, store, old)
		if err != nil {
			return nil, err
		}
		for j, i := range in.heirs {
			histories[i] = join(inherited[j], histories[i], q.Limit)
		}
	}
	return histories, nil
}

func read(ctx context.Context, store Store, q evidence.HistoryQuery) ([]evidence.History, error) {
	if len(q.Tests) == 0 {
		return nil, nil
	}
	histories, err := store.Histories(ctx, q)
	if err == nil && len(histories) != len(q.Tests) {
		return nil, fmt.Errorf("the store returned %d histories for %d tests", len(histories), len(q.Tests))
	}
	return histories, err
}

// join leaves out old's share of a run that has both names, since there they were two tests.
func join(old, current evidence.History, limit int) evidence.History {
	has := make(map[string]bool, len(current))
	for _, o := range current {
		has[o.Run.ID] = true
	}
	joined := append(slices.DeleteFunc(slices.Clone(old), func(o evidence.Observation) bool { return has[o.Run.ID] }), current...)
	slices.SortStableFunc(joined, func(a, b evidence.Observation) int { return a.Run.Time.Compare(b.Run.Time) })
	if limit > 0 && len(joined) > limit {
		return joined[len(joined)-limit:]
	}
	return joined
}
