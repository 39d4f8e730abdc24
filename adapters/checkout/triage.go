package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/render"
	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/clone"
	"github.com/flakewarden/flakewarden/internal/service"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Job is what a test job left behind. It needs Reports or a Log.
type Job struct {
	// Reports are files, folders and globs, in any format that package report reads.
	Reports []string
	// Log is the file with the runner's log, which can show a fault of the environment.
	Log string
	// ExitCode is the test command's. One that no failed test explains blocks.
	ExitCode int
	// ExitCodeKnown tells an ExitCode of zero from none. With it and Run.AllowEmpty, folders
	// and globs may hold no report at all: a command that succeeded had no tests to run.
	ExitCodeKnown bool
	// ExpectedReports, if above zero, blocks a run that has fewer.
	ExpectedReports int
	// History is a run file to import first.
	History string
	// JUnitOut is a file to write the judged run to, as a [render.JUnitFile]. With no verdict, it gets the error.
	JUnitOut string
	// Run is what the caller knows of the run, such as its ID, variant or AllowEmpty.
	// The rest comes from [Checkout.Describe], and the results from Reports.
	Run evidence.Run
}

// Triage records the job's reports as one run, and judges each failure.
//
// A report that is missing or cut off is an error, unless the job has prepared for
// it: with a Log or, for a missing one, with ExpectedReports. The run is then judged
// as incomplete. An error means that there is no verdict, and never that the run is green.
func (c *Checkout) Triage(ctx context.Context, job Job) (*flakewarden.Assessment, error) {
	if job.JUnitOut == "" {
		return c.triage(ctx, job, nil)
	}
	out, err := render.NewJUnitFile(ctx, job.JUnitOut, slices.Concat(job.Reports, []string{job.Log, job.History})...)
	if err != nil {
		return nil, err
	}
	// A shell's glob may have found what the last triage wrote there.
	if others := slices.DeleteFunc(slices.Clone(job.Reports), out.IsNamed); len(others) > 0 {
		job.Reports = others
	}
	a, err := c.triage(ctx, job, out)
	if err != nil {
		_ = out.WriteError(err) // Failing that, there is no file, and so no green one.
		return nil, err
	}
	return a, nil
}

func (c *Checkout) triage(ctx context.Context, job Job, out *render.JUnitFile) (_ *flakewarden.Assessment, err error) {
	switch {
	case len(job.Reports) == 0 && job.Log == "":
		return nil, errors.New("there is nothing to triage: name a report or a log")
	case c.isStdin(job.Log) && slices.Contains(job.Reports, job.Log):
		return nil, errors.New("standard input cannot be both a report and the log")
	}
	run, serviceOf, err := c.readRun(ctx, job)
	if err != nil {
		return nil, err
	}
	e, err := c.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer e.closeAfter(&err)
	if job.History != "" {
		if _, err := c.importFiles(ctx, e, run.Project, job.History); err != nil {
			return nil, err
		}
	}
	if run, err = service.Name(ctx, e.Store(), run, serviceOf, c.options.Now()); err != nil {
		return nil, err
	}
	if job.Log != "" {
		run.Log, err = c.ReadLog(ctx, job.Log)
		if err != nil {
			return nil, err
		}
	}
	if out == nil {
		return e.triage(clone.Waive(ctx), run) // All of its parts are the checkout's own.
	}
	a, err := e.triage(ctx, run)
	if err != nil {
		return nil, err
	}
	return a, out.Write(ctx, e.Store(), run, a)
}

// mostSummed is how many failures a run may have for its triage to wait for the summaries.
const mostSummed = 100

// triage leaves a run with very many failures for the next triage or question to sum up.
func (e *Engine) triage(ctx context.Context, run evidence.Run) (*flakewarden.Assessment, error) {
	a, err := e.Triage(ctx, run)
	if a == nil || len(a.Verdicts) > mostSummed {
		e.refresh = nil
	}
	return a, err
}

// readRun returns the job's run, all but its log, and the service of each of its reports.
func (c *Checkout) readRun(ctx context.Context, job Job) (_ evidence.Run, serviceOf func(string) string, _ error) {
	run := job.Run
	if err := c.Describe(ctx, &run); err != nil {
		return evidence.Run{}, nil, err
	}
	var reports report.Collector
	err := c.readReports(ctx, &reports, job.Reports)
	read := reports.Run()
	switch {
	case err == nil:
	case job.ranNothing(read, err):
		read.Incomplete = ""
	case !job.preparedFor(err):
		return evidence.Run{}, nil, err
	}
	run.Results, run.Reports, run.Incomplete = read.Results, read.Reports, read.Incomplete
	run.ExpectedReports = max(job.ExpectedReports, job.Run.ExpectedReports, read.ExpectedReports)
	run.MarkIncomplete(job.Run.Incomplete)
	run.MarkIncomplete(c.lostByJest(ctx, job))
	run.NoteExitStatus(job.ExitCode)
	return run, c.services(&reports, read), nil
}

func (c *Checkout) readReports(ctx context.Context, reports *report.Collector, names []string) error {
	var errs []error
	if slices.ContainsFunc(names, c.isStdin) {
		errs = append(errs, reports.Add(ctx, "standard input", c.options.Stdin))
	}
	if files := slices.DeleteFunc(slices.Clone(names), c.isStdin); len(files) > 0 {
		errs = append(errs, reports.AddFiles(ctx, files...))
	}
	return errors.Join(errs...)
}

// services returns the service of each report: the one whose folder it is in, or else the one that Dir is in.
func (c *Checkout) services(reports *report.Collector, read evidence.Run) func(report string) string {
	own := service.Of(c.options.Dir)
	root, _ := service.Root(c.options.Dir)
	byFolder, byReport := map[string]string{".": own}, map[string]string{}
	for _, name := range read.Reports {
		folder := reports.Folder(name)
		if _, known := byFolder[folder]; !known {
			byFolder[folder] = ""
			if its, _ := service.Root(folder); its == root && service.Of(folder) != service.OfRoot {
				byFolder[folder] = service.Of(folder)
			}
		}
		byReport[name] = byFolder[folder]
	}
	return func(report string) string { return cmp.Or(byReport[report], own) }
}

// ranNothing reports whether reports are absent only because there were no tests. Without
// an exit code, a failed build would look the same. A file that is named has to be there.
func (j Job) ranNothing(read evidence.Run, err error) bool {
	if !j.Run.AllowEmpty || !j.succeeded() || len(read.Reports) > 0 || slices.ContainsFunc(j.Reports, namesFile) {
		return false
	}
	return allErrors(err, func(err error) bool { return errors.Is(err, report.ErrNoReport) })
}

func (j Job) succeeded() bool { return j.ExitCodeKnown && j.ExitCode == 0 }

// namesFile reports whether the pattern is neither a glob nor a folder.
func namesFile(pattern string) bool {
	info, err := os.Stat(pattern)
	if err != nil {
		return !strings.ContainsAny(pattern, "*?[{")
	}
	return !info.IsDir()
}

// preparedFor reports whether err says only that reports were lost, in a way that the job expects.
func (j Job) preparedFor(err error) bool {
	return allErrors(err, func(err error) bool {
		if errors.Is(err, report.ErrNoReport) {
			return j.Log != "" || j.ExpectedReports > 0
		}
		return errors.Is(err, report.ErrCutOff) && j.Log != ""
	})
}

// allErrors reports whether each of the errors that err joins is a match.
func allErrors(err error, match func(error) bool) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return !slices.ContainsFunc(joined.Unwrap(), func(err error) bool { return !allErrors(err, match) })
	}
	return match(err)
}

// logTail is how much of a log's end is read: what killed a job comes last.
const logTail = 8 << 20

// ReadLog returns the end of a runner's log, for [evidence.Run.Log].
func (c *Checkout) ReadLog(ctx context.Context, name string) (string, error) {
	file, err := c.openInput(ctx, name)
	if err != nil {
		return "", fmt.Errorf("read the log: %w", err)
	}
	defer file.Close()
	log, err := text.ReadTail(file, logTail)
	if err != nil {
		return "", fmt.Errorf("read the log %s: %w", name, err)
	}
	return log, nil
}
