package flakewarden

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/flakewarden/flakewarden/classifier"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/evidence/retrieval"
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
	embedder        retrieval.Embedder
	source          SourceReader
	owners          OwnerFinder

	now               func() time.Time
	logger            *slog.Logger
	thresholds        Thresholds
	mainBranch        string
	classifierTimeout time.Duration
	trustNamesakes    bool
	noRetrieval       bool

	precedents *precedent.Library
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
	}
	e.precedents = precedent.NewLibrary(e.store, e.embedder)
	return e, nil
}

// Store returns the engine's store, for reading history. Record runs through the
// engine, which redacts and signs them first.
func (e *Engine) Store() Store { return e.store }
