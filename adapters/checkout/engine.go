package checkout

import (
	"context"
	"slices"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/adapters/owners"
	"github.com/flakewarden/flakewarden/classifier/llm"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
	"github.com/flakewarden/flakewarden/route/repair"
)

// Engine is an engine on a checkout's store. Close it when done.
type Engine struct {
	*flakewarden.Engine
	options []flakewarden.Option
	store   store // nil if history is in memory
	// refresh, if set, brings the store's summaries up to date.
	refresh func()
}

// Open opens the store, making it if need be, and returns an engine that is wired
// as the command's is. It has the [Checkout.JudgingOptions], honours the base
// branch's quarantine file, names owners, drafts repairs, and notes flaky patterns
// in a test's source. Options in more outrank these, but cannot replace the store.
//
// The engine remembers what it read of the work tree, so open a new one after a pull.
func (c *Checkout) Open(ctx context.Context, more ...flakewarden.Option) (*Engine, error) {
	judging, model, err := c.judging()
	if err != nil {
		return nil, err
	}
	store, err := openStore(ctx, c.location())
	if err != nil {
		return nil, err
	}
	options := slices.Concat(judging, c.repositoryOptions(model, store), more)
	engine, err := flakewarden.New(append(options, flakewarden.WithStore(store))...)
	if err != nil {
		_ = store.Close() // Nothing was written.
		return nil, err
	}
	refresh := func() { c.noteUnsummed(ctx, insight.KeepUp(ctx, store, c.Project(ctx), c.InsightOptions())) }
	return &Engine{Engine: engine, options: options, store: store, refresh: refresh}, nil
}

// OpenHistory is [Checkout.Open] for a caller that records no run. Where there is no
// store it makes none: it leaves a note, and the engine has an empty history in memory.
func (c *Checkout) OpenHistory(ctx context.Context) (*Engine, error) {
	if !c.noteMissingStore() {
		e, err := c.Open(ctx)
		if err == nil {
			e.refresh = nil
		}
		return e, err
	}
	options := []flakewarden.Option{flakewarden.WithClock(c.options.Now)}
	empty, err := flakewarden.New(options...)
	if err != nil {
		return nil, err
	}
	return &Engine{Engine: empty, options: options}, nil
}

// With returns another engine on the same store, wired as e is and then by more.
// It is the way to plug in a part that needs the store itself, such as a reviewer.
func (e *Engine) With(more ...flakewarden.Option) (*flakewarden.Engine, error) {
	return flakewarden.New(append(slices.Concat(e.options, more), flakewarden.WithStore(e.Store()))...)
}

// Close sums up what was recorded, as [insight.KeepUp] does, and closes the store.
func (e *Engine) Close() error {
	if e.store == nil {
		return nil
	}
	if e.refresh != nil {
		e.refresh()
		e.refresh = nil
	}
	return e.store.Close()
}

// closeAfter is for a defer. It keeps the first error.
func (e *Engine) closeAfter(err *error) {
	if closeErr := e.Close(); *err == nil {
		*err = closeErr
	}
}

// JudgingOptions returns what the settings say about verdicts: the main branch, the
// thresholds, the model and the embedder. They look at neither the store nor the
// repository, and so suit a replay of past runs.
func (c *Checkout) JudgingOptions() ([]flakewarden.Option, error) {
	options, _, err := c.judging()
	return options, err
}

// judging also returns the model, or nil, so that repairs can share its budget.
func (c *Checkout) judging() ([]flakewarden.Option, *llm.Classifier, error) {
	limits := c.settings.Thresholds
	options := []flakewarden.Option{
		flakewarden.WithLogger(c.options.Logger),
		flakewarden.WithMainBranch(c.settings.MainBranch),
		flakewarden.WithFailOnFlake(c.settings.FailOnFlake),
		flakewarden.WithThresholds(flakewarden.Thresholds{
			SteadyRuns: limits.SteadyRuns, MaxNewFailures: limits.MaxNewFailures,
		}),
	}
	if len(c.settings.NeverQuarantine) > 0 {
		options = append(options, flakewarden.WithNeverQuarantine(c.settings.neverQuarantined))
	}
	if c.settings.RepeatedNamesAreRetries {
		options = append(options, flakewarden.WithRepeatedNamesAsRetries())
	}
	models, model, err := c.modelOptions()
	return append(options, models...), model, err
}

// repositoryOptions returns the parts that look at the repository. Each does so only
// once a failure needs it, so that a green run pays for none.
func (c *Checkout) repositoryOptions(model *llm.Classifier, records evidence.Records) []flakewarden.Option {
	source, finder := newSource(c), c.owners()
	repairs := drafter{source: source}
	if model != nil && c.settings.Model.Repairs {
		repairs.options.Model, repairs.options.Records = model.Complete, records
	}
	return []flakewarden.Option{
		flakewarden.WithClock(c.options.Now),
		flakewarden.WithQuarantines(func(ctx context.Context) ([]route.Quarantine, error) {
			return c.baseQuarantines(ctx, recentDeletions)
		}),
		flakewarden.WithSource(source.read),
		flakewarden.WithOwners(finder.Ownership),
		flakewarden.WithAnnotator(source.annotate),
		flakewarden.WithRouter(route.Policy{
			Logger:   c.options.Logger,
			Days:     c.settings.QuarantineDays,
			Owner:    finder.Owner,
			Drafters: []route.Drafter{repairs},
		}),
	}
}

func (c *Checkout) owners() *owners.Finder {
	return owners.New(owners.Options{
		Dir: c.options.Dir, MainBranch: c.settings.MainBranch, Assigned: c.settings.Owners,
	})
}

// drafter is the repair agent, with its root found on first use.
type drafter struct {
	source  *source
	options repair.Options
}

func (d drafter) Draft(ctx context.Context, c *evidence.Case, v evidence.Verdict) ([]route.Proposal, error) {
	d.options.Root = d.source.root(ctx)
	d.options.Findings = func(ctx context.Context, file, test string) []string {
		return d.source.causes(ctx, c, file, test)
	}
	return repair.New(d.options).Draft(ctx, c, v)
}
