package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

// Rename says that runs up to Time knew the test To as From. It holds for every
// variant and subtest and, if both names are empty, for the whole suite.
// Stored runs are never rewritten: the two histories are joined when they are read.
type Rename struct {
	From evidence.Test `json:"from"`
	To   evidence.Test `json:"to"`
	Time time.Time     `json:"time"`
}

// storedRename stays when its rename is undone, or a merge would bring the rename back.
type storedRename struct {
	Rename
	Undone bool `json:"undone,omitempty"`
	// Decided is when it was made or undone. Of two stores' copies, the later stands.
	Decided time.Time `json:"decided,omitzero"`
}

// decide never dates a decision before the one that it replaces, whatever the clocks say.
func (s *storedRename) decide(undone bool, at time.Time) {
	if last := cmp.Or(s.Decided, s.Time); !at.After(last) {
		at = last.Add(time.Millisecond)
	}
	s.Undone, s.Decided = undone, at
}

func (r Rename) key(project string) string {
	return record.Key(record.Rename, project, record.Digest(r.From.Suite, r.From.Name, r.To.Suite, r.To.Name))
}

// AddRename stores the rename. Its time is moved on, if need be, past every run and rename so far.
func AddRename(ctx context.Context, store Store, project string, r Rename) error {
	r.From.Variant, r.To.Variant = "", ""
	now := r.Time
	switch {
	case r.From == r.To:
		return fmt.Errorf("rename %q: the new name is the old one", r.From)
	case (r.From.Name == "") != (r.To.Name == ""):
		return errors.New("rename a test to a test, or a suite to a suite")
	}
	latest := evidence.RunQuery{Projects: []string{project}, Limit: 1, FailedTestsOnly: true}
	for run, err := range store.Runs(ctx, latest) {
		if err != nil {
			return err
		}
		if run.Time.After(r.Time) { // The runners' clocks may be ahead.
			r.Time = run.Time
		}
	}
	earlier, err := LoadRenames(ctx, store, project)
	if err != nil {
		return err
	}
	if n := len(earlier); n > 0 && !r.Time.After(earlier[n-1].Time) { // Renames apply in order.
		r.Time = earlier[n-1].Time.Add(time.Millisecond)
	}
	return r.update(ctx, store, project, func(stored *storedRename, _ bool) (bool, error) {
		stored.decide(false, now)
		stored.Rename = r
		return true, nil
	})
}

func (r Rename) update(
	ctx context.Context, store evidence.Records, project string, change func(*storedRename, bool) (bool, error),
) error {
	if err := record.Update(ctx, store, r.key(project), change); err != nil {
		return err
	}
	return NoteChange(ctx, store, record.Key(project), EveryRun())
}

// RemoveRename undoes the rename as of r.Time. If there is none, the error wraps [evidence.ErrNotFound].
func RemoveRename(ctx context.Context, store evidence.Records, project string, r Rename) error {
	return r.update(ctx, store, project, func(stored *storedRename, exists bool) (bool, error) {
		if !exists || stored.Undone {
			return false, fmt.Errorf("the rename of %q to %q: %w", r.From, r.To, evidence.ErrNotFound)
		}
		stored.decide(true, r.Time)
		return true, nil
	})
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
	all, err := record.List[storedRename](ctx, store, record.Key(record.Rename, project))
	var list Renames
	for _, r := range all {
		if !r.Undone {
			list = append(list, r.Rename)
		}
	}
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

// SinceFreed returns the part of a name's history that is not another test's now. That is all
// of it, unless the name has been used again after a rename took its earlier runs away.
func (l Renames) SinceFreed(t evidence.Test, h evidence.History) evidence.History {
	if len(l) == 0 || len(l.Former(t)) > 0 {
		return h
	}
	first := slices.IndexFunc(h, func(o evidence.Observation) bool { return l.Current(t, o.Run.Time) == t })
	return h[max(first, 0):]
}

func (l Renames) histories(ctx context.Context, store Store, q evidence.HistoryQuery) ([]evidence.History, error) {
	histories, err := stored(ctx, store, q)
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
		old.Tests = in.names
		if q.Until.IsZero() || r.Time.Before(q.Until) {
			old.Until = r.Time // Later, the old name is free for another test.
		}
		inherited, err := stored(ctx, store, old)
		if err != nil {
			return nil, err
		}
		for j, i := range in.heirs {
			histories[i] = join(inherited[j], histories[i], q.Limit)
		}
	}
	return histories, nil
}

func stored(ctx context.Context, store Store, q evidence.HistoryQuery) ([]evidence.History, error) {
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
	joined := append(keep(old, func(o evidence.Observation) bool { return !has[o.Run.ID] }), current...)
	slices.SortStableFunc(joined, func(a, b evidence.Observation) int { return a.Run.Time.Compare(b.Run.Time) })
	if limit > 0 && len(joined) > limit {
		return joined[len(joined)-limit:]
	}
	return joined
}
