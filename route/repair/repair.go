// Package repair drafts changes to failing tests: a new selector for an element
// that was renamed or moved, an explicit wait for one that was late, a new
// baseline for a snapshot, and, with a language model, other fixes for flakes.
//
// It only drafts. A change is written once a person approves it; see package route.
// An element that was removed is a real defect, and gets no draft of any kind.
package repair

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/snapshot/locator"
	"github.com/flakewarden/flakewarden/route"
)

// Options configures an [Agent]. Its zero value drafts by rule, in the current directory.
type Options struct {
	// Root is the repository's root. No file outside it is read.
	Root string
	// Model, if set, returns a language model's reply to a prompt. It is sent the
	// test's source file, redacted. It may be called from several goroutines.
	Model func(ctx context.Context, prompt string) (string, error)
	// Records, if set, keeps the model's replies, so that it is asked once about a
	// failure of one version of a file, and a draft stays as it was approved.
	Records evidence.Records
	// Findings, if set, returns sentences about flaky patterns in the named test. The
	// file is under Root. They go into the evidence of repairs for flaky failures.
	Findings func(ctx context.Context, file, test string) []string
}

// Agent is a [route.Drafter]. It is safe for concurrent use.
type Agent struct {
	options Options
}

// New returns an agent.
func New(options Options) *Agent {
	options.Root = cmp.Or(options.Root, ".")
	return &Agent{options}
}

// Draft implements [route.Drafter].
func (a *Agent) Draft(ctx context.Context, c *evidence.Case, v evidence.Verdict) ([]route.Proposal, error) {
	failure, flaky := c.Failure(), v.Label == evidence.Flaky
	var fate evidence.Fate
	if failure.Element != nil {
		fate = failure.Element.Fate
	}
	forModel := flaky && a.options.Model != nil
	if c.Run.Untrusted || fate == evidence.Removed || fate == "" && !forModel && len(failure.Attachments) == 0 {
		return nil, nil
	}
	root, err := os.OpenRoot(a.options.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	repo := &repository{root: root}
	if fate == "" && !flaky {
		return repo.baselines(c), nil
	}

	sources := repo.sources(ctx, failure)
	if len(sources) == 0 {
		return nil, ctx.Err()
	}
	var findings []string
	own := testFile(sources)
	if flaky && a.options.Findings != nil {
		findings = a.options.Findings(ctx, repo.osPath(own.path), c.Test.Name)
	}
	var p *route.Proposal
	switch {
	case fate == evidence.Late:
		p = waitProposal(sources, *failure.Element)
	case fate != "" && !flaky: // A test that still passes with its selector has no need of another.
		p = selectorProposal(slices.Concat(sources, repo.pageObjects(sources)), failure)
	}
	if p == nil && forModel {
		if p, err = a.askModel(ctx, c, v, own, findings); err != nil {
			return nil, err
		}
	}
	if p == nil {
		return nil, nil
	}
	p.Kind, p.Evidence = route.KindRepair, append(p.Evidence, findings...)
	return []route.Proposal{*p}, nil
}

// ReplaceSelector returns the change that puts the element's Replacement
// wherever the source of the file at path uses its Selector. It returns nil if
// the source does not spell the selector out, or only in an assertion about text,
// or if a line that would change holds a secret.
func ReplaceSelector(path string, source []byte, element evidence.Element) *route.Change {
	old, errOld := locator.Parse(element.Selector)
	replacement, errNew := locator.Parse(element.Replacement)
	if errOld != nil || errNew != nil {
		return nil
	}
	edited, _ := locator.Replace(path, string(source), old, replacement)
	return change(path, string(source), edited)
}

// change returns the edit from old to edited as a diff, or nil if there is none that can be shown.
func change(path, old, edited string) *route.Change {
	edits := udiff.Lines(old, edited)
	// A redacted diff would not apply, so its context shrinks until it holds no secret. The test is the
	// lenient one for names: most tests of a login spell out a password such as "hunter2".
	for lines := udiff.DefaultContextLines; lines >= 0; lines-- {
		diff, err := udiff.ToUnified("a/"+path, "b/"+path, old, edits, lines)
		if err != nil || diff == "" || !utf8.ValidString(diff) {
			return nil
		}
		if redact.Name(diff) != diff {
			continue
		}
		c := &route.Change{Path: path, Before: route.FileDigest([]byte(old)), Diff: diff}
		if applied, err := c.Apply([]byte(old)); lines == 0 && (err != nil || string(applied) != edited) {
			return nil // Without context, an added line can land in the wrong place.
		}
		return c
	}
	return nil
}

func selectorProposal(sources []source, failure evidence.Result) *route.Proposal {
	element := *failure.Element
	for _, s := range sources {
		edit := ReplaceSelector(s.path, []byte(s.text), element)
		if edit == nil {
			continue
		}
		p := &route.Proposal{
			Summary: fmt.Sprintf("Replace the selector %s with %s in %s.", element.Selector, element.Replacement, s.path),
			Change:  edit,
			Evidence: []string{
				fmt.Sprintf("The element that %s found at the last pass was %s.", element.Selector, element.Fate),
				fmt.Sprintf("On the page of the failure, %s finds it and nothing else.", element.Replacement),
			},
		}
		const shown = 6
		lines := strings.FieldsFunc(failure.DOMDiff, func(r rune) bool { return r == '\n' })
		for _, line := range lines[:min(len(lines), shown)] {
			p.Evidence = append(p.Evidence, "Page: "+line)
		}
		return p
	}
	return nil
}

func waitProposal(sources []source, element evidence.Element) *route.Proposal {
	l, err := locator.Parse(element.Selector)
	if err != nil {
		return nil
	}
	// Only where it failed: a wait in a caller would come before the steps that lead to the element.
	s := sources[0]
	edited, _ := locator.AddWait(s.path, s.text, s.line, l)
	edit := change(s.path, s.text, edited)
	if edit == nil {
		return nil
	}
	return &route.Proposal{
		Summary: fmt.Sprintf("Wait up to %d s for %s in %s.", locator.WaitSeconds, element.Selector, s.path),
		Change:  edit,
		Evidence: []string{
			fmt.Sprintf("The element behind %s has not changed, but was not there in time.", element.Selector),
			"If the page has become slower, a wait would hide that.",
		},
	}
}
