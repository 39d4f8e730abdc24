package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/checkout"
)

// storeFlags adds --db and --project.
func storeFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.String("db", checkout.DefaultDB, "the store: a SQLite `PATH` or a postgres:// address (also $FLAKEWARDEN_DB)")
	f.String("project", "", "the project's `NAME`, which keeps histories apart in one store")
}

// usesStore reports whether the command has the [storeFlags].
func usesStore(cmd *cobra.Command) bool { return cmd.Flags().Lookup("project") != nil }

func mainBranchFlag(cmd *cobra.Command) {
	cmd.Flags().String("main-branch", "", "the main `BRANCH` (default: the repository's)")
}

// judgingFlags adds the flags that bear on verdicts.
func judgingFlags(cmd *cobra.Command) {
	mainBranchFlag(cmd)
	f := cmd.Flags()
	f.Bool("repeated-names-are-retries", false,
		"take a repeated test name as a retry in any report; only if your names are unique")
	f.Var(&choice{allowed: []string{"new", "any"}}, "fail-on-flake",
		"make such flakes red though a retry passes, unless they are quarantined")
	f.String("model", "", "ask this `PROVIDER:MODEL` about open cases; the providers are openai, anthropic and ollama")
	f.String("model-url", "", "the base `URL` of the model's API (default: the provider's own)")
	f.String("embedder", "", "retrieve precedents with this `PROVIDER:MODEL` (default: a local embedder)")
	f.String("embedder-url", "", "the base `URL` of the embedder's API (default: the provider's own)")
}

// flagValue returns the value of a flag, or "" if the command lacks it.
func flagValue(cmd *cobra.Command, name string) string {
	if flag := cmd.Flags().Lookup(name); flag != nil {
		return flag.Value.String()
	}
	return ""
}

// loadSettings runs before every command, and sets a.repo.
func (a *app) loadSettings(cmd *cobra.Command, _ []string) (err error) {
	a.repo, err = checkout.Load(cmd.Context(), checkout.Options{
		SettingsFile:  a.configPath,
		Override:      func(s *checkout.Settings) { applyFlags(cmd, s) },
		TrustWorkTree: !usesStore(cmd), // Such a command gates no change.
		TestedHere:    cmd.Name() == "run",
		Stdin:         a.input(),
		Note:          a.note,
		Logger:        a.logger(),
	})
	return err
}

// applyFlags lets the flags that were given outrank the settings.
func applyFlags(cmd *cobra.Command, s *checkout.Settings) {
	f := cmd.Flags()
	take := func(flag string, setting *string) {
		if f.Changed(flag) {
			*setting = flagValue(cmd, flag)
		}
	}
	take("db", &s.DB)
	if f.Changed("project") {
		s.Project = new(flagValue(cmd, "project"))
	}
	s.MainBranch = cmp.Or(flagValue(cmd, "main-branch"), s.MainBranch)

	// A command without the judging flags is not bound by their settings either.
	const repeated = "repeated-names-are-retries"
	if f.Lookup(repeated) == nil {
		s.RepeatedNamesAreRetries, s.FailOnFlake, s.Model = false, "", checkout.ModelSettings{}
		return
	}
	if f.Changed(repeated) {
		s.RepeatedNamesAreRetries = flagValue(cmd, repeated) == "true"
	}
	take("fail-on-flake", (*string)(&s.FailOnFlake))
	take("model", &s.Model.Name)
	take("model-url", &s.Model.URL)
	take("embedder", &s.Model.Embedder)
	take("embedder-url", &s.Model.EmbedderURL)
}

// withEngine opens the store, and closes it once use returns.
func (a *app) withEngine(cmd *cobra.Command, use func(*flakewarden.Engine) error) error {
	e, err := a.repo.Open(cmd.Context())
	if err != nil {
		return err
	}
	return closeEngine(e, use(e.Engine))
}

// withHistory is withEngine for a command that records no run, and so makes no store.
func (a *app) withHistory(cmd *cobra.Command, use func(*flakewarden.Engine) error) error {
	e, err := a.repo.OpenHistory(cmd.Context())
	if err != nil {
		return err
	}
	return closeEngine(e, use(e.Engine))
}

// closeEngine lets a store that fails to close outrank an exit code, but no other error.
func closeEngine(e *checkout.Engine, err error) error {
	closeErr := e.Close()
	_, said := errors.AsType[exitCode](err)
	if closeErr != nil && (err == nil || said) {
		return closeErr
	}
	return err
}
