package flakewarden

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/gate"
	"github.com/flakewarden/flakewarden/internal/grounding"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/joblog"
	"github.com/flakewarden/flakewarden/internal/precedent"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
)

// judged is a case with its verdict.
type judged struct {
	c         *evidence.Case
	scorerErr error
	v         evidence.Verdict
	// quarantine is what the run's quarantines say about the case.
	quarantine gate.Cover
}

// trial is one run under judgement.
type trial struct {
	run *evidence.Run
	// incomplete says why the run lost tests, if it did.
	incomplete string
	// log is what the runner's log says. It is read only if a test failed.
	log joblog.Log
	// own holds the tests that failed by themselves.
	own []*judged
	// parents holds those that failed only through their subtests.
	parents []*evidence.Case
	// subtests lists each parent's failed subtests.
	subtests map[evidence.Test][]evidence.Test
}

func (e *Engine) judge(ctx context.Context, run *evidence.Run, fresh bool) (*trial, error) {
	options := history.Options{MainBranch: e.mainBranch}
	if !fresh {
		options.Until = run.Time
	}
	all, err := history.Cases(ctx, e.store, run, options)
	if err != nil {
		return nil, err
	}
	t := &trial{run: run, subtests: subtestsOf(all), incomplete: lostTests(run, all)}
	var own []*evidence.Case
	for _, c := range all {
		if t.subtests[c.Test] != nil {
			t.parents = append(t.parents, c)
		} else {
			own = append(own, c)
		}
	}
	if t.incomplete != "" && run.Log != "" && !slices.ContainsFunc(own, crashed) {
		own = append(own, e.jobCase(run))
	}
	if len(own) == 0 {
		return t, ctx.Err()
	}
	for _, c := range own {
		t.own = append(t.own, &judged{c: c})
	}
	t.log = joblog.Read(run.Log)
	for _, c := range own {
		c.Testimony = t.log.ExplainAll(c.Failures())
	}
	if err := history.FindCompany(ctx, e.store, run, own); err != nil {
		return nil, err
	}
	if err := e.findQuarantines(ctx, t); err != nil {
		return nil, fmt.Errorf("read the quarantines: %w", err)
	}
	memory, err := e.precedents.Finder(ctx, run.Project, options.Until)
	if err != nil {
		return nil, err
	}
	forEach(t.own, e.score)
	for _, j := range t.own {
		e.decide(ctx, j, memory)
		t.settleBlocking(j)
		e.annotate(ctx, j)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (e *Engine) score(j *judged) {
	c := j.c
	c.Quarantine = j.quarantine.ID
	score, err := contain(func() (evidence.Score, error) { return e.scorer.Score(c), nil })
	if err == nil && score.Label != "" {
		err = grounding.Check(score.Judgement, nil)
	}
	c.Score, c.Hints, j.scorerErr = score, regressionHints(c), err
}

// decide labels one case: the scorer if it is clear, else the classifier, and the guard over both.
func (e *Engine) decide(ctx context.Context, j *judged, memory *precedent.Finder) {
	c := j.c
	judgement, by := c.Score.Judgement, evidence.ByScorer
	if defect, ok := provenDefect(c); ok {
		judgement, by = defect, evidence.ByGuard
	} else if j.scorerErr != nil {
		judgement, by = e.doubt(c, "scorer", j.scorerErr), evidence.ByGuard
	} else if j.quarantine.Steady {
		judgement, by = evidence.Judgement{Label: evidence.RealDefect, Reasons: []string{j.quarantine.Reason}}, evidence.ByGuard
	} else if c.Quarantine != "" && !c.Summary.PassedOnRetry {
		judgement, by = quarantined(c)
	} else if leftOpen(c) || !e.noRetrieval && slices.ContainsFunc(memory.Confirmed(c.Failure().Signature), func(p evidence.Precedent) bool { return p.Label != c.Score.Label }) {
		judgement, by = e.classify(ctx, c, memory)
	}
	if defect, ok := selfExcused(c, judgement); ok {
		judgement, by = defect, evidence.ByGuard
	}
	j.v = verdict(c, judgement, by)
}

// leftOpen reports whether the scorer abstained, or a hint overrules its
// flaky-looking statistics. A pass on a plain retry outranks a hint.
func leftOpen(c *evidence.Case) bool {
	return c.Score.Label == "" || c.Score.Label != evidence.RealDefect && len(c.Hints) > 0 && !c.Summary.PassedOnRetry
}

func (e *Engine) classify(ctx context.Context, c *evidence.Case, memory *precedent.Finder) (evidence.Judgement, evidence.Decider) {
	var err error
	if !e.noRetrieval {
		c.Precedents, err = memory.Similar(ctx, c)
	}
	if err != nil {
		return e.doubt(c, "search for precedents", err), evidence.ByGuard
	}
	c.Facts = grounding.Facts(c)

	ctx, cancel := context.WithTimeout(ctx, e.classifierTimeout)
	defer cancel()
	type reply struct {
		judgement evidence.Judgement
		err       error
	}
	replies := make(chan reply, 1)
	go func() { // A classifier that ignores ctx must not hang the build.
		judgement, err := contain(func() (evidence.Judgement, error) { return e.classifier.Classify(ctx, c) })
		replies <- reply{judgement, err}
	}()
	var r reply
	select {
	case r = <-replies:
	case <-ctx.Done():
		r.err = fmt.Errorf("no answer in time: %w", ctx.Err())
	}
	if err := cmp.Or(r.err, grounding.Check(r.judgement, c.Facts)); err != nil {
		return e.doubt(c, "classifier", err), evidence.ByGuard
	}
	return r.judgement, evidence.ByClassifier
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

// doubt is safety rule 1: a part that fails gives a real defect.
func (e *Engine) doubt(c *evidence.Case, part string, err error) evidence.Judgement {
	cause := text.Line(redact.Secrets(err.Error()), 300)
	e.logger.Warn("the "+part+" failed, so the failure counts as a real defect", "test", c.Test.String(), "error", cause)
	return defect("", "The %s failed (%s), and doubt is a defect.", part, cause)
}

func (e *Engine) annotate(ctx context.Context, j *judged) {
	for _, annotator := range e.annotators {
		v := j.v
		v.Reasons = slices.Clone(v.Reasons)
		more, err := contain(func() ([]string, error) { return annotator(ctx, j.c, v), nil })
		if err != nil {
			e.logger.Warn("an annotator failed", "test", j.c.Test.String(), "error", err)
		}
		j.v.Reasons = append(j.v.Reasons, sentences(more)...)
	}
}

// sentences makes reasons from any source fit to show: one redacted line each, none empty or twice.
func sentences(reasons []string) []string {
	var clean []string
	for _, reason := range reasons {
		if s := text.Line(redact.Secrets(text.Clean(reason)), 600); s != "" && !slices.Contains(clean, s) {
			clean = append(clean, s)
		}
	}
	return clean
}
