package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/intake"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

func (a *app) renameCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rename OLD NEW",
		Short: "Give a renamed test its old history",
		Long: `Gives the test NEW the history that OLD has so far, with its variants and subtests.
OLD is a recorded test's name, or "SUITE NAME". NEW is the new name, and need not have run yet.
A quarantine is not carried over: it needs a new approval.`,
		Example: `  flakewarden rename TestPay TestCheckout
  flakewarden rename "example.com/shop/cart TestPay" TestPay --to-suite example.com/shop/checkout
  flakewarden rename --suites com.example.CartTest com.example.BasketTest`,
		Args: cobra.ExactArgs(2),
	}
	storeFlags(cmd)
	format := formatFlag(cmd)
	toSuite := cmd.Flags().String("to-suite", "", "the `SUITE` that the test moved to (default: the same)")
	suites := cmd.Flags().Bool("suites", false, "OLD and NEW are suites: rename every test in OLD")
	undo := cmd.Flags().Bool("undo", false, "take this rename back")
	cmd.MarkFlagsMutuallyExclusive("suites", "to-suite")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withHistory(cmd, func(e *flakewarden.Engine) error {
			find := insight.FindNamed
			if *suites {
				find = insight.FindSuite
			}
			old, err := find(cmd.Context(), e.Store(), a.repo.InsightOptions(), args[0])
			if err != nil {
				return err
			}
			to := evidence.Test{Suite: args[1]}
			if !*suites {
				to.Suite = cmp.Or(*toSuite, old.Suite)
				to.Name = strings.TrimPrefix(args[1], to.Suite+" ")
			}
			to = intake.Test(to) // as its runs will be recorded
			change, has := e.Rename, "now has"
			if *undo {
				change, has = e.UndoRename, "no longer has"
			}
			if err := change(cmd.Context(), old.Project, old.Test, to); err != nil {
				return err
			} else if *format == "json" {
				return a.writeJSON(map[string]any{"project": old.Project, "from": old.Test, "to": to})
			}
			_, err = fmt.Fprintln(a.stdout, escape.Line(fmt.Sprintf("%s %s the history of %s.", to, has, old.Test)))
			return err
		})
	}
	return cmd
}
