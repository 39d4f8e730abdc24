package upkeep

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/route"
)

// A Pruner is a store that can forget runs. The SQLite and PostgreSQL stores are.
type Pruner interface {
	// DeleteRuns removes those of the project's runs that exist, each wholly or not at all.
	DeleteRuns(ctx context.Context, project string, ids ...string) error
	// Compact frees the space of deleted runs and records.
	Compact(ctx context.Context) error
}

// PruneOptions narrow what [Prune] does.
type PruneOptions struct {
	// Projects is nil for every project.
	Projects []string
	// Filed are quarantines that are kept outside the store. They hold history back as its own do.
	Filed []route.Quarantine
	// DryRun only counts.
	DryRun bool
}

// Pruned counts what [Prune] did.
type Pruned struct {
	// Runs were dropped.
	Runs int `json:"runs"`
	// Records (verdicts, proofs of flakes, pages) were dropped.
	Records int `json:"records"`
	// KeptRuns are as old as those that were dropped, but a live quarantine rests on them.
	KeptRuns int `json:"kept_runs"`
}

// Prune drops the runs from before the given time, with their verdicts and what
// the engine learned from them, and frees their space. It keeps proposals, the
// audit trail and people's precedents for ever, and a project's history for as far
// back as its live quarantines rest on it. The engine's store must be a [Pruner].
func Prune(ctx context.Context, engine *flakewarden.Engine, before time.Time, options PruneOptions) (Pruned, error) {
	store, ok := engine.Store().(prunableStore)
	if !ok {
		return Pruned{}, errors.New("this store cannot be pruned: it has to implement upkeep.Pruner")
	}
	if before.IsZero() {
		return Pruned{}, errors.New("pruning needs the time before which history is dropped")
	}
	p := &pruning{
		PruneOptions: options,
		store:        store,
		before:       before,
		held:         map[string]time.Time{},
		doomed:       map[string][]string{},
	}
	if err := p.holdForQuarantines(ctx, engine); err != nil {
		return Pruned{}, err
	}
	if err := p.findRuns(ctx); err != nil {
		return Pruned{}, err
	}
	// Records go first, so that a pruning that is cut short can be finished from the runs that remain.
	for _, kind := range perishableKinds() {
		if err := record.Retry(ctx, func() error { return p.dropRecords(ctx, kind) }); err != nil {
			return p.Pruned, err
		}
	}
	if p.DryRun {
		return p.Pruned, nil
	}
	for project, ids := range p.doomed {
		deleteErr := store.DeleteRuns(ctx, project, ids...) // Some may be gone even so.
		if err := errors.Join(deleteErr, p.dropSummaries(ctx, project)); err != nil {
			return p.Pruned, err
		}
	}
	return p.Pruned, store.Compact(ctx)
}

// dropSummaries leaves no message of a pruned run behind. The next reader makes them again.
func (p *pruning) dropSummaries(ctx context.Context, project string) error {
	if err := history.NoteChange(ctx, p.store, record.Key(project), history.EveryRun()); err != nil {
		return err
	}
	return record.Retry(ctx, func() error {
		all, err := p.store.List(ctx, record.Key(record.Summary, project))
		if err != nil {
			return err
		}
		for i := range all {
			all[i].Value = nil
		}
		return p.store.Put(ctx, all...)
	})
}

type prunableStore interface {
	flakewarden.Store
	Pruner
}

type pruning struct {
	PruneOptions
	Pruned
	store  prunableStore
	before time.Time
	// held is how far back quarantines need a project's history, by the project's part of a key.
	held map[string]time.Time
	// doomed holds the IDs of the runs to drop, by project, and verdicts their records' keys.
	doomed   map[string][]string
	verdicts map[string]bool
}

func (p *pruning) cutoff(projectKey string) time.Time {
	if since, ok := p.held[projectKey]; ok {
		return since
	}
	return p.before
}

func (p *pruning) holdForQuarantines(ctx context.Context, engine *flakewarden.Engine) error {
	live, err := engine.Queue().Quarantined(ctx, p.Projects)
	if err != nil {
		return err
	}
	// The runs that its flake rate came from, and those since, which can trip it.
	for _, q := range live {
		p.hold(q.Project, q.Record.Since, q.LastSeen.Time, q.Decision.At)
	}
	for _, q := range p.Filed {
		if _, holds, err := engine.Queue().Check(ctx, q); err != nil {
			return err
		} else if holds {
			p.hold(q.Project, q.LastSeen.Time, q.ApprovedAt)
		}
	}
	return nil
}

func (p *pruning) hold(project string, times ...time.Time) {
	key := record.Key(project)
	for _, since := range times {
		if !since.IsZero() && since.Before(p.cutoff(key)) {
			p.held[key] = since
		}
	}
}

func (p *pruning) findRuns(ctx context.Context) error {
	p.verdicts = map[string]bool{}
	query := evidence.RunQuery{Projects: p.Projects, Until: p.before, FailedTestsOnly: true}
	for run, err := range p.store.Runs(ctx, query) {
		switch {
		case err != nil:
			return err
		case run.Time.Before(p.cutoff(record.Key(run.Project))):
			p.doomed[run.Project] = append(p.doomed[run.Project], run.ID)
			p.verdicts[record.Key(record.Assessment, run.Project, run.ID)] = true
			p.Runs++
		case run.Time.Before(p.before):
			p.KeptRuns++
		}
	}
	return nil
}

func (p *pruning) dropRecords(ctx context.Context, kind string) error {
	all, err := p.store.List(ctx, record.Key(kind))
	if err != nil {
		return err
	}
	var deletions []evidence.Record
	for _, r := range all {
		projectKey := projectKeyOf(r)
		isProject := func(name string) bool { return record.Key(name) == projectKey }
		if p.Projects != nil && !slices.ContainsFunc(p.Projects, isProject) {
			continue
		}
		if at := commonOf(r).Time; p.verdicts[r.Key] || !at.IsZero() && at.Before(p.cutoff(projectKey)) {
			deletions = append(deletions, evidence.Record{Key: r.Key, Version: r.Version})
		}
	}
	if !p.DryRun {
		if err := p.store.Put(ctx, deletions...); err != nil {
			return err
		}
	}
	p.Records += len(deletions)
	return nil
}
