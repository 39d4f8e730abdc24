// Package intake makes a run fit to store, show and send: checked, redacted,
// bounded and signed, and with what its page snapshots show.
package intake

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// How much text is kept, in bytes. The rest is cut from the middle.
const (
	maxMessage  = 16 << 10
	maxStack    = 64 << 10
	maxLog      = 2 << 20
	maxGreenLog = 16 << 10 // nothing is judged by it
	maxDetail   = 4 << 10  // a commit message, a path, a name of a host or person
)

// resultsPerCore is the fewest results that are worth a core of their own.
const resultsPerCore = 5000

// Options are the engine's settings that bear on intake.
type Options struct {
	// Now dates a run that has no time.
	Now func() time.Time
	// TrustNamesakes takes a repeated test name for one test, whatever produced the report.
	TrustNamesakes bool
	// InPlace changes the given results, and not a copy of them.
	InPlace bool
	// Source returns a file that a test's failure names, or nil. Without it, failures keep the Source that they have.
	Source func(test evidence.Test, file string) []byte
}

// Prepare returns a copy of the run that is fit to keep. Preparing it again changes nothing.
func Prepare(run evidence.Run, options Options) (evidence.Run, error) {
	for _, field := range []*string{&run.Commit, &run.Author, &run.URL, &run.Incomplete, &run.RetryNote, &run.Seed} {
		*field = Detail(*field)
	}
	for _, field := range []*string{&run.Branch, &run.Variant} {
		*field = text.Ends(redact.Name(text.Clean(*field)), maxDetail)
	}
	run.ID, run.Project = redact.Name(storable(run.ID)), storable(run.Project)
	run.Reports = slices.Clone(run.Reports)
	for i, report := range run.Reports {
		run.Reports[i] = redact.Name(storable(report))
	}
	run.ChangedFiles, run.CommitMessages = details(run.ChangedFiles), details(run.CommitMessages)

	given := run.Results
	if !options.InPlace {
		run.Results = make([]evidence.Result, len(given))
	}
	size := max(resultsPerCore, len(given)/runtime.GOMAXPROCS(0)+1)
	source := &sources{read: options.Source}
	var group errgroup.Group
	for from := 0; from < len(given); from += size {
		part := run.Results[from:min(from+size, len(given))]
		group.Go(func() error {
			if !options.InPlace {
				copy(part, given[from:])
			}
			return prepareResults(part, run.Variant, options.TrustNamesakes, source)
		})
	}
	if err := group.Wait(); err != nil {
		return run, fmt.Errorf("run %q: %w", run.ID, err)
	}
	if err := prepareExperiments(&run, source); err != nil {
		return run, fmt.Errorf("run %q: %w", run.ID, err)
	}
	maskNames(run.Results)
	run.Log = scrub(run.Log, logLimit(&run))

	if run.ID == "" {
		run.ID = deriveID(&run)
	}
	if run.Time.IsZero() {
		run.Time = options.Now()
	}
	run.Time = run.Time.UTC().Truncate(time.Millisecond)
	return run, nil
}

func logLimit(run *evidence.Run) int {
	counts := run.Counts()
	lost := run.Incomplete != "" || counts.Passed == 0 || len(run.Reports) < run.ExpectedReports
	if lost || counts.Failed > 0 {
		return maxLog
	}
	return maxGreenLog
}

func prepareResults(results []evidence.Result, runVariant string, trustNamesakes bool, source *sources) error {
	signatures := map[[3]string]evidence.Signature{}
	safeSuite, safeReport := "", "" // Results come suite by suite, so one check serves many.
	for i := range results {
		r := &results[i]
		r.Namesake = r.Namesake && !trustNamesakes
		if r.Suite != safeSuite {
			redactName(r, &r.Suite)
			safeSuite = r.Suite
		}
		if r.Report != safeReport {
			r.Report = redact.Name(storable(r.Report))
			safeReport = r.Report
		}
		if err := prepareResult(r, runVariant); err != nil {
			return fmt.Errorf("%s: %w", redact.Secrets(r.String()), err)
		}
		if r.Outcome != evidence.Fail {
			continue
		}
		source.fill(r)
		said := [3]string{r.Message, r.Stack, fmt.Sprintf("%q", r.Source)}
		if _, known := signatures[said]; !known {
			signatures[said] = symptom.Sign(*r)
		}
		r.Signature = signatures[said]
	}
	return nil
}

func prepareResult(r *evidence.Result, runVariant string) error {
	if r.Outcome != evidence.Pass && r.Outcome != evidence.Fail && r.Outcome != evidence.Skip {
		return fmt.Errorf("the outcome is %q; use pass, fail or skip", r.Outcome)
	}
	if r.Stage < evidence.StageFirst || r.Stage > evidence.StageElsewhere {
		return fmt.Errorf("the stage is %d; use 0 to 3", r.Stage)
	}
	if !slices.Contains([]evidence.Repeat{"", evidence.Sample, evidence.Narrowed, evidence.Altered}, r.Repeat) {
		return fmt.Errorf("the repeat is %q; use sample, narrowed or altered, or none for a true retry", r.Repeat)
	}
	redactName(r, &r.Name)
	redactName(r, &r.Variant)
	if r.Variant != runVariant && !strings.HasPrefix(r.Variant, runVariant+"/") {
		r.Variant = JoinVariants(runVariant, r.Variant)
	}
	r.Seconds = math.Round(r.Seconds*1000) / 1000
	if !(r.Seconds > 0 && r.Seconds < math.MaxInt32) {
		r.Seconds = 0 // A result is never lost over its duration.
	}
	r.Host, r.File = Detail(r.Host), redact.Name(storable(r.File))
	r.Signature = evidence.Signature{}
	if r.Outcome != evidence.Fail {
		r.Message, r.Stack, r.DOMDiff, r.Element, r.Source = "", "", "", nil, nil
		return nil
	}
	race := symptom.Race(*r)
	message, stack := redact.Both(text.Clean(r.Message), text.Clean(r.Stack))
	r.Message, r.Stack = text.Ends(message, maxMessage), text.Ends(stack, maxStack)
	if race && !symptom.Race(*r) {
		r.Stack = text.Ends("WARNING: DATA RACE\n"+r.Stack, maxStack) // The report was in the part that was cut.
	}
	scrubPage(r)
	return nil
}

// scrubPage makes what the result says about the page safe. The caller's element is not changed.
func scrubPage(r *evidence.Result) {
	r.DOMDiff = scrub(r.DOMDiff, maxMessage)
	if el := r.Element; el != nil {
		r.Element = &evidence.Element{Selector: Detail(el.Selector), Fate: el.Fate, Replacement: Detail(el.Replacement)}
	}
}

// scrub redacts before it cuts, so that no secret is cut out of recognition.
func scrub(s string, limit int) string {
	if s == "" {
		return ""
	}
	return text.Ends(redact.Secrets(text.Clean(s)), limit)
}

// Detail makes a short text, such as a name or a note, fit to keep.
func Detail(s string) string { return scrub(s, maxDetail) }

func details(all []string) []string {
	all = slices.Clone(all)
	for i, s := range all {
		all[i] = Detail(s)
	}
	return all
}

// storable changes an identifier as little as databases and JSON require.
func storable(s string) string {
	if s == "" || utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 {
		return s
	}
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}
