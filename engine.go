package flakewarden

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/flakewarden/flakewarden/classifier"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/memstore"
	"github.com/flakewarden/flakewarden/internal/precedent"
	"github.com/flakewarden/flakewarden/route"
	"github.com/flakewarden/flakewarden/scorer"
)

// Engine records runs and judges their failures. It is safe for concurrent use.
type Engine struct {
	store           Store
	scorer          Scorer
	classifier      Classifier
	router          Router
	reviewer        Reviewer // nil leaves proposals in the stored queue
	annotators      []Annotator
	quarantines     func(context.Context) ([]route.Quarantine, error)
	neverQuarantine func(evidence.Test) bool
	retrieval       precedent.Retrieval
	facts           []FactFinder
	source          SourceReader
	owners          OwnerFinder

	now               func() time.Time
	logger            *slog.Logger
	thresholds        Thresholds
	mainBranch        string
	classifierTimeout time.Duration
	reviewerWait      time.Duration
	failOn            Flakes
	trustNamesakes    bool
	noRetrieval       bool

	precedents *precedent.Library
	// reviews keeps the reviewer from being asked about a proposal while it is still being asked.
	reviews singleflight.Group
	// asking has, as keys, a channel for each triage whose reviewer is still being asked. It is closed at the end.
	asking sync.Map
}

// New returns an engine. With no options it keeps history in memory, and uses
// [scorer.Rules], [classifier.Offline], [route.Policy] and the stored review queue.
func New(options ...Option) (*Engine, error) {
	e := &Engine{
		store:             memstore.New(),
		scorer:            scorer.Rules{},
		classifier:        classifier.Offline{},
		router:            route.Policy{},
		now:               time.Now,
		logger:            slog.New(slog.DiscardHandler),
		classifierTimeout: 5 * time.Minute,
		reviewerWait:      time.Second,
	}
	for _, option := range options {
		if option == nil {
			return nil, errors.New("an option is nil: leave it out")
		}
		option.apply(e)
	}
	switch {
	case e.store == nil, e.scorer == nil, e.classifier == nil, e.router == nil, e.now == nil:
		return nil, errors.New("a store, scorer, classifier, router or clock is nil: " +
			"leave its option out to get the default")
	case e.thresholds.SteadyRuns < 0, e.thresholds.MaxNewFailures < 0:
		return nil, errors.New("a threshold is negative: leave it zero to get the default")
	case e.classifierTimeout <= 0:
		return nil, errors.New("the classifier's time-out must be above zero")
	case e.reviewerWait < 0:
		return nil, errors.New("the wait for the reviewer cannot be negative")
	case e.retrieval.Retriever != nil && e.retrieval.Embed != nil:
		return nil, errors.New("an embedder serves only the default retriever: give WithRetriever or an embedder, not both")
	case !e.failOn.Valid():
		return nil, fmt.Errorf("%q names no flakes to fail on; use %s or %s", e.failOn, NewFlakes, AnyFlakes)
	}
	e.precedents = precedent.NewLibrary(e.store, e.retrieval)
	return e, nil
}

// Store returns the engine's store, for reading history. Record runs through the
// engine, which redacts and signs them first.
func (e *Engine) Store() Store { return e.store }
