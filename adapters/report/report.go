// Package report reads test reports of any supported format, which it tells
// from their content: JUnit XML, `go test -json`, the JSON of Playwright, Jest
// and Vitest, TRX, NUnit 3 and CTRF. Any of them may be gzipped.
package report

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/flakewarden/flakewarden/adapters/report/internal/survey"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
)

// The errors that callers may tell apart with [errors.Is]. The readers of
// single formats return the last three too.
var (
	// ErrNoReport is a missing file, or a folder or pattern that holds no report.
	ErrNoReport = errors.New("no test report found")
	// ErrCutOff is a report that is empty, or stops before its end.
	ErrCutOff = parse.ErrCutOff
	// ErrFormat is input in no supported format.
	ErrFormat = parse.ErrFormat
	// ErrTooLarge is a report past one of the limits in docs/reports.md.
	ErrTooLarge = parse.ErrTooLarge
)

// Read reads one report. Errors start with its name, and relative paths of
// attachments are resolved against the name's folder. The results' Report is a
// digest of the content, so that a report recorded twice counts once. It ends
// in [evidence.DatedMark] if the report says when its tests ran.
//
// With an error, the run holds what was read before it and is marked incomplete.
func Read(ctx context.Context, name string, r io.Reader) (evidence.Run, error) {
	var c Collector
	err := c.Add(ctx, name, r)
	return c.Run(), err
}

// ReadFiles reads files, folders and glob patterns as one run, as
// [Collector.AddFiles] describes. With an error, the run holds all that could
// be read and is marked incomplete.
func ReadFiles(ctx context.Context, patterns ...string) (evidence.Run, error) {
	var c Collector
	err := c.AddFiles(ctx, patterns...)
	return c.Run(), err
}

// Collector gathers reports from streams and files into one run. A report whose
// content it holds already adds nothing, and every error marks the run
// incomplete. The zero value is ready; it is for one goroutine at a time.
type Collector struct {
	parts   [][]evidence.Result
	length  int // of all parts
	size    parse.Size
	digests []string
	held    map[string]bool
	folders map[string]string
	losses  parse.Losses
	shards  shards
	retry   loneRetry
	buffer  *bufio.Reader

	bazel      bazelLogs
	frameworks parse.Frameworks
}

// Add reads one report, as [Read] does. Give its path as the name: that tells
// Bazel's attempts and shards, and may tell .NET's target framework.
func (c *Collector) Add(ctx context.Context, name string, r io.Reader) error {
	return c.fail(name, c.add(ctx, name, r, false))
}

// Run returns the run that the reports so far add up to. Where they are some of
// Playwright's or Bazel's shards, its ExpectedReports counts the missing ones too.
func (c *Collector) Run() evidence.Run {
	run := evidence.Run{Reports: slices.Clip(c.digests), Incomplete: c.losses.Summary()}
	if len(c.parts) > 1 {
		c.parts = [][]evidence.Result{slices.Concat(c.parts...)}
	}
	if len(c.parts) == 1 {
		run.Results = c.parts[0]
	}
	c.retry.mark(&run)
	c.shards.check(&run)
	c.frameworks.Apply(run.Results)
	c.bazel.settle(&run)
	return run
}

// Folder returns the folder of a report that was read, by its [evidence.Result.Report].
func (c *Collector) Folder(report string) string {
	return c.folders[cmp.Or(c.bazel.joined[report], report)]
}

func (c *Collector) fail(name string, err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%s: %w", name, err)
	c.losses.Lose("%v", err)
	return err
}

// errPassedOver is a file that was found, not named, and is for no reader.
var errPassedOver = errors.New("passed over")

func (c *Collector) add(ctx context.Context, name string, r io.Reader, found bool) error {
	if c.buffer == nil {
		c.buffer, c.held, c.shards = bufio.NewReaderSize(nil, parse.BufferSize), map[string]bool{}, shards{}
		c.folders, c.frameworks = map[string]string{}, parse.Frameworks{}
	}
	hash := newDigest()
	defer hash.sum()
	c.buffer.Reset(io.TeeReader(unpack(ctx, r), hash))
	head, err := c.buffer.Peek(parse.BufferSize)
	format := detect(head)
	switch {
	case errors.Is(err, errPacking) && found && !format.known && !survey.NamedLikeReport(name):
		return errPassedOver
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case found && format.passOver(name):
		return errPassedOver
	}
	source := &parse.Source{Reader: c.buffer}
	run, shard, err := format.readShard(ctx, source)
	if errors.Is(err, ErrFormat) && len(run.Results) == 0 {
		if found && format.tentative {
			return errPassedOver
		}
		return err
	}
	if err == nil {
		_, err = io.Copy(io.Discard, c.buffer) // The digest covers what follows the report too.
	}
	digest := evidence.DigestPrefix + hash.sum()
	if source.Dated {
		digest += evidence.DatedMark
	}
	resolveAttachments(run.Results, filepath.Dir(name))
	if isEarlierAttempt(name) {
		if err := c.count(run.Results); err != nil {
			return err
		}
		c.bazel.addEarlier(name, digest, run)
		return err
	}
	c.bazel.noteLast(name, digest)
	if c.held[digest] {
		return err
	}
	if err == nil {
		c.shards.add(shard, run.Results)
	}
	if err := c.count(run.Results); err != nil {
		return err
	}
	c.retry.add(run.Results, c.length, format.kind == isJUnit, source.LikeGradles)
	c.noteFrameworks(name, run.Results, source.Frameworks)
	c.keep(run, digest, filepath.Dir(name), err == nil)
	return err
}

// count adds the results to the run's size, if there is room for them.
func (c *Collector) count(results []evidence.Result) error {
	size := c.size
	for i := range results {
		size.Count(&results[i])
	}
	if err := size.Err(); err != nil {
		return err
	}
	c.size = size
	return nil
}

// noteFrameworks takes the target frameworks of the next report's attempts, from its content or else from its path.
func (c *Collector) noteFrameworks(name string, results []evidence.Result, own parse.Frameworks) {
	byPath := parse.Framework(name)
	for i := range results {
		switch {
		case own[i] != "":
			c.frameworks[c.length+i] = own[i]
		case byPath != "" && results[i].Variant == "":
			c.frameworks[c.length+i] = byPath
		}
	}
}

func (c *Collector) keep(run evidence.Run, digest, folder string, whole bool) {
	c.held[digest], c.folders[digest] = true, folder
	if whole {
		c.digests = append(c.digests, digest)
		if run.Incomplete != "" {
			c.losses.Lose("%s", run.Incomplete)
		}
	}
	for i := range run.Results {
		run.Results[i].Report = digest
	}
	c.parts, c.length = append(c.parts, run.Results), c.length+len(run.Results)
}

func resolveAttachments(results []evidence.Result, folder string) {
	for i := range results {
		for j, a := range results[i].Attachments {
			if a.Path != "" && !filepath.IsAbs(a.Path) {
				results[i].Attachments[j].Path = filepath.Join(folder, a.Path)
			}
		}
	}
}
