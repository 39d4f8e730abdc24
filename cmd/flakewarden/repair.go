package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/route/repair"
)

// repairResult is the JSON of the repair command.
type repairResult struct {
	repair.Selection
	Diff string `json:"diff,omitempty"`
}

func (a *app) repairCommand() *cobra.Command {
	var selector, before, after, test string
	cmd := &cobra.Command{
		Use:   "repair --selector SELECTOR --before FILE --after FILE",
		Short: "Draft a selector repair from two pages",
		Long: `Follow the element that a selector found on one page to a later page, and print a selector
that finds it alone there. If the element is gone, say so rather than guess. No file is changed.`,
		Example: "  flakewarden repair --selector '#pay' --before passed.html --after failed.html\n" +
			"  flakewarden repair --selector '#pay' --before passed.html --after failed.html " +
			"--test pay.spec.ts | git apply",
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&selector, "selector", "", "the `SELECTOR` that failed: CSS, XPath, text=..., or getBy calls")
	cmd.Flags().StringVar(&before, "before", "", "HTML `FILE` of the page on which it worked")
	cmd.Flags().StringVar(&after, "after", "", "HTML `FILE` of the page on which it failed")
	cmd.Flags().StringVar(&test, "test", "", "print the repair as a diff of this source `FILE`")
	for _, name := range []string{"selector", "before", "after"} {
		_ = cmd.MarkFlagRequired(name)
	}
	format := formatFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		selection, err := a.followSelector(selector, before, after)
		result := repairResult{Selection: selection}
		if err == nil && test != "" {
			result.Diff, err = a.repairDiff(test, selection)
		}
		switch {
		case err != nil:
			return err
		case *format == "json":
			return a.writeJSON(result)
		case test != "":
			fmt.Fprint(a.stdout, result.Diff)
		case result.Selector != nil:
			fmt.Fprintln(a.stdout, escape.Inert(text.Clean(*result.Selector)))
		}
		a.notef("%s: %s", result.Fate, result.Reason)
		return nil
	}
	return cmd
}

func (a *app) followSelector(selector, beforeFile, afterFile string) (repair.Selection, error) {
	if beforeFile == "-" && afterFile == "-" {
		return repair.Selection{}, errors.New("only one of --before and --after can be standard input")
	}
	before, errBefore := a.readPage(beforeFile)
	after, errAfter := a.readPage(afterFile)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return repair.Selection{}, err
	}
	selection, err := repair.FollowSelector(selector, before, after)
	if err != nil {
		return selection, fmt.Errorf("--selector %q: %w", text.Head(selector, 200), err)
	}
	return selection, nil
}

func (a *app) readPage(name string) (repair.Page, error) {
	file, err := a.open(name)
	if err != nil {
		return repair.Page{}, err
	}
	defer file.Close()
	page, err := repair.ReadPage(file)
	if err != nil {
		return page, fmt.Errorf("%s: %w", name, err)
	}
	return page, nil
}

func (a *app) repairDiff(name string, selection repair.Selection) (string, error) {
	file, err := a.open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return selection.Diff(name, file)
}
