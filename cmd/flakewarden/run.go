package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/rerun"
)

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Run tests, rerun their failures in stages, and judge each",
		Long: `Runs a test command, and reruns what fails in stages that each point at a cause:

  1  all as before, at once      a pass means randomness or a race, and does not block
  2  with the clock moved ahead  a pass means the date or time
  3  on another host             a pass means test order or the host's state

It then records and judges the run, as triage does. It knows go test, gotestsum,
pytest, Jest, Vitest, Playwright, Maven, Gradle, cargo test and cargo nextest,
and finds them behind make, npm, tox or a script, whose other steps it never
repeats. For any other test runner, say where it reports.`,
		Example: `  flakewarden run -- make test
  flakewarden run -- go test ./...
  flakewarden run --elsewhere 'ssh ci2' -- python -m pytest
  flakewarden run --report TestResults -- dotnet test --logger trx`,
	}
	details, template := runFlags(cmd), templateFlags(cmd)
	var o rerun.Options
	f := cmd.Flags()
	f.IntVar((*int)(&o.Stages), "stages", 3, "stop after stage `N`")
	f.IntVar(&o.Retries, "retries", 2, "attempts at stage 1; a test that is known to flake often gets up to 10")
	f.IntVar(&o.MaxFailures, "max-failures", 10, "make no reruns if more than `N` tests fail")
	f.DurationVar(&o.Budget, "budget", 0,
		"the most `TIME` for all reruns together (default 10m, or room for three runs of the command)")
	f.BoolVar(&o.AllowEmpty, "allow-empty", false, "let a command that runs no test be green")
	f.DurationSliceVar(&o.Shifts, "later", nil, "how far stage 2 moves the clock: `TIME`,... (default 29h17m,85h43m)")
	f.DurationVar(&o.Wait, "wait", 30*time.Second, "the `TIME` that stage 2 waits where the clock cannot be moved")
	elsewhere := f.String("elsewhere", "", "a command `PREFIX` that reaches another host, such as 'ssh ci2'")
	f.StringVar(&o.ElsewhereDir, "elsewhere-dir", "",
		"the working `FOLDER` on that host (default this one, if it is there)")
	atBase := f.Bool("merge-base", false,
		"run what still fails once at the merge base, to tell whether this change broke it")
	stress := f.Bool("stress-new", false,
		"repeat the tests that the change adds or edits, and run them alone and before the others")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		noBudget := f.Changed("budget") && o.Budget <= 0
		if o.Stages < 1 || o.Retries < 1 || o.MaxFailures < 1 || noBudget || o.Wait <= 0 {
			return errors.New("--stages, --retries, --max-failures, --budget and --wait must be above zero")
		}
		o.Elsewhere, err = words("--elsewhere", *elsewhere)
		if err != nil {
			return err
		}
		runner, err := template.runner(cmd, args)
		if err != nil {
			return err
		}
		given, err := details.given()
		if err != nil {
			return err
		}
		if err := details.junit.prepare(cmd.Context(), args); err != nil {
			return err
		}
		h := rerun.Harness{Runner: runner, Run: given, Options: o, MergeBase: *atBase, StressNew: *stress}
		return a.withHarness(cmd, *details.format, h, func(ctx context.Context, h rerun.Harness) error {
			run, err := h.Gather(ctx)
			if err != nil {
				return err
			}
			if details.log != "" {
				run.Log, err = a.repo.ReadLog(ctx, details.log)
				if err != nil {
					return err
				}
			}
			assessment, err := details.junit.triage(ctx, h.Engine, run)
			if err != nil {
				return err
			}
			defer a.postEvents(cmd, *details.webhook)
			return a.show(*details.format, assessment)
		})
	}
	a.junitFlag(cmd, &details.junit, func([]string) []string { return append(template.reports, details.log) })
	return cmd
}

// withHarness completes the harness with the checkout, and with the command's streams and signals.
func (a *app) withHarness(
	cmd *cobra.Command, format string, h rerun.Harness, use func(context.Context, rerun.Harness) error,
) error {
	if err := a.repo.Describe(cmd.Context(), &h.Run); err != nil {
		return err
	}
	h.MainBranch = a.repo.Settings().MainBranch
	o := &h.Options
	o.Stdin, o.Stdout, o.Stderr, o.Progress = a.stdin, a.stdout, a.stderr, a.note
	if format != "text" { // Standard output is kept for a result that programs read.
		o.Stdout = a.stderr
	}
	// The tests are a process group of their own, which a terminal would stop at their first read.
	if isTerminal(a.stdin) {
		o.Stdin = nil
	}
	defer forwardSignals(cmd)()
	return a.stopped(cmd.Context(), a.withEngine(cmd, func(e *flakewarden.Engine) error {
		h.Engine = e
		return use(cmd.Context(), h)
	}))
}

// templateOptions holds the flags that describe a test command which flakewarden does not know.
type templateOptions struct {
	reports     []string
	suite, test string
}

func templateFlags(cmd *cobra.Command) *templateOptions {
	t := &templateOptions{}
	f := cmd.Flags()
	f.StringArrayVar(&t.reports, "report", nil,
		"for any other command: a `FILE`, folder or glob that it reports to; repeatable")
	f.StringVar(&t.suite, "rerun-suite", "", "for any other command: a `TEMPLATE` that runs each {suite} or {file}")
	f.StringVar(&t.test, "rerun-test", "",
		"for any other command: a `TEMPLATE` that runs the test {name} or {name_regex} alone")
	f.SetInterspersed(false)
	return t
}

func (t *templateOptions) runner(cmd *cobra.Command, args []string) (rerun.Runner, error) {
	if len(args) == 0 {
		return nil, fmt.Errorf("give the test command after --; see '%s --help'", cmd.CommandPath())
	}
	suite, err := words("--rerun-suite", t.suite)
	if err != nil {
		return nil, err
	}
	test, err := words("--rerun-test", t.test)
	if err != nil {
		return nil, err
	}
	return rerun.Choose(rerun.Template{Command: args, Reports: t.reports, Suite: suite, Test: test})
}

// words splits a flag's value as a shell would, and expands nothing.
func words(flag, value string) ([]string, error) {
	split, err := shellquote.Split(value)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return split, nil
}
