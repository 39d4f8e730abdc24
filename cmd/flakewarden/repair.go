package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/snapshot/dom"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/route/repair"
)

// repairResult is the JSON of the repair command.
type repairResult struct {
	// Selector is what to use on the page after, or null if nothing is offered.
	Selector *string `json:"selector"`
	// Fate is "renamed", "moved", "removed", "unchanged" or "undecided".
	Fate   evidence.Fate `json:"fate"`
	Reason string        `json:"reason"`
	Diff   string        `json:"diff,omitempty"`
}

func (a *app) repairCommand() *cobra.Command {
	var selector, before, after, test string
	cmd := &cobra.Command{
		Use:   "repair --selector SELECTOR --before FILE --after FILE",
		Short: "Draft a selector repair from two pages",
		Long: `Follow the element that a selector found on one page to a later page, and print a selector
that finds it alone there. If the element is gone, say so rather than guess. No file is changed.`,
		Example: "  flakewarden repair --selector '#pay' --before passed.html --after failed.html\n" +
			"  flakewarden repair --selector '#pay' --before passed.html --after failed.html --test pay.spec.ts | git apply",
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
		element, result, err := a.traceSelector(selector, before, after)
		if err == nil && test != "" {
			result.Diff, err = a.repairDiff(test, element)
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

func (a *app) traceSelector(selector, beforeFile, afterFile string) (evidence.Element, repairResult, error) {
	if beforeFile == "-" && afterFile == "-" {
		return evidence.Element{}, repairResult{}, errors.New("only one of --before and --after can be standard input")
	}
	before, errBefore := a.readPage(beforeFile)
	after, errAfter := a.readPage(afterFile)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return evidence.Element{}, repairResult{}, err
	}
	element, err := dom.Trace(selector, before, after)
	result := repairResult{Fate: element.Fate}
	switch {
	case errors.Is(err, dom.ErrUndecided):
		result = repairResult{Fate: "undecided", Reason: err.Error()}
	case err != nil:
		return element, result, fmt.Errorf("--selector %q: %w", text.Head(selector, 200), err)
	case element.Fate == evidence.Late:
		result = repairResult{Selector: &selector, Fate: "unchanged", Reason: "the selector still finds its element, and needs no repair"}
	case element.Fate == evidence.Removed:
		result.Reason = "the element is gone, so there is no repair"
	case element.Replacement == "":
		result.Reason = "the element is still there, but no selector singles it out; give it a test id"
	default:
		result.Selector, result.Reason = &element.Replacement, "the new selector finds the element and nothing else"
	}
	return element, result, nil
}

func (a *app) readPage(name string) (*dom.Page, error) {
	file, err := a.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	page, err := dom.Parse(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return page, nil
}

// repairDiff returns the repair as a diff of the named file, or "" if there is no repair.
func (a *app) repairDiff(name string, element evidence.Element) (string, error) {
	file, err := a.open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	const maxSource = 1 << 20
	source, err := io.ReadAll(io.LimitReader(file, maxSource+1))
	switch {
	case err != nil:
		return "", err
	case len(source) > maxSource:
		return "", fmt.Errorf("%s is larger than 1 MiB, which is too large for a test's source", name)
	case element.Replacement == "":
		return "", nil
	}
	change := repair.ReplaceSelector(strings.TrimPrefix(filepath.ToSlash(filepath.Clean(name)), "/"), source, element)
	if change == nil {
		return "", fmt.Errorf("%s: found no use of %s to replace with %s; the file has to be UTF-8 source that spells it out, "+
			"outside assertions about text", name, element.Selector, element.Replacement)
	}
	return change.Diff, nil
}
