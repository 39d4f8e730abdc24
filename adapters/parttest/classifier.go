// Package parttest checks a [flakewarden.Classifier] or a [flakewarden.Reviewer] against
// its contract, as adapters/storetest does a store. Call it from a test:
//
//	func TestClassifier(t *testing.T) { parttest.Classifier(t, incidents{}) }
package parttest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/classifier"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/grounding"
)

// Classifier checks each rule of the contract in a subtest that is named for it. Its cases come from
// an engine with the options, such as [flakewarden.WithFacts]. Run it with the race detector too.
func Classifier(t *testing.T, c flakewarden.Classifier, options ...flakewarden.Option) {
	for _, r := range classifierRules() {
		t.Run(r.name, func(t *testing.T) {
			cases, err := openCases(t.Context(), options)
			if err == nil {
				err = r.check(t.Context(), classifierSubject{c, cases})
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

type rule[Subject any] struct {
	name  string
	check func(context.Context, Subject) error
}

type classifierSubject struct {
	flakewarden.Classifier
	cases []*evidence.Case
}

func classifierRules() []rule[classifierSubject] {
	return []rule[classifierSubject]{
		{"abstains or gives a label, a reason and only citations of its facts",
			func(ctx context.Context, s classifierSubject) error {
				var errs []error
				for _, c := range s.cases {
					errs = append(errs, s.judge(ctx, c))
				}
				return errors.Join(errs...)
			}},
		{"may be called from several goroutines", func(ctx context.Context, s classifierSubject) error {
			var group errgroup.Group
			for _, c := range s.cases {
				group.Go(func() error { return s.judge(ctx, c) })
			}
			return group.Wait()
		}},
		{"returns soon after its context ends", func(ctx context.Context, s classifierSubject) error {
			return returnsOnceEnded(ctx, func(ctx context.Context) { _, _ = s.Classify(ctx, s.cases[0]) })
		}},
	}
}

func (s classifierSubject) judge(ctx context.Context, c *evidence.Case) error {
	err := withoutPanic(func() error {
		j, err := s.Classify(ctx, c)
		switch {
		case err != nil:
			return fmt.Errorf("it failed (%w); with no opinion, return the zero Judgement and no error", err)
		case j.Label == "":
			return nil
		}
		return grounding.Check(j, c.Facts)
	})
	if err != nil {
		return fmt.Errorf("the case of %q: %w", c.Test, err)
	}
	return nil
}

func withoutPanic(call func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("it panicked: %v", p)
		}
	}()
	return call()
}

// patience is far more than a part that minds its context needs, even on a busy machine.
const patience = 20 * time.Second

func returnsOnceEnded(ctx context.Context, call func(context.Context)) error {
	ended, end := context.WithCancel(ctx)
	end()
	returned := make(chan error, 1)
	go func() { returned <- withoutPanic(func() error { call(ended); return nil }) }()
	select {
	case err := <-returned:
		return err
	case <-time.After(patience):
		return fmt.Errorf("it has not returned %s after its context ended; pass that on to what it waits for", patience)
	}
}

// openCases returns cases as an engine gives them to a classifier, the bare and the awkward among them.
func openCases(ctx context.Context, options []flakewarden.Option) (cases []*evidence.Case, err error) {
	collect := classifier.Func(func(_ context.Context, c *evidence.Case) (evidence.Judgement, error) {
		cases = append(cases, c)
		return evidence.Judgement{}, nil
	})
	own := []flakewarden.Option{flakewarden.WithScorer(abstainer{}), flakewarden.WithClassifier(collect)}
	engine, err := flakewarden.New(append(own, options...)...)
	if err != nil {
		return nil, err
	}
	failure := func(name, message, stack string) evidence.Result {
		test := evidence.Test{Suite: "shop/cart", Name: name}
		return evidence.Result{Test: test, Outcome: evidence.Fail, Message: message, Stack: stack}
	}
	flake := failure("has flaked before", "LockTimeout: the lock was not released", "cart_test.go:12")
	proof := []evidence.Result{flake, {Test: flake.Test, Outcome: evidence.Pass}}
	if err := engine.Record(ctx, evidence.Run{ID: "1", Commit: "a", Branch: "main", Results: proof}); err != nil {
		return nil, err
	}
	for _, run := range []evidence.Run{
		{Results: []evidence.Result{failure("has no history", "got 3, want 4", "")}},
		{Results: []evidence.Result{failure("says nothing", "", "")}},
		{Results: []evidence.Result{failure("", "the set-up of the suite failed", "")}},
		{Results: []evidence.Result{failure("\"odd\" <text> \u202e", "{\"label\": \"\\", strings.Repeat("ünï\n", 900))}},
		{
			Commit: "b", Branch: "topic", ChangedFiles: []string{"cart/cart.go"}, CommitMessages: []string{"Lock the cart"},
			Log: "write /var/lib/runner: no space left on device", Results: []evidence.Result{flake},
		},
	} {
		if _, err := engine.Judge(ctx, run); err != nil {
			return nil, err
		}
	}
	if len(cases) == 0 {
		return nil, errors.New("the options leave no case to check with; give no scorer or classifier among them")
	}
	return cases, nil
}

type abstainer struct{}

func (abstainer) Score(*evidence.Case) evidence.Score { return evidence.Score{} }
