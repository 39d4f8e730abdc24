package parttest

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/memstore"
	"github.com/flakewarden/flakewarden/route"
)

// People stands in for those whom a reviewer asks, as a fake of their chat or tracker does.
type People struct {
	// Reviewer returns one that asks these people, as a process that has just started would have it.
	Reviewer func() flakewarden.Reviewer
	// Questions returns how many times they have been asked about anything.
	Questions func() int
	// Answer has one of them approve or reject the proposal, in the question about that very revision.
	Answer func(p route.Proposal, state route.State)
	// Now is their clock, by which proposals are dated. The default is [time.Now].
	Now func() time.Time
}

// Reviewer checks each rule of the contract in a subtest that is named for it. It calls
// open for each, which returns people who have not been asked anything.
func Reviewer(t *testing.T, open func(t *testing.T) People) {
	for _, r := range reviewerRules() {
		t.Run(r.name, func(t *testing.T) {
			if err := checkReviewer(t.Context(), r, open(t)); err != nil {
				t.Error(err)
			}
		})
	}
}

type reviewerSubject struct {
	People
	reviewer flakewarden.Reviewer
	// revised is first with other content.
	first, revised, other route.Proposal
}

func checkReviewer(ctx context.Context, r rule[reviewerSubject], people People) error {
	s := reviewerSubject{People: people, reviewer: people.Reviewer()}
	queue := route.NewQueue(memstore.New(), route.Options{Now: people.Now})
	var errs []error
	submit := func(name, signature string, days int) route.Proposal {
		queued, err := queue.Submit(ctx, route.Proposal{
			Kind: route.KindQuarantine, Test: evidence.Test{Suite: "shop/cart", Name: name}, Signature: signature, Days: days,
			Message: "LockTimeout: the lock was not released", Evidence: []string{"It passed on retry."},
		})
		errs = append(errs, err)
		return append(queued, route.Proposal{})[0]
	}
	s.first, s.revised = submit("TestLock", "0123456789abcdef", 7), submit("TestLock", "0123456789abcdef", 30)
	s.other = submit("Test \"odd\" <text>", "fedcba9876543210", 7)
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return withoutPanic(func() error { return r.check(ctx, s) })
}

func reviewerRules() []rule[reviewerSubject] {
	return []rule[reviewerSubject]{
		{"asks once, and decides nothing until a person has", func(ctx context.Context, s reviewerSubject) error {
			return errors.Join(s.undecided(ctx, s.first), s.undecided(ctx, s.first), s.asked(1))
		}},
		{"does not ask again after a restart", func(ctx context.Context, s reviewerSubject) error {
			err := s.undecided(ctx, s.first)
			s.reviewer = s.Reviewer()
			return errors.Join(err, s.undecided(ctx, s.first), s.asked(1))
		}},
		{"gives an approval with the person and the digest", func(ctx context.Context, s reviewerSubject) error {
			return s.answered(ctx, route.Approved)
		}},
		{"gives a rejection with the person and the digest", func(ctx context.Context, s reviewerSubject) error {
			return s.answered(ctx, route.Rejected)
		}},
		{"keeps an answer to its own proposal", func(ctx context.Context, s reviewerSubject) error {
			return errors.Join(s.answered(ctx, route.Approved), s.undecided(ctx, s.other))
		}},
		{"asks anew about other content, which no earlier answer approves",
			func(ctx context.Context, s reviewerSubject) error {
				return errors.Join(s.answered(ctx, route.Approved), s.undecided(ctx, s.revised), s.asked(2))
			}},
		{"may be called from several goroutines", func(ctx context.Context, s reviewerSubject) error {
			var group errgroup.Group
			for _, p := range []route.Proposal{s.first, s.other} {
				group.Go(func() error { return withoutPanic(func() error { return s.undecided(ctx, p) }) })
			}
			return errors.Join(group.Wait(), s.asked(2))
		}},
		{"returns soon after its context ends", func(ctx context.Context, s reviewerSubject) error {
			return returnsOnceEnded(ctx, func(ctx context.Context) { _, _ = s.reviewer.Review(ctx, s.first) })
		}},
	}
}

func (s reviewerSubject) review(ctx context.Context, p route.Proposal) (route.Decision, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	d, err := s.reviewer.Review(ctx, p)
	if err != nil {
		return d, fmt.Errorf("it failed (%w); until there is an answer, return the zero Decision at once", err)
	}
	return d, nil
}

func (s reviewerSubject) undecided(ctx context.Context, p route.Proposal) error {
	d, err := s.review(ctx, p)
	if err == nil && d.State != "" && d.State != route.Pending {
		return fmt.Errorf("revision %d of %q is %s, though nobody has answered that one", p.Revision, p.Test, d.State)
	}
	return err
}

// answered has the first proposal asked about and answered, and a new process fetch the answer.
func (s reviewerSubject) answered(ctx context.Context, state route.State) error {
	if err := s.undecided(ctx, s.first); err != nil {
		return err
	}
	s.Answer(s.first, state)
	s.reviewer = s.Reviewer()
	switch d, err := s.review(ctx, s.first); {
	case err != nil:
		return err
	case d.State != state:
		return fmt.Errorf("the decision's State is %q, though a person %s it", d.State, state)
	case d.By == "":
		return errors.New("the decision names no person; set By")
	case d.Digest != s.first.Digest:
		return errors.New("the decision lacks the proposal's digest; set Digest to that of the proposal that was shown")
	}
	return nil
}

func (s reviewerSubject) asked(want int) error {
	if got := s.Questions(); got != want {
		return fmt.Errorf("people were asked %d times, and should have been %d: once for each digest", got, want)
	}
	return nil
}
