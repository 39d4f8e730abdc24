// Package jest reads the report of `jest --json`, and that of Vitest's JSON
// reporter, which has the same shape.
package jest

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Read returns every attempt in the report. A test's suite is its file, from the
// working directory if it lies below that. With an error, the run holds what was
// read before it and is marked incomplete.
func Read(ctx context.Context, r io.Reader) (evidence.Run, error) {
	dir, _ := os.Getwd()
	dir, _ = filepath.EvalSymlinks(dir) // Jest reports real paths.
	report, err := ReadReport(ctx, r, func(file string) string {
		if relative, err := filepath.Rel(dir, file); err == nil && filepath.IsLocal(relative) {
			file = relative
		}
		return strings.ReplaceAll(file, `\`, "/")
	})
	return report.Run, err
}

// Report is a run, with what a caller needs to decide what to run again.
type Report struct {
	Run evidence.Run
	// FailedAsWhole says that the run stopped early, or failed for no file's fault.
	FailedAsWhole bool
	// Unloaded holds what Jest said of each suite that failed before it had any tests.
	Unloaded map[string]string
}

// ReadReport is [Read] for a caller that ran the tests, and so knows which suite
// each file's absolute path stands for.
func ReadReport(ctx context.Context, r io.Reader, suiteOf func(file string) string) (Report, error) {
	p := parser{unloaded: map[string]string{}}
	var hasResults bool
	var started any
	doc := parse.NewJSON(ctx, r)
	members := map[string]any{
		"success":                   &p.success,
		"startTime":                 &started,
		"wasInterrupted":            &p.interrupted,
		"runExecError":              &p.runError,
		"numTotalTestSuites":        &p.totalSuites,
		"numFailedTestSuites":       &p.failedSuites,
		"numRuntimeErrorTestSuites": &p.brokenSuites,
	}
	err := doc.Read(func(key string) {
		if member, wanted := members[key]; wanted {
			doc.Decode(member)
		} else if key == "testResults" {
			hasResults = doc.Array(func() {
				var f file
				if doc.Decode(&f) {
					doc.Stop(p.addFile(&f, parse.Name(suiteOf(f.Name))))
				}
			})
		}
	})
	parse.SourceOf(r).NoteTime(started)
	if err == nil && !hasResults {
		err = fmt.Errorf(`%w: it has no "testResults", as Jest's JSON report has`, parse.ErrFormat)
	}
	report := Report{Unloaded: p.unloaded, FailedAsWhole: err != nil || p.noteLosses()}
	results := p.Results()
	// A file has an entry for each project that ran it, and the report does not say which. So a
	// sample may be of another project, and does not show that the test can pass in the one that failed.
	parse.MarkSamples(results)
	for i := range results {
		results[i].Namesake = results[i].Namesake || results[i].Repeat == evidence.Sample
	}
	p.BlameSetUps(results)
	report.Run, err = p.Run(results, err)
	return report, err
}

type parser struct {
	parse.Builder
	success                   *bool
	interrupted               bool
	runError                  *struct{ Message string }
	totalSuites, failedSuites int
	brokenSuites              *int // Only Jest counts these.

	unloaded     map[string]string
	files        int
	emptyFiles   int
	failedFiles  int
	failedBlocks int // describe blocks around failed tests
	neverEnded   int
	isVitest     bool
}

// noteLosses reports whether the run failed as a whole, and notes why.
func (p *parser) noteLosses() bool {
	switch {
	case p.runError != nil:
		p.Lose("Jest reported an error outside any file (%s)", text.Line(p.runError.Message, 160))
	case p.interrupted, p.brokenSuites != nil && p.files < p.totalSuites:
		p.Lose("Jest stopped before it had run every file")
	case p.neverEnded > 0:
		p.Lose("Vitest stopped with %s not run", text.Count(p.neverEnded, "test"))
	case p.isVitest && p.emptyFiles > 0 && p.failedFiles > 0: // It passes the files that it never got to.
		p.Lose("Vitest stopped at a failure, with %s not run", text.Count(p.emptyFiles, "file"))
	case p.isVitest && p.failedSuites > p.failedFiles+p.failedBlocks:
		// Vitest counts each describe block as a suite, and says no more of one whose hook failed.
		p.Lose("a describe block failed outside its tests")
	case p.success != nil && !*p.success && p.failedFiles == 0:
		p.Lose("the report says that the run failed, and no test did")
	default:
		return false
	}
	return true
}
