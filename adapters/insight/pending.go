package insight

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/internal/cause"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/route"
)

// Backlog is the pending proposals as a reviewer should see them, the highest impact first.
type Backlog []Group

// Group is the pending proposals of one project, one kind and one cause.
type Group struct {
	// Handle is the [Handle] of its proposals.
	Handle string
	// Members is never empty, and has the highest impact first.
	Members []Proposal
	// Impact is that of the members' failures as one flake, as [Top] measures it.
	// It and Blocked count a build once, however many of them failed in it.
	Impact  Impact
	Blocked int
}

// Proposal is a proposal with what history now says of its failure.
type Proposal struct {
	route.Proposal
	// Group is the handle of its group. Only [Pending] sets it.
	Group string `json:"group,omitempty"`
	// Error is the error itself, in one line.
	Error string `json:"error,omitempty"`
	// Detail tells it from its test's other pending proposals with the same Error. Only [Pending] sets it.
	Detail  string  `json:"detail,omitempty"`
	Figures Figures `json:"figures,omitzero"`
}

// Pending returns the pending proposals of the given kinds, or of all if none is given.
//
// Proposals have one cause if their failures say the same, in whatever tests, or failed in
// the very same runs, two or more. Among the variants, subtests and cases of one test it takes
// less: the same error but for its values, or a single run. A generic message joins nothing.
func Pending(ctx context.Context, store flakewarden.Store, opts Options, kinds ...route.Kind) (Backlog, error) {
	filter := route.Filter{Projects: opts.Projects, Kinds: kinds, States: []route.State{route.Pending}}
	pending, err := route.NewQueue(store, route.Options{Now: opts.now}).List(ctx, filter)
	if err != nil {
		return nil, fmt.Errorf("read the proposals: %w", err)
	}
	byProject := map[string][]route.Proposal{}
	for _, p := range pending {
		byProject[p.Project] = append(byProject[p.Project], p)
	}
	var backlog Backlog
	for _, name := range slices.Sorted(maps.Keys(byProject)) {
		subjects, now, err := study(ctx, store, name, byProject[name], opts)
		if err != nil {
			return nil, err
		}
		tellApart(subjects)
		slices.SortStableFunc(subjects, func(a, b *subject) int { return cmp.Compare(b.Figures.Impact, a.Figures.Impact) })
		for _, members := range cause.Group(subjects, (*subject).ties) {
			backlog = append(backlog, newGroup(members, opts.MainBranch, now))
		}
	}
	slices.SortStableFunc(backlog, func(a, b Group) int { return cmp.Compare(b.Impact.Score, a.Impact.Score) })
	return backlog, nil
}

// Measure returns a proposal, in whatever state, with its error and its current figures.
func Measure(ctx context.Context, store flakewarden.Store, p route.Proposal, opts Options) (Proposal, error) {
	subjects, _, err := study(ctx, store, p.Project, []route.Proposal{p}, opts)
	if err != nil {
		return Proposal{}, err
	}
	return subjects[0].Proposal, nil
}

func (s *subject) ties() []any {
	type tie struct {
		kind      route.Kind
		by, value string
		family    any
	}
	var ties []any
	add := func(by, value string, family any) {
		if value != "" {
			ties = append(ties, tie{s.Kind, by, value, family})
		}
	}
	family, said := cause.Family(s.flaky.record.Test), cause.Statement(s.failure.Message)
	add("error", cmp.Or(said.Exact, s.failure.Signature.Exact), nil)
	add("values apart", cmp.Or(said.Loose, s.failure.Signature.Loose), family)
	if len(s.failedIn) > 0 {
		runs := record.Digest(s.failedIn...)
		add("runs", runs, family)
		if len(s.failedIn) > 1 { // Unrelated flakes do meet in one run.
			add("runs", runs, nil)
		}
	}
	return ties
}

func newGroup(members []*subject, mainBranch string, now time.Time) Group {
	var g Group
	var tests []flakyTest
	blocked := counter{}
	for _, s := range members {
		g.Members, tests = append(g.Members, s.Proposal), s.flaky.addTo(tests)
		for _, run := range s.blocked {
			blocked.add(run)
		}
	}
	g.Handle, g.Impact, g.Blocked = Handle(g.Proposals()), measure(tests, mainBranch, now), len(blocked)
	for i := range g.Members {
		g.Members[i].Group = g.Handle
	}
	return g
}

// Proposals returns the members as [route.Queue.DecideAll] takes them.
func (g Group) Proposals() []route.Proposal {
	proposals := make([]route.Proposal, len(g.Members))
	for i, m := range g.Members {
		proposals[i] = m.Proposal
	}
	return proposals
}

// Proposals returns the members of every group, in order.
func (b Backlog) Proposals() []route.Proposal {
	var proposals []route.Proposal
	for _, g := range b {
		proposals = append(proposals, g.Proposals()...)
	}
	return proposals
}

// Group returns the group that has the handle. If none has it any longer, the error wraps [route.ErrStale].
func (b Backlog) Group(handle string) (Group, error) {
	i := slices.IndexFunc(b, func(g Group) bool { return strings.EqualFold(g.Handle, handle) })
	if i < 0 {
		const gone = "no group has the handle %q, as when a proposal has joined it, changed or been decided: %w"
		return Group{}, fmt.Errorf(gone, handle, route.ErrStale)
	}
	return b[i], nil
}

// Handle names exactly these proposals with their present content, in whatever order: it is
// a digest of their digests. By it a decision on many binds to what a person was shown.
func Handle(proposals []route.Proposal) string {
	const length = 16
	digests := make([]string, len(proposals))
	for i, p := range proposals {
		digests[i] = p.Digest
	}
	slices.Sort(digests)
	return record.Digest(digests...)[:length]
}
