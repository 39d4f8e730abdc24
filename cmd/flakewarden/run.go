package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/rerun"
)

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Run tests, rerun their failures in stages, and judge each",
		Long: `Runs a test command, and reruns what fails in stages that each point at a cause:

  1  as before, at once          a pass means randomness or a race, and does not block
  2  with the clock moved ahead  a pass means the date or time
  3  on another host             a pass means test order or the host's state

It then records and judges the run, as triage does. It knows go test, pytest,
Maven, Jest and Playwright. For any other command, say where it reports.`,
		Example: `  flakewarden run -- go test ./...
  flakewarden run --elsewhere 'ssh ci2' -- python -m pytest
  flakewarden run --report build/test-results -- ./gradlew cleanTest test`,
	}
	details, template := runFlags(cmd), templateFlags(cmd)
	var o rerun.Options
	f := cmd.Flags()
	f.IntVar((*int)(&o.Stages), "stages", 3, "stop after stage `N`")
	f.IntVar(&o.Retries, "retries", 2, "attempts at stage 1; a test that is known to flake often gets up to 10")
	f.IntVar(&o.MaxFailures, "max-failures", 10, "make no reruns if more than `N` tests fail")
	f.DurationVar(&o.Budget, "budget", 10*time.Minute, "the most `TIME` for all reruns together")
	f.DurationSliceVar(&o.Shifts, "later", nil, "how far stage 2 moves the clock: `TIME`,... (default 29h17m,85h43m)")
	f.DurationVar(&o.Wait, "wait", 30*time.Second, "the `TIME` that stage 2 waits where the clock cannot be moved")
	elsewhere := f.String("elsewhere", "", "a command `PREFIX` that reaches another host, such as 'ssh ci2'")
	f.StringVar(&o.ElsewhereDir, "elsewhere-dir", "", "the working `FOLDER` on that host (default this one, if it is there)")
	atBase := f.Bool("merge-base", false, "run what still fails once at the merge base, to tell whether this change broke it")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if o.Stages < 1 || o.Retries < 1 || o.MaxFailures < 1 || o.Budget <= 0 || o.Wait <= 0 {
			return errors.New("--stages, --retries, --max-failures, --budget and --wait must be above zero")
		}
		if o.Elsewhere, err = words("--elsewhere", *elsewhere); err != nil {
			return err
		}
		runner, reports, err := template.runner(cmd, args)
		if err != nil {
			return err
		}
		described, err := a.describeExecution(cmd, details)
		if err != nil {
			return err
		}
		a.connect(&o, *details.format)
		defer forwardSignals(cmd)()
		return a.stopped(cmd.Context(), a.withEngine(cmd, func(e *flakewarden.Engine) error {
			o.FlakeRate = func(ctx context.Context, test evidence.Test) float64 {
				rate, _ := flakeRate(ctx, e, described.Project, a.repo.Settings().MainBranch, inVariant(test, described.Variant)) // A store that fails says so at the triage.
				return rate.ProvedShare()
			}
			result, err := rerun.Run(cmd.Context(), runner, o)
			if err != nil {
				return err
			}
			if !reports {
				a.notef("no reruns are possible: %s is %v; say where it reports with --report", args[0], rerun.ErrUnknownRunner)
			}
			if *atBase && len(result.Failing) > 0 && len(result.Failing) <= o.MaxFailures {
				if err := a.runAtMergeBase(cmd, e, runner, o, described, result.Failing); err != nil {
					a.notef("no run at the merge base: %v", err)
				}
			}
			run, ran := described, result.Run
			run.Results, run.Reports, run.ExpectedReports = ran.Results, ran.Reports, ran.ExpectedReports
			run.Incomplete, run.Log = ran.Incomplete, ran.Log
			if details.log != "" {
				if run.Log, err = a.repo.ReadLog(details.log); err != nil {
					return err
				}
			}
			assessment, err := e.Triage(cmd.Context(), run)
			if err != nil {
				return err
			}
			return a.show(*details.format, assessment)
		}))
	}
	return cmd
}

// describeExecution describes a run that is about to happen. Outside CI it is a
// new one, even if its report turns out the same as the last.
func (a *app) describeExecution(cmd *cobra.Command, d *runDetails) (evidence.Run, error) {
	run, err := d.given()
	if err == nil {
		err = a.repo.Describe(cmd.Context(), &run)
	}
	run.ID = cmp.Or(run.ID, "local-"+strings.ToLower(rand.Text()[:12]))
	return run, err
}

// connect gives the tests the command's streams. Standard output is kept for a result that programs read.
func (a *app) connect(o *rerun.Options, format string) {
	o.Stdin, o.Stdout, o.Stderr = a.stdin, a.stdout, a.stderr
	o.Progress = a.note
	if format != "text" {
		o.Stdout = a.stderr
	}
	// The tests are a process group of their own, which a terminal would stop at their first read.
	if file, ok := a.stdin.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		o.Stdin = nil
	}
}

// templateOptions holds the flags that describe a test command which flakewarden does not know.
type templateOptions struct {
	reports     []string
	suite, test string
}

func templateFlags(cmd *cobra.Command) *templateOptions {
	t := &templateOptions{}
	f := cmd.Flags()
	f.StringArrayVar(&t.reports, "report", nil, "for any other command: a `FILE`, folder or glob that it reports to; repeatable")
	f.StringVar(&t.suite, "rerun-suite", "", "for any other command: a `TEMPLATE` that runs each {suite} or {file}")
	f.StringVar(&t.test, "rerun-test", "", "for any other command: a `TEMPLATE` that runs the test {name} or {name_regex} alone")
	f.SetInterspersed(false)
	return t
}

// runner returns the runner for a command, and whether the command is expected to report.
func (t *templateOptions) runner(cmd *cobra.Command, args []string) (runner rerun.Runner, reports bool, err error) {
	if len(args) == 0 {
		return nil, false, fmt.Errorf("give the test command after --; see '%s --help'", cmd.CommandPath())
	}
	reports = len(t.reports) > 0 || slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "{report}") })
	if !reports && t.suite+t.test != "" {
		return nil, false, errors.New("a template needs a report: add --report, or put {report} in the command")
	}
	if known, err := rerun.New(args); err == nil && !reports {
		return known, true, nil
	}
	template := rerun.Template{Command: args, Reports: t.reports}
	if template.Suite, err = words("--rerun-suite", t.suite); err != nil {
		return nil, false, err
	}
	if template.Test, err = words("--rerun-test", t.test); err != nil {
		return nil, false, err
	}
	runner, err = rerun.NewTemplate(template)
	return runner, reports, err
}

// words splits a flag's value as a shell would, and expands nothing.
func words(flag, value string) ([]string, error) {
	split, err := shellquote.Split(value)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return split, nil
}
