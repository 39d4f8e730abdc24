package parttest

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/classifier"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

func TestTheDefaultClassifierPasses(t *testing.T) {
	Classifier(t, classifier.Chain{classifier.Offline{}})
}

func TestAFaultyClassifierIsCaught(t *testing.T) {
	says := func(j evidence.Judgement, err error) classifier.Func {
		return func(context.Context, *evidence.Case) (evidence.Judgement, error) { return j, err }
	}
	reason := []string{"It looks so."}
	for want, faulty := range map[string]classifier.Func{
		"is not a label":            says(evidence.Judgement{Label: "flakey", Reasons: reason}, nil),
		"gave no reason":            says(evidence.Judgement{Label: evidence.Flaky}, nil),
		"which it was not given":    says(evidence.Judgement{Label: evidence.Flaky, Reasons: reason, Citations: []string{"message"}}, nil),
		"return the zero Judgement": says(evidence.Judgement{}, errors.New("no idea")),
		"it panicked": func(_ context.Context, c *evidence.Case) (evidence.Judgement, error) {
			return evidence.Judgement{Reasons: []string{c.History[0].Run.ID}}, nil
		},
		"has not returned": func(context.Context, *evidence.Case) (evidence.Judgement, error) {
			<-time.After(time.Hour)
			return evidence.Judgement{}, nil
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			cases, err := openCases(t.Context(), nil)
			require.NoError(t, err)
			require.Len(t, cases, 5)
			for _, r := range classifierRules() {
				err = errors.Join(err, r.check(t.Context(), classifierSubject{faulty, cases}))
			}
			assert.ErrorContains(t, err, want)
			<-time.After(time.Hour) // The bubble's clock is a fake, and it waits for what was left behind.
		})
	}
}

// desk is a reviewer with a fault, or with none.
type desk struct {
	fault string

	mu        sync.Mutex
	questions int
	asked     map[string]bool
	answers   map[string]route.State
}

func (d *desk) key(p route.Proposal) string {
	switch d.fault {
	case "goes by the ID":
		return p.ID
	case "has one answer":
		return "all"
	}
	return p.Digest
}

func (d *desk) Review(_ context.Context, p route.Proposal) (route.Decision, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.asked[d.key(p)] || d.fault == "nags" {
		d.asked[d.key(p)] = true
		d.questions++
	}
	answer := route.Decision{State: d.answers[d.key(p)], By: "reviewer", Digest: p.Digest}
	switch {
	case answer.State == "" && d.fault == "fails meanwhile":
		return route.Decision{}, errors.New("no answer yet")
	case d.fault == "approves by itself", answer.State != "" && d.fault == "takes no for yes":
		answer.State = route.Approved
	case d.fault == "names nobody":
		answer.By = ""
	case d.fault == "drops the digest":
		answer.Digest = ""
	}
	return answer, nil
}

func people(fault string) People {
	d := &desk{fault: fault, asked: map[string]bool{}, answers: map[string]route.State{}}
	return People{
		Reviewer: func() flakewarden.Reviewer {
			if fault == "forgets" {
				clear(d.asked)
			}
			return d
		},
		Questions: func() int { return d.questions },
		Answer:    func(p route.Proposal, state route.State) { d.answers[d.key(p)] = state },
	}
}

func TestASoundReviewerPasses(t *testing.T) {
	Reviewer(t, func(*testing.T) People { return people("") })
}

func TestAFaultyReviewerIsCaught(t *testing.T) {
	for fault, want := range map[string]string{
		"nags":               "asked 2 times",
		"forgets":            "asked 2 times",
		"goes by the ID":     "revision 2 of",
		"has one answer":     "odd",
		"fails meanwhile":    "return the zero Decision",
		"approves by itself": "nobody has answered",
		"takes no for yes":   "a person rejected it",
		"names nobody":       "set By",
		"drops the digest":   "set Digest",
	} {
		var err error
		for _, r := range reviewerRules() {
			err = errors.Join(err, checkReviewer(t.Context(), r, people(fault)))
		}
		assert.ErrorContains(t, err, want, fault)
	}
}
