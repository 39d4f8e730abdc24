package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/adapters/setup"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

func (a *app) initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [flags] [-- COMMAND...]",
		Short: "Write the settings and the CI workflows for this repository",
		Long: `Finds the repository's test commands, its default branch and its CI system, and writes the
settings and the workflows for them. It prints each file, overwrites nothing, and says what is
left to do. Give a COMMAND to use in place of those that it finds.`,
		Example: "  flakewarden init --dry-run\n  flakewarden init --ci gitlab -- make check",
		// The settings are not loaded, since their file may be a link out of the repository.
		PersistentPreRun: func(*cobra.Command, []string) {},
	}
	var options setup.Options
	format := formatFlag(cmd)
	system := &choice{allowed: []string{string(setup.GitHub), string(setup.GitLab), string(setup.Other)}}
	f := cmd.Flags()
	dryRun := f.Bool("dry-run", false, "only show what would be written")
	f.Var(system, "ci", "the CI system (default from the repository's files and origin)")
	f.StringVar(&options.MainBranch, "main-branch", "", "the main `BRANCH` (default origin's)")
	f.StringVar(&options.Source, "source", "",
		"your `COPY` of flakewarden: OWNER/NAME@REF on GitHub, an address on GitLab (default beside origin)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
			return usageError(cmd, "give a test command after --; init works on the repository that it is run in")
		} else if a.configPath != "" {
			return usageError(cmd, "init writes the default settings file, and takes no --config")
		}
		options.System, options.Command = setup.System(system.value), args
		plan, err := setup.Prepare(cmd.Context(), options)
		if err != nil {
			return err
		}
		if !*dryRun {
			err = plan.Write()
		}
		if *format == "json" {
			return errors.Join(err, a.writeJSON(plan))
		}
		a.showFiles(plan, *dryRun)
		if err == nil {
			a.showNext(plan)
		}
		return err
	}
	return cmd
}

func (a *app) showFiles(plan *setup.Plan, dryRun bool) {
	for _, suite := range plan.Suites {
		a.printLines("", fmt.Sprintf("Found tests in %s: %s", suite.Dir, suite.Command))
	}
	var missing int
	for _, file := range plan.Files {
		switch {
		case file.Exists:
			a.printLines("", "Kept "+file.Path+", which is there already.")
			continue
		case file.Written:
			a.printLines("", "Wrote "+file.Path+":\n")
			a.printLines("    ", file.Content)
		case dryRun:
			a.printLines("", "Would write "+file.Path+":\n")
			a.printLines("    ", file.Content)
		}
		missing++
	}
	switch {
	case missing == 0:
		fmt.Fprintln(a.stdout, "Nothing to write.")
	case dryRun:
		fmt.Fprintln(a.stdout, "Nothing was written; leave out --dry-run to do so.")
	}
}

func (a *app) showNext(plan *setup.Plan) {
	if len(plan.Next) > 0 {
		fmt.Fprintln(a.stdout, "\nNext:")
	}
	for _, step := range plan.Next {
		first, rest, more := strings.Cut(step, "\n")
		a.printLines("  - ", first)
		if more {
			a.printLines("    ", rest)
		}
	}
}

// printLines prints untrusted text, and keeps its indentation.
func (a *app) printLines(indent, lines string) {
	for line := range strings.SplitSeq(lines, "\n") {
		fmt.Fprintln(a.stdout, strings.TrimRight(indent+escape.Inert(escape.SpelledOut(line)), " "))
	}
}
