package flakewarden

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/flakewarden/flakewarden/classifier"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/clone"
	"github.com/flakewarden/flakewarden/internal/grounding"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/judge"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
	"github.com/flakewarden/flakewarden/scorer"
)

// parts calls the plugged-in parts about the cases of one run. A call gets a copy of
// the case, so that nothing a part does to it can reach the judge, and a panic is
// an error.
type parts struct {
	*Engine
	// results are the run's, which the parts share.
	results []evidence.Result
}

// handOver takes the results out of the engine's run, and gives them to the parts.
// A copy of 100,000 would add a quarter to a triage's memory, and the engine needs
// no more of them than its cases hold.
func (e *Engine) handOver(run *evidence.Run) parts {
	p := parts{Engine: e, results: run.Results}
	run.Results = nil
	clone.Detach(p.results)
	return p
}

// caseFor returns the case as a part may have it. The default scorer and classifier
// only read, which spares half of the copying of histories.
func (p parts) caseFor(part any, c *evidence.Case) *evidence.Case {
	switch part.(type) {
	case scorer.Rules, classifier.Offline:
		return c
	}
	return clone.Case(c, p.results)
}

// judgedCase is caseFor for a part that is asked after the verdict.
func (p parts) judgedCase(ctx context.Context, c *evidence.Case) *evidence.Case {
	if clone.IsWaived(ctx) {
		return c
	}
	return clone.Case(c, p.results)
}

// score returns the scorer's statistics and its opinion, which is empty if it abstains.
func (p parts) score(c *evidence.Case) (evidence.Score, judge.Opinion) {
	given := p.caseFor(p.scorer, c)
	score, err := contain(func() (evidence.Score, error) { return clone.Score(p.scorer.Score(given)), nil })
	if err == nil && score.Label != "" {
		err = grounding.Check(score.Judgement, nil)
	}
	if err != nil {
		return score, p.fault(c, "scorer", err)
	}
	return score, judge.Opinion{Judgement: score.Judgement}
}

// classify returns the classifier's opinion of a case that has its facts.
func (p parts) classify(ctx context.Context, c *evidence.Case) judge.Opinion {
	given := p.caseFor(p.classifier, c)
	j, err := within(ctx, p.classifierTimeout, func(ctx context.Context) (evidence.Judgement, error) {
		j, err := p.classifier.Classify(ctx, given)
		return clone.Judgement(j), err
	})
	if err == nil && j.Label == "" {
		return judge.Opinion{Abstained: true}
	}
	if err := cmp.Or(err, grounding.Check(j, c.Facts)); err != nil {
		return p.fault(c, "classifier", err)
	}
	return judge.Opinion{Judgement: j}
}

// supplyFacts adds the program's own facts to the case, and returns a sentence on each finder that failed.
func (p parts) supplyFacts(ctx context.Context, c *evidence.Case) (faults []string) {
	for _, find := range p.facts {
		given := p.caseFor(find, c)
		more, err := within(ctx, p.classifierTimeout, func(ctx context.Context) ([]evidence.Fact, error) {
			return find(ctx, given)
		})
		if err == nil {
			c.Facts, err = grounding.Supply(c.Facts, more)
		}
		if err != nil {
			faults = append(faults, p.report(c, "finder of facts", "the classifier goes without them", err)+".")
		}
	}
	return faults
}

// fault logs that a part gave no usable answer, and says so in the judge's terms.
func (p parts) fault(c *evidence.Case, part string, err error) judge.Opinion {
	return judge.Opinion{Fault: p.report(c, part, "the failure counts as a real defect", err)}
}

// report logs a part's error and what follows from it, and returns the start of a sentence for the verdict.
func (p parts) report(c *evidence.Case, part, consequence string, err error) string {
	cause := text.Line(redact.Secrets(err.Error()), 300)
	p.logger.Warn("the "+part+" failed, so "+consequence, "test", c.Test.String(), "error", cause)
	return fmt.Sprintf("The %s failed (%s)", part, cause)
}

// annotate adds the annotators' reasons to the verdict.
func (p parts) annotate(ctx context.Context, c *evidence.Case, v *evidence.Verdict) {
	for _, annotator := range p.annotators {
		given := p.judgedCase(ctx, c)
		more, err := contain(func() ([]string, error) { return annotator(ctx, given, clone.Verdict(*v)), nil })
		if err != nil {
			p.logger.WarnContext(ctx, "an annotator failed", "test", c.Test.String(), "error", err)
		}
		judge.AddReasons(v, more...)
	}
}

// findOwner sets the verdict's owner and place.
func (p parts) findOwner(ctx context.Context, c *evidence.Case, v *evidence.Verdict) {
	if p.owners == nil {
		return
	}
	given := p.judgedCase(ctx, c)
	found, err := contain(func() (evidence.Ownership, error) { return p.owners(ctx, given), nil })
	if err != nil {
		p.logger.WarnContext(ctx, "the owner finder failed", "test", c.Test.String(), "error", err)
	}
	judge.SetOwnership(v, found)
}

// route returns the router's plan. If the router fails, the plan is to escalate, and the
// verdict says why. The error is that of a plan which no router may make.
func (p parts) route(ctx context.Context, c *evidence.Case, v *evidence.Verdict) (_ route.Plan, invalid error) {
	given := p.judgedCase(ctx, c)
	plan, err := contain(func() (route.Plan, error) { return p.router.Route(ctx, given, clone.Verdict(*v)) })
	if err == nil {
		if err = plan.Validate(); err == nil {
			return plan, nil
		}
		invalid = fmt.Errorf("route the failure of %s: %w", c.Test, err)
	}
	if ctx.Err() == nil {
		judge.AddReasons(v, p.report(c, "router", "the failure is escalated", err)+".")
	}
	return route.Plan{Action: evidence.Escalate}, invalid
}

// routeRecovery returns what the router proposes for a failure that has come and gone.
func (e *Engine) routeRecovery(ctx context.Context, f history.Failure) []route.Proposal {
	router, hears := e.router.(RecoveryRouter)
	if !hears {
		return nil
	}
	proposals, err := contain(func() ([]route.Proposal, error) {
		q := evidence.HistoryQuery{Project: f.Run.Project, Tests: []evidence.Test{f.Test}, Limit: history.LongWindow}
		histories, err := history.Read(ctx, e.store, q)
		if err != nil {
			return nil, err
		}
		c := history.NewCase(f.Run, []evidence.Result{f.Result}, histories[0], e.historyOptions(f.Run, true))
		given := clone.Case(c, nil)
		given.Run.Results = given.Attempts
		return router.RouteRecovery(ctx, given)
	})
	if err != nil && ctx.Err() == nil {
		e.logger.WarnContext(ctx, "the router failed, so no quarantine is proposed",
			"test", f.String(), "error", redact.Secrets(err.Error()))
		return nil
	}
	return proposals
}

// askSource returns how intake reads the run's source files, or nil if there is no reader.
func (e *Engine) askSource(
	ctx context.Context, read SourceReader, run evidence.Run,
) func(evidence.Test, string) []byte {
	if read == nil {
		return nil
	}
	run.Results = nil
	return func(test evidence.Test, file string) []byte {
		content, err := contain(func() ([]byte, error) { return read(ctx, run, test, file), nil })
		if err != nil {
			e.logger.WarnContext(ctx, "the source reader failed", "file", file, "error", redact.Secrets(err.Error()))
		}
		return content
	}
}

// within is [contain] with a time limit. A part that ignores its context must not hang the build.
func within[T any](ctx context.Context, limit time.Duration, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	type reply struct {
		result T
		err    error
	}
	replies := make(chan reply, 1)
	go func() {
		result, err := contain(func() (T, error) { return call(ctx) })
		replies <- reply{result, err}
	}()
	select {
	case r := <-replies:
		return r.result, r.err
	case <-ctx.Done():
		var none T
		return none, fmt.Errorf("no answer in time: %w", ctx.Err())
	}
}

// contain turns a plugged-in part's panic into an error.
func contain[T any](call func() (T, error)) (result T, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return call()
}
