package checkout

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/scan"
)

// annotate is a flakewarden.Annotator.
func (s *source) annotate(ctx context.Context, c *evidence.Case, v evidence.Verdict) []string {
	if v.Label != evidence.Flaky || c.Test.Name == "" {
		return nil
	}
	place, ok := s.index(ctx).Find(c.Failure())
	if !ok {
		return nil
	}
	class := c.Test.Suite[strings.LastIndexAny(c.Test.Suite, ".$")+1:] // tells apart namesakes in one file
	return s.causes(ctx, c, filepath.Join(s.root(ctx), place.File), class+" "+c.Test.Name)
}

// causes returns a sentence for each of the worst findings that the test's failed
// attempts reached. Source that cannot be read has none.
func (s *source) causes(ctx context.Context, c *evidence.Case, file, test string) []string {
	const most = 3
	scanner, err := s.scanner()
	if err != nil {
		return nil
	}
	name := file
	if relative, err := filepath.Rel(s.root(ctx), file); err == nil {
		name = relative
	}
	name = filepath.ToSlash(name)
	findings, _ := scanner.Reached(ctx, file, test, s.failuresIn(ctx, c, name))
	var notes []string
	for _, f := range findings {
		if len(notes) == most || len(notes) > 0 && f.Severity == scan.Low {
			break
		}
		if f.Category != "complexity" {
			note := fmt.Sprintf("Possible cause at %s:%d (%s): %s %s", name, f.Line, f.Rule, f.Reason, f.Fix)
			notes = append(notes, note)
		}
	}
	return notes
}

// failuresIn returns where in the file each attempt failed, or nothing if the traces do not tell.
func (s *source) failuresIn(ctx context.Context, c *evidence.Case, file string) []scan.Failure {
	var failures []scan.Failure
	for _, r := range c.Failures() {
		// A race detector names lines and lets the test go on, and another commit's lines are not this file's.
		if symptom.Race(r) || !s.holds(ctx, c.Run) {
			return nil
		}
		var failure scan.Failure
		crashed := symptom.Crash(r)
		for _, frame := range symptom.Frames(r.Message + "\n" + r.Stack) {
			if traced, _ := s.index(ctx).Traced(c.Test.Suite, frame.File); traced == file {
				failure.Lines = append(failure.Lines, frame.Line)
				failure.Panicked = failure.Panicked || crashed && frame.Function != ""
			}
		}
		failures = append(failures, failure)
	}
	return failures
}
