package main

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/ci"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/route"
	"github.com/flakewarden/flakewarden/scorer"
)

const defaultDB = ".flakewarden/history.db"

// storeFlags adds --db and --project.
func storeFlags(cmd *cobra.Command) {
	cmd.Flags().String("db", defaultDB, "the store: a SQLite `PATH` or a postgres:// address (also $FLAKEWARDEN_DB)")
	cmd.Flags().String("project", "", "the project's `NAME`, which keeps histories apart in one store")
}

// judgingFlags adds the flags that bear on verdicts.
func judgingFlags(cmd *cobra.Command) {
	cmd.Flags().String("main-branch", "", "the main `BRANCH` (default main or master)")
	cmd.Flags().Bool("repeated-names-are-retries", false, "take a repeated test name as a retry in any report; only if your names are unique")
	modelFlags(cmd)
}

// flagValue returns the value of a flag, or "" if the command lacks it.
func flagValue(cmd *cobra.Command, name string) string {
	if flag := cmd.Flags().Lookup(name); flag != nil {
		return flag.Value.String()
	}
	return ""
}

// project returns the project that the command writes to. A file serves one
// repository, so only a shared store needs the name that CI or git gives.
func (a *app) project(cmd *cobra.Command) string {
	if cmd.Flags().Changed("project") || !isAddress(flagValue(cmd, "db")) {
		return flagValue(cmd, "project")
	}
	return ci.Project(cmd.Context(), a.ciOptions(cmd))
}

// projects returns the projects that the command reads: all, as nil, unless one is named.
func projects(cmd *cobra.Command) []string {
	if cmd.Flags().Changed("project") {
		return []string{flagValue(cmd, "project")}
	}
	return nil
}

func (a *app) ciOptions(cmd *cobra.Command) ci.Options {
	return ci.Options{MainBranch: a.mainBranch(cmd)}
}

func (a *app) mainBranch(cmd *cobra.Command) string {
	return cmp.Or(flagValue(cmd, "main-branch"), a.config.MainBranch)
}

func (a *app) logger() *slog.Logger {
	dropTime := func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return slog.String(attr.Key, escape.Inert(attr.Value.String()))
	}
	return slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelWarn, ReplaceAttr: dropTime}))
}

// judgingOptions returns the options that bear on verdicts, which a replay shares.
func (a *app) judgingOptions(cmd *cobra.Command) ([]flakewarden.Option, error) {
	options := []flakewarden.Option{
		flakewarden.WithLogger(a.logger()),
		flakewarden.WithMainBranch(a.mainBranch(cmd)),
		flakewarden.WithScorer(scorer.Rules{MaxNewFailures: a.config.Thresholds.MaxNewFailures, SteadyRuns: a.config.Thresholds.SteadyRuns}),
	}
	if flagValue(cmd, "repeated-names-are-retries") == "true" {
		options = append(options, flakewarden.WithRepeatedNamesAsRetries())
	}
	models, err := a.modelOptions(cmd)
	return append(options, models...), err
}

// checkoutOptions returns the options that look at the checkout.
func (a *app) checkoutOptions(cmd *cobra.Command, records evidence.Records) []flakewarden.Option {
	var options []flakewarden.Option

	options = append(options, flakewarden.WithQuarantines(a.baseQuarantines(cmd)))

	notes := newSourceNotes(cmd.Context())
	options = append(options, flakewarden.WithAnnotator(notes.annotate))

	policy := route.Policy{Logger: a.logger(), Days: a.config.QuarantineDays}
	policy.Drafters = append(policy.Drafters, a.repairAgent(cmd, notes, records))
	policy.Owner = a.ownerFinder(cmd).Owner

	return append(options, flakewarden.WithRouter(policy))
}

// withEngine opens the store that --db names, and closes it once use returns.
func (a *app) withEngine(cmd *cobra.Command, use func(*flakewarden.Engine) error, more ...flakewarden.Option) error {
	judging, err := a.judgingOptions(cmd)
	if err != nil {
		return err
	}
	store, err := a.openStore(cmd.Context(), flagValue(cmd, "db"))
	if err != nil {
		return err
	}
	engine, err := flakewarden.New(slices.Concat(judging, a.checkoutOptions(cmd, store), more, []flakewarden.Option{flakewarden.WithStore(store)})...)
	if err == nil {
		err = use(engine)
	}
	closeErr := store.Close()
	if _, said := errors.AsType[exitCode](err); closeErr != nil && (err == nil || said) {
		return closeErr
	}
	return err
}
