package flakewarden

import (
	"context"
	"log/slog"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/evidence/retrieval"
	"github.com/flakewarden/flakewarden/route"
)

// An Option changes one of the engine's defaults.
type Option interface{ apply(*Engine) }

type option func(*Engine)

func (o option) apply(e *Engine) { o(e) }

// WithStore keeps history in s. The caller closes it when done with the engine.
func WithStore(s Store) Option { return option(func(e *Engine) { e.store = s }) }

// WithScorer replaces the scorer.
func WithScorer(s Scorer) Option { return option(func(e *Engine) { e.scorer = s }) }

// WithClassifier replaces the classifier.
func WithClassifier(c Classifier) Option { return option(func(e *Engine) { e.classifier = c }) }

// WithRouter replaces the router.
func WithRouter(r Router) Option { return option(func(e *Engine) { e.router = r }) }

// WithReviewer puts proposals to r as well. They can still be decided in the stored queue.
func WithReviewer(r Reviewer) Option { return option(func(e *Engine) { e.reviewer = r }) }

// WithQuarantines honours quarantines that are kept outside the store, such as
// those that adapters/quarantinefile reads. The limits on an approved one hold
// for these too. Read is called at most once for each run, and must not take them
// from the change under test. If it fails, those that it did return apply, and the
// triage goes on.
//
// It returns nil if it cannot tell, and an empty list if there are none. A quarantine
// that it once gave and now leaves out is deleted, and the store's copy ends too.
func WithQuarantines(read func(context.Context) ([]route.Quarantine, error)) Option {
	return option(func(e *Engine) { e.quarantines = read })
}

// WithNeverQuarantine allows no quarantine of the tests for which never is true. None
// is proposed, and one that was approved does not apply. A true retry still counts.
func WithNeverQuarantine(never func(evidence.Test) bool) Option {
	return option(func(e *Engine) { e.neverQuarantine = never })
}

// WithClock replaces [time.Now].
func WithClock(now func() time.Time) Option { return option(func(e *Engine) { e.now = now }) }

// WithLogger reports trouble that does not stop a triage, such as a classifier's error. Nil is silent.
func WithLogger(l *slog.Logger) Option {
	return option(func(e *Engine) {
		if l != nil {
			e.logger = l
		}
	})
}

// WithMainBranch names the main branch. The default is main or master.
func WithMainBranch(name string) Option { return option(func(e *Engine) { e.mainBranch = name }) }

// Thresholds say when history stops speaking for a failure. Every part goes by them,
// through the case's summary. A field that is zero has its default.
type Thresholds struct {
	// SteadyRuns is how many outright failures in a row, this run's included, make
	// a test broken. The default is 3. A higher one does not prolong a quarantine.
	SteadyRuns int
	// MaxNewFailures is the most unfamiliar failures that a run may have for a
	// familiar one among them to be called flaky. The default is 5.
	MaxNewFailures int
}

// WithThresholds replaces the default thresholds.
func WithThresholds(t Thresholds) Option { return option(func(e *Engine) { e.thresholds = t }) }

// WithClassifierTimeout bounds each call of the classifier. The default is five minutes.
func WithClassifierTimeout(d time.Duration) Option {
	return option(func(e *Engine) { e.classifierTimeout = d })
}

// WithReviewerWait bounds how long a triage waits for the reviewer. The default is a second. The
// reviewer is then asked on in the background, until the triage's context ends. A program that
// is about to exit calls [Engine.AwaitReviewer] or [Engine.CollectReviews].
func WithReviewerWait(d time.Duration) Option { return option(func(e *Engine) { e.reviewerWait = d }) }

// Flakes names some flakes. The zero value names none.
type Flakes string

// The flakes that can be made to fail a run.
const (
	// NewFlakes are those that history does not show apart from the change under test.
	NewFlakes Flakes = "new"
	AnyFlakes Flakes = "any"
)

// Valid reports whether f is one of the constants, or zero.
func (f Flakes) Valid() bool { return f == "" || f == NewFlakes || f == AnyFlakes }

// WithFailOnFlake makes such flakes red, though a retry passes. An approved quarantine still excuses one.
func WithFailOnFlake(f Flakes) Option { return option(func(e *Engine) { e.failOn = f }) }

// WithRetriever searches precedents with r, in place of chromem-go.
func WithRetriever(r retrieval.Retriever) Option {
	return option(func(e *Engine) { e.retrieval.Retriever = r })
}

// WithBatchEmbedder retrieves precedents by embed's vectors, in place of the local embedder's. A triage
// stores them under the name, and they are fetched anew once the embedder gives a text another vector.
func WithBatchEmbedder(name string, embed retrieval.BatchEmbedder) Option {
	return option(func(e *Engine) { e.retrieval.Embed, e.retrieval.EmbedderName = embed, name })
}

// WithEmbedder is [WithBatchEmbedder] for an embedder that takes one text at a time.
func WithEmbedder(embed retrieval.Embedder) Option { return WithBatchEmbedder("", embed.Batch()) }

// WithoutRetrieval searches for no precedents, which shows what they add. What a
// person confirmed still counts for a failure with an alike signature.
func WithoutRetrieval() Option { return option(func(e *Engine) { e.noRetrieval = true }) }

// WithRepeatedNamesAsRetries records a repeated test name as a retry even from a
// producer that can give different tests one name. Use it only if your names are
// unique: otherwise one test's pass excuses another's failure.
func WithRepeatedNamesAsRetries() Option { return option(func(e *Engine) { e.trustNamesakes = true }) }

// A FactFinder returns up to 20 facts of the program's own about a case that the scorer left open,
// such as the incidents that were open at the run's time. The classifier gets them among
// [evidence.Case.Facts], and a verdict quotes those that it cites. They can set a label, and
// never excuse. Their IDs must not be the engine's.
//
// If it fails, the classifier goes without them, and the verdict says so. It has the
// classifier's time-out, and may be called from several goroutines.
type FactFinder func(ctx context.Context, c *evidence.Case) ([]evidence.Fact, error)

// WithFacts adds a finder of facts.
func WithFacts(find FactFinder) Option {
	return option(func(e *Engine) {
		if find != nil {
			e.facts = append(e.facts, find)
		}
	})
}

// An Annotator returns more reasons for a verdict that is already made, such as
// the line of source that is likely to flake. It cannot change the verdict.
type Annotator func(ctx context.Context, c *evidence.Case, v evidence.Verdict) []string

// WithAnnotator adds an annotator. They are asked in the order given.
func WithAnnotator(a Annotator) Option {
	return option(func(e *Engine) {
		if a != nil {
			e.annotators = append(e.annotators, a)
		}
	})
}

// A SourceReader returns the content of a source file as it was in the run, or nil if
// it has none or is in doubt. The file is named as a trace of the test's failure spells
// it: by a path of the machine that ran the test, one from some folder of the project,
// or a bare name. That is untrusted text, and the line that it names is stored, so
// return nothing but the project's own source code.
//
// The run comes without its results, and must not be changed. Within one run, the answer
// for a file stands for every test of that suite. A panic counts as nil. The reader may
// be called from several goroutines, and is never called for a run without failures.
type SourceReader func(ctx context.Context, run evidence.Run, test evidence.Test, file string) []byte

// WithSource has [Engine.Triage] and [Engine.Judge] fill in the [evidence.Result.Source]
// of each failure that has none. [Engine.Record] does so only for a run with no time,
// which is of this moment.
func WithSource(read SourceReader) Option { return option(func(e *Engine) { e.source = read }) }

// An OwnerFinder returns who looks after the case's test, and where the test is written.
// It leaves zero what it does not know, and a panic counts as knowing nothing. The reports'
// word on the file and line stands unless it gives a file.
type OwnerFinder func(ctx context.Context, c *evidence.Case) evidence.Ownership

// WithOwners has each verdict name its test's owner and place, as adapters/owners finds them.
func WithOwners(find OwnerFinder) Option { return option(func(e *Engine) { e.owners = find }) }
