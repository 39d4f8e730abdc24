package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/rerun"
)

// experimentOptions holds the flags that diagnose, bisect and verify share.
type experimentOptions struct {
	format, variant *string
	budget          *time.Duration
	template        *templateOptions
}

func experimentFlags(cmd *cobra.Command, defaultBudget string) experimentOptions {
	o := experimentOptions{format: formatFlag(cmd), template: templateFlags(cmd)}
	storeFlags(cmd)
	mainBranchFlag(cmd)
	f := cmd.Flags()
	f.SetInterspersed(true)
	o.budget = f.Duration("budget", 0, "the most `TIME` to take "+defaultBudget)
	o.variant = f.String("variant", "", "the matrix `CELL` whose history to use")
	return o
}

// How many tests a command takes.
const oneTest, anyTests = true, false

// experiment reads "TEST... -- COMMAND...", and calls use with the harness for that command.
func (a *app) experiment(
	cmd *cobra.Command, o experimentOptions, args []string, wantsOne bool,
	use func(ctx context.Context, h rerun.Harness, tests []string) error,
) error {
	dash := cmd.ArgsLenAtDash()
	if dash < 0 || wantsOne && dash != 1 {
		return fmt.Errorf("give one test, then -- and the test command; see '%s --help'", cmd.CommandPath())
	}
	if cmd.Flags().Changed("budget") && *o.budget <= 0 {
		return errors.New("--budget must be above zero")
	}
	runner, err := o.template.runner(cmd, args[dash:])
	if err != nil {
		return err
	}
	h := rerun.Harness{Runner: runner, Run: evidence.Run{Variant: *o.variant}, Options: rerun.Options{Budget: *o.budget}}
	return a.withHarness(cmd, *o.format, h, func(ctx context.Context, h rerun.Harness) error {
		tests := args[:dash]
		return h.Behind(ctx, cmp.Or(tests...), func(h rerun.Harness) error { return use(ctx, h, tests) })
	})
}
