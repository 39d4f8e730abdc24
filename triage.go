package flakewarden

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/clone"
	"github.com/flakewarden/flakewarden/internal/grounding"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/intake"
	"github.com/flakewarden/flakewarden/internal/judge"
	"github.com/flakewarden/flakewarden/internal/precedent"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/review"
	"github.com/flakewarden/flakewarden/internal/snapshot"
	"github.com/flakewarden/flakewarden/route"
)

// Triage records the run, judges each test that failed in it, and queues what
// the router proposes. If the store has a run with that ID, the two add up and
// the whole is judged; if that run is of another commit, this one is kept apart as
// "ID@commit". A run with no ID is given one, and one with no time the clock's. The
// caller's run is not changed.
//
// An error never means that the run is green. It means that there is no verdict, unless it wraps
// [route.ErrInvalidPlan]: the router then needs mending, and the assessment comes too.
func (e *Engine) Triage(ctx context.Context, run evidence.Run) (*Assessment, error) {
	r, err := e.record(ctx, run, e.source)
	if err != nil {
		return nil, err
	}
	whole := r.run
	releases, err := r.review.Releases(ctx)
	if err != nil {
		return nil, fmt.Errorf("check the quarantines for fixes: %w", err)
	}
	t, err := e.judge(ctx, whole, r.review, e.historyOptions(whole, r.datedNow))
	if err != nil {
		return nil, err
	}
	if err := e.precedents.SaveVectors(ctx, e.now()); err != nil {
		e.logger.WarnContext(ctx, "the embedder's vectors were not stored, and will be fetched again", "error", err)
	}
	pending, err := t.propose(ctx, r.recoveries, releases)
	if err != nil {
		return nil, fmt.Errorf("queue the proposals of run %q: %w", whole.ID, err)
	}
	a := t.assessment()
	if err := e.keep(ctx, a); err != nil {
		return nil, fmt.Errorf("store the verdicts of run %q: %w", whole.ID, err)
	}
	e.askBriefly(ctx, pending)
	return a, r.review.Refused
}

// Judge returns the verdicts that [Engine.Triage] would on the run as given, but
// records and proposes nothing. A test framework can call it as each test fails,
// and record the whole run at the end: given one test alone, it misses no others.
func (e *Engine) Judge(ctx context.Context, run evidence.Run) (*Assessment, error) {
	datedNow := run.Time.IsZero()
	run, err := e.prepare(ctx, run, e.source, false)
	if err != nil {
		return nil, err
	}
	run.Ordered = true
	options := e.historyOptions(&run, datedNow)
	options.UnderWay = !slices.ContainsFunc(run.Results, func(r evidence.Result) bool {
		return r.Test != run.Results[0].Test
	})
	t, err := e.judge(ctx, &run, e.coordinator().Begin(&run), options)
	if err != nil {
		return nil, err
	}
	return t.assessment(), nil
}

// Cases returns what history says about each test that failed in the run, in the order of
// [evidence.Run.Failed], before any part is asked. It records nothing.
func (e *Engine) Cases(ctx context.Context, run evidence.Run) ([]*evidence.Case, error) {
	datedNow := run.Time.IsZero()
	run, err := e.prepare(ctx, run, e.source, false)
	if err != nil {
		return nil, err
	}
	return history.Cases(ctx, e.store, &run, e.historyOptions(&run, datedNow))
}

// Record adds the run to history without judging it. A failure that it shows to have
// come and gone renews its quarantine, or is proposed for one.
func (e *Engine) Record(ctx context.Context, run evidence.Run) error {
	source := e.source
	if !run.Time.IsZero() { // A past run is not of the source at hand.
		source = nil
	}
	r, err := e.record(ctx, run, source)
	if err != nil {
		return err
	}
	if err := r.review.ProposeRecoveries(ctx, r.recoveries); err != nil {
		return fmt.Errorf("queue the proposals of run %q: %w", r.run.ID, err)
	}
	return r.review.Refused
}

// prepare returns a copy of the run that is fit to keep and judge.
func (e *Engine) prepare(
	ctx context.Context, run evidence.Run, source SourceReader, keepPages bool,
) (evidence.Run, error) {
	run, err := intake.Prepare(run, intake.Options{
		Now: e.now, TrustNamesakes: e.trustNamesakes, Source: e.askSource(ctx, source, run),
		InPlace: clone.IsWaived(ctx),
	})
	if err != nil {
		return run, err
	}
	keeper := snapshot.Keeper{Records: e.store, Logger: e.logger}
	if !history.IsMain(run.Branch, e.mainBranch) {
		keeper.Branch = run.Branch
	}
	err = intake.ComparePages(ctx, &run, keeper, keepPages)
	return run, err
}

// recorded is a run as the store now has it.
type recorded struct {
	run *evidence.Run
	// datedNow is whether it got its time just now.
	datedNow   bool
	recoveries []history.Recovery
	review     *review.Session
}

func (e *Engine) record(ctx context.Context, given evidence.Run, source SourceReader) (recorded, error) {
	run, err := e.prepare(ctx, given, source, true)
	if err != nil {
		return recorded{}, err
	}
	if err := intake.KeepApart(ctx, e.store, &run); err != nil {
		return recorded{}, err
	}
	whole, err := e.store.Record(ctx, run)
	if err != nil {
		return recorded{}, fmt.Errorf("record run %q: %w", run.ID, err)
	}
	if err := history.NoteChange(ctx, e.store, record.Key(whole.Project), whole.Time); err != nil {
		return recorded{}, fmt.Errorf("record run %q: %w", run.ID, err)
	}
	if len(whole.Results) == len(run.Results) { // It is all there is, and its order is known whatever the store keeps.
		whole.Results, whole.Ordered = run.Results, true
	}
	if len(whole.Experiments) == 0 { // A store need not keep them, and a verdict must not miss them.
		whole.Experiments = run.Experiments
	}
	whole = intake.WithAttachments(whole, &run)
	r := recorded{run: &whole, datedNow: given.Time.IsZero() && whole.Time.Equal(run.Time)}
	r.review = e.coordinator().Begin(r.run)
	if r.recoveries, err = e.learn(ctx, r); err != nil {
		return r, fmt.Errorf("learn from run %q: %w", run.ID, err)
	}
	return r, nil
}

// learn keeps what the run proves, and returns the failures that it shows to have come and gone.
func (e *Engine) learn(ctx context.Context, r recorded) ([]history.Recovery, error) {
	if err := history.WatchStandIns(ctx, e.store, r.run); err != nil {
		return nil, err
	}
	proved, err := history.ProvedBy(ctx, e.store, r.run)
	if err != nil {
		return nil, err
	}
	if err := precedent.Learn(ctx, e.store, r.run, proved); err != nil {
		return nil, err
	}
	recoveries, err := history.Recoveries(ctx, e.store, r.run, proved, e.mainBranch)
	if err != nil || review.IsCopying(ctx) {
		return nil, err
	}
	if err := history.NoteFlakes(ctx, e.store, recoveries, e.mainBranch, e.now()); err != nil {
		return nil, err
	}
	return recoveries, r.review.Update(ctx, recoveries)
}

// triage is the state of one run on its way to an assessment.
type triage struct {
	parts
	// run has no results, which are the parts' now; counts tallies them.
	run    *evidence.Run
	counts evidence.Counts
	rules  judge.Table
	judged *judge.Run
	review *review.Session
	// verdicts has one for each of judged.Failures.
	verdicts []evidence.Verdict
}

func (e *Engine) historyOptions(run *evidence.Run, datedNow bool) history.Options {
	options := history.Options{
		MainBranch: e.mainBranch, SteadyRuns: e.thresholds.SteadyRuns, MaxNewFailures: e.thresholds.MaxNewFailures,
	}
	if !datedNow { // A run of this moment is judged by all history, whatever other machines' clocks said.
		options.Until = run.Time
	}
	return options
}

// judge gathers the evidence and the opinions on each failure, and has the rules decide.
// It uses up the run's results.
func (e *Engine) judge(
	ctx context.Context, run *evidence.Run, session *review.Session, options history.Options,
) (*triage, error) {
	cases, err := history.Cases(ctx, e.store, run, options)
	if err != nil {
		return nil, err
	}
	asEver, err := history.AlwaysSkipped(ctx, e.store, run, options)
	if err != nil {
		return nil, err
	}
	run.AllowEmpty = run.AllowEmpty || asEver
	t := &triage{
		parts: parts{Engine: e}, run: run, counts: run.Counts(), review: session,
		rules: judge.FromContext(ctx), judged: judge.NewRun(run, cases, options),
	}
	t.judged.FailOnNewFlake, t.judged.FailOnAnyFlake = e.failOn == NewFlakes, e.failOn == AnyFlakes
	if len(t.judged.Failures) == 0 {
		return t, ctx.Err()
	}
	if err := history.FindCompany(ctx, e.store, run, t.judged.Cases(), options); err != nil {
		return nil, err
	}
	if err := history.CheckRecoveries(ctx, e.store, t.judged.Cases(), options); err != nil {
		return nil, fmt.Errorf("read the earlier failures: %w", err)
	}
	if err := t.cover(ctx); err != nil {
		return nil, fmt.Errorf("read the quarantines: %w", err)
	}
	if err := history.FindLosses(ctx, e.store, run, t.judged.MayHaveLostTests(), options); err != nil {
		return nil, err
	}
	t.parts = e.handOver(run)
	finder, err := e.precedents.Finder(ctx, run.Project, options.Until)
	if err != nil {
		return nil, err
	}
	t.scoreAll()
	for _, f := range t.judged.Failures {
		t.verdicts = append(t.verdicts, t.decide(ctx, f, finder))
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// cover sets what quarantines say about each failure.
func (t *triage) cover(ctx context.Context) error {
	quarantines, err := t.review.Quarantines(ctx, t.judged.Cases())
	if err != nil {
		return err
	}
	for _, f := range t.judged.Failures {
		f.Cover = t.rules.Cover(f.Case, quarantines[f.Case.Test], t.now())
		f.Case.Quarantine = f.Cover.ID
	}
	return nil
}

// scoreAll sets each failure's score and hints.
func (t *triage) scoreAll() {
	const failuresPerTask = 100
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for failures := range slices.Chunk(t.judged.Failures, failuresPerTask) {
		group.Go(func() error {
			for _, f := range failures {
				f.Case.Score, f.Scorer = t.score(f.Case)
				f.Case.Hints = judge.Hints(f.Case)
			}
			return nil
		})
	}
	_ = group.Wait() // No task returns an error.
}

// decide returns the verdict on a failure that is scored. It asks the classifier only if the rules want it.
func (t *triage) decide(ctx context.Context, f *judge.Failure, finder *precedent.Finder) evidence.Verdict {
	f.Confirmed = finder.Confirmed(f.Case)
	var faults []string
	if t.rules.NeedsClassifier(f) {
		f.Classifier, faults = t.groundAndClassify(ctx, f.Case, finder)
	}
	v := t.rules.Verdict(f)
	judge.AddReasons(&v, faults...)
	judge.AddReasons(&v, t.review.Outgrown(f.Case.Test))
	t.findOwner(ctx, f.Case, &v)
	t.annotate(ctx, f.Case, &v)
	return v
}

// groundAndClassify also returns a sentence on each finder of facts that failed.
func (t *triage) groundAndClassify(
	ctx context.Context, c *evidence.Case, finder *precedent.Finder,
) (judge.Opinion, []string) {
	if t.noRetrieval {
		c.Precedents = finder.Confirmed(c)
	} else {
		similar, err := contain(func() ([]evidence.Precedent, error) { return finder.Similar(ctx, c) })
		if err != nil {
			return t.fault(c, "search for precedents", err), nil
		}
		c.Precedents = similar
	}
	c.Facts = grounding.Facts(c)
	faults := t.supplyFacts(ctx, c)
	return t.classify(ctx, c), faults
}

// propose queues the releases and what the router proposes, and sets each verdict's
// proposals and action. It returns those that await a person.
func (t *triage) propose(
	ctx context.Context, recoveries []history.Recovery, releases []route.Proposal,
) ([]route.Proposal, error) {
	routed := make([]review.Routed, len(t.verdicts))
	for i, f := range t.judged.Failures {
		plan, invalid := t.route(ctx, f.Case, &t.verdicts[i])
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		routed[i] = review.Routed{Failure: f, Verdict: &t.verdicts[i], Plan: plan}
		t.review.Refused = cmp.Or(t.review.Refused, invalid)
	}
	queued, err := t.review.Propose(ctx, routed, recoveries, releases)
	if err != nil {
		return nil, err
	}
	byTest := map[evidence.Test][]route.Proposal{}
	for _, p := range queued {
		byTest[p.Test] = append(byTest[p.Test], p)
	}
	for _, r := range routed {
		review.NoteProposals(r.Verdict, byTest[r.Verdict.Test()])
		r.Verdict.Action = r.Action(*r.Verdict, r.Plan.Action)
	}
	return slices.DeleteFunc(queued, func(p route.Proposal) bool { return p.State != route.Pending }), nil
}

func (t *triage) assessment() *Assessment {
	a := &Assessment{
		Run: t.run.ID, Project: t.run.Project, Time: t.run.Time, Commit: t.run.Commit, Branch: t.run.Branch,
		Status: Green, Counts: t.counts, Incomplete: t.judged.Incomplete(),
		Verdicts: t.judged.WithParents(t.verdicts),
	}
	blocks, red := t.rules.Outcome(t.judged, a.Verdicts)
	if red {
		a.Status = Red
	} else if blocks {
		a.Status = Retryable
	}
	return a
}
