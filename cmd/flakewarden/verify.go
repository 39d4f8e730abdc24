package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/rerun"
)

// verification is the result of verify.
type verification struct {
	evidence.Test
	FlakeRate float64 `json:"flake_rate"`
	Needed    int     `json:"needed"`
	Passed    int     `json:"passed"`
	Verified  bool    `json:"verified"`
}

func (a *app) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify TEST [flags] -- COMMAND...",
		Short: "Repeat a fixed test often enough to be 95% sure of the fix",
		Long: `Repeats a test, with its package or file, until a test that still flaked at the
recorded rate would have failed 19 times in 20. TEST is a name, or "SUITE NAME".
It exits with 1 at the first failure.`,
		Example: "  flakewarden verify TestCheckout -- go test ./...",
	}
	format, template := formatFlag(cmd), templateFlags(cmd)
	storeFlags(cmd)
	f := cmd.Flags()
	f.SetInterspersed(true)
	rate := f.Float64("rate", 0, "the `SHARE` of runs that failed before the fix, such as 0.05 (default from history)")
	variant := f.String("variant", "", "the matrix `CELL` whose history to use")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.ArgsLenAtDash() != 1 {
			return errors.New("give one test, then -- and the test command; see 'flakewarden verify --help'")
		}
		if f.Changed("rate") && !(*rate >= 1e-4 && *rate <= 1) {
			return errors.New("--rate must be from 0.0001 to 1")
		}
		runner, reports, err := template.runner(cmd, args[1:])
		if err != nil {
			return err
		} else if !reports {
			return fmt.Errorf("%s is %w; say where it reports with --report", args[1], rerun.ErrUnknownRunner)
		}
		described, err := a.describeExecution(cmd, &runDetails{run: evidence.Run{Variant: *variant}})
		if err != nil {
			return err
		}
		defer forwardSignals(cmd)()
		return a.stopped(cmd.Context(), a.withEngine(cmd, func(e *flakewarden.Engine) error {
			v, err := a.verify(cmd.Context(), e, runner, described, args[0], *rate, *format)
			if err != nil {
				return err
			}
			return a.showVerification(*format, v)
		}))
	}
	return cmd
}

func (a *app) verify(ctx context.Context, e *flakewarden.Engine, runner rerun.Runner, run evidence.Run, name string, rate float64, format string) (v verification, err error) {
	test, found, err := insight.LastAttempt(ctx, e.Store(), run.Project, run.Variant, name)
	if err != nil {
		return v, err
	} else if !found {
		test.Name = name
	}
	recorded, err := flakeRate(ctx, e, run.Project, a.repo.Settings().MainBranch, inVariant(test.Test, run.Variant))
	if err != nil {
		return v, err
	}
	if v.FlakeRate = cmp.Or(rate, recorded.Share()); v.FlakeRate == 0 {
		return v, fmt.Errorf("no failure of %q is on record; check the name and --variant, or give --rate", name)
	}
	v.Needed = history.PassesNeeded(v.FlakeRate)
	a.notef("at a flake rate of %.3g%%, it takes %s in a row to be 95%% sure", 100*v.FlakeRate, text.Count(v.Needed, "pass"))

	var o rerun.Options
	a.connect(&o, format)
	attempts, err := rerun.Verify(ctx, runner, test, v.Needed, o)
	if err != nil {
		return v, err
	}
	repeats := map[string]bool{}
	for _, r := range attempts.Results {
		v.Test, repeats[r.Report] = r.Test, true
	}
	failures := len(attempts.Failed())
	v.Passed, v.Verified = len(repeats)-failures, failures == 0
	run.ID, run.Results = run.ID+"-verify", attempts.Results
	return v, e.Record(ctx, run)
}

func (a *app) showVerification(format string, v verification) (err error) {
	name := escape.Inert(text.Line(v.String(), 500))
	switch {
	case format == "json":
		err = a.writeJSON(v)
	case v.Verified:
		_, err = fmt.Fprintf(a.stdout, "Verified: %s passed %s in a row.\n", name, text.Count(v.Passed, "time"))
	default:
		_, err = fmt.Fprintf(a.stdout, "Not fixed: %s failed in run %d of %d.\n", name, v.Passed+1, v.Needed)
	}
	if err == nil && !v.Verified {
		return exitCode(1)
	}
	return err
}

// inVariant returns the test as it is recorded for a run of that variant.
func inVariant(test evidence.Test, variant string) evidence.Test {
	test.Variant = strings.Trim(variant+"/"+test.Variant, "/")
	return test
}

// flakeRate returns how often the test flakes.
func flakeRate(ctx context.Context, e *flakewarden.Engine, project, mainBranch string, test evidence.Test) (history.Rate, error) {
	q := evidence.HistoryQuery{Project: project, Tests: []evidence.Test{test}, Limit: history.LongWindow}
	histories, err := history.Read(ctx, e.Store(), q)
	if err != nil {
		return history.Rate{}, err
	}
	return history.FlakeRate(history.Trusted(histories[0]), mainBranch, ""), nil
}
