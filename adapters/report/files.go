package report

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/flakewarden/flakewarden/adapters/report/internal/survey"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/stream"
)

// maxErrors is how many bad files one error names.
const maxErrors = 10

// AddFiles reads each pattern: a file, a folder with all below it, or a glob in
// which ** stands for any number of folders. A file that is named must be a
// report. Of the files that are found, those that hold no test results are passed
// over, as is the JUnit XML that flakewarden wrote. One that is empty or cut off is
// an error, and so is one with results in a format that is not read, unless a report
// that was read has the same. A pattern that yields no report is [ErrNoReport].
//
// A bad file does not stop the rest from being read; the errors are joined.
func (c *Collector) AddFiles(ctx context.Context, patterns ...string) error {
	if len(patterns) == 0 {
		c.losses.Lose("%v", ErrNoReport)
		return ErrNoReport
	}
	var errs []error
	var others []leftOver
	for _, pattern := range patterns {
		other, patternErrs := c.addPattern(ctx, pattern)
		others, errs = append(others, other), append(errs, patternErrs...)
		if ctx.Err() != nil {
			return c.fail(pattern, ctx.Err())
		}
	}
	return joinSome(append(errs, c.checkOthers(ctx, others)...))
}

// Find returns the files that [Collector.AddFiles] would look at for a pattern.
func Find(ctx context.Context, pattern string) ([]string, error) { return expand(ctx, pattern) }

// AddFound reads some of the files that [Find] returned for a folder or glob, such as
// those that are new, by the rules of [Collector.AddFiles] for files that are found.
func (c *Collector) AddFound(ctx context.Context, pattern string, files []string) error {
	left, errs := c.addFound(ctx, pattern, files)
	if ctx.Err() != nil {
		return c.fail(pattern, ctx.Err())
	}
	return joinSome(append(errs, c.checkOthers(ctx, []leftOver{left})...))
}

func joinSome(errs []error) error {
	if len(errs) > maxErrors {
		errs = append(errs[:maxErrors], moreErrors(errs[maxErrors:]).clone())
	}
	return errors.Join(errs...)
}

// moreErrors counts errors in its message, and keeps them for [errors.Is].
type moreErrors []error

func (m moreErrors) Error() string     { return fmt.Sprintf("and %d more", len(m)) }
func (m moreErrors) Unwrap() []error   { return m }
func (m moreErrors) clone() moreErrors { return append(moreErrors(nil), m...) }

// leftOver is the files of a pattern that no reader took.
type leftOver struct {
	pattern string
	files   []string
	barren  bool // The pattern gave neither a report nor an error.
}

func (c *Collector) addPattern(ctx context.Context, pattern string) (left leftOver, errs []error) {
	if info, err := os.Stat(pattern); err == nil && !info.IsDir() {
		if err := c.addFile(ctx, pattern, false); err != nil {
			errs = append(errs, c.fail(pattern, err))
		}
		return left, errs
	}
	files, err := expand(ctx, pattern)
	if err != nil {
		errs = append(errs, c.fail(pattern, err))
	}
	left, unread := c.addFound(ctx, pattern, files)
	left.barren = left.barren && err == nil
	return left, append(errs, unread...)
}

func (c *Collector) addFound(ctx context.Context, pattern string, files []string) (left leftOver, errs []error) {
	judged := 0
	for _, file := range files {
		switch err := c.addFile(ctx, file, true); {
		case ctx.Err() != nil:
			return left, nil
		case errors.Is(err, parse.ErrJudged): // Its tests are on record, and need no twin.
			judged++
		case errors.Is(err, errPassedOver):
			left.files = append(left.files, file)
		case err != nil:
			errs = append(errs, c.fail(file, err))
		}
	}
	left.pattern, left.barren = pattern, len(errs) == 0 && len(left.files)+judged == len(files)
	return left, errs
}

var errBarren = fmt.Errorf("%w; check the path, and that the tests wrote their report", ErrNoReport)

// unreadError is an [ErrFormat] for a file that is a test report after all.
type unreadError struct{}

func (unreadError) Unwrap() error { return ErrFormat }
func (unreadError) Error() string {
	return "it holds test results that cannot be read, and no other report has the same; " +
		"unpack an archive, leave the file out, or have the tests write another format: " + supported
}

// checkOthers refuses the files whose results would be lost. It comes last, as a twin may be anywhere.
func (c *Collector) checkOthers(ctx context.Context, others []leftOver) (errs []error) {
	var read readTests
	for _, left := range others {
		for _, file := range left.files {
			results, err := survey.File(ctx, file)
			if err == nil && results.Found() {
				if read == nil {
					read = indexTests(c.parts)
				}
				if !read.hold(results) {
					err = unreadError{}
				}
			}
			if err != nil {
				errs = append(errs, c.fail(file, err))
			}
			if ctx.Err() != nil {
				return errs
			}
		}
		if left.barren {
			errs = append(errs, c.fail(left.pattern, errBarren))
		}
	}
	return errs
}

func (c *Collector) addFile(ctx context.Context, name string, found bool) error {
	file, err := stream.Open(ctx.Done(), name)
	if err != nil {
		return errors.Unwrap(err) // The caller names the file.
	}
	defer file.Close()
	info, err := os.Stat(name)
	if err == nil && info.Size() > parse.MaxReportBytes && (!found || survey.NamedLikeReport(name)) {
		return parse.ErrReportSize
	}
	return c.add(ctx, name, file, found)
}
