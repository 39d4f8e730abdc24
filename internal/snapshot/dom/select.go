package dom

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"github.com/antchfx/htmlquery"
	"github.com/antchfx/xpath"
	"golang.org/x/net/html"

	"github.com/flakewarden/flakewarden/internal/snapshot/locator"
)

// find returns the elements that the steps select, in document order.
func (p *Page) find(steps []locator.Step) ([]*element, error) {
	found := []*element{{Node: p.root, page: p, index: -1, end: len(p.elements)}}
	for i, step := range steps {
		var err error
		switch {
		case i == 0 && !step.Searches():
			err = errors.New("a filter needs something to filter")
		case step.Kind == locator.Nth:
			found, err = nth(found, step)
		case step.Kind == locator.XPath:
			found, err = p.findByXPath(found, step.Value)
		default:
			found, err = p.findByTest(found, step)
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func nth(found []*element, step locator.Step) ([]*element, error) {
	i, err := step.Index()
	if i < 0 {
		i += len(found)
	}
	if err != nil || i < 0 || i >= len(found) {
		return nil, err
	}
	return found[i : i+1], nil
}

func (p *Page) findByTest(scopes []*element, step locator.Step) (found []*element, err error) {
	test, err := compile(step)
	if err != nil {
		return nil, err
	}
	if step.Kind == locator.HasText {
		return slices.DeleteFunc(scopes, func(e *element) bool { return !test(e) }), nil
	}
	next := 0
	for _, scope := range scopes {
		start := scope.index + 1
		if step.Kind == locator.Text { // The text may be the scope's own.
			start--
		}
		for next = max(next, start); next < scope.end; next++ {
			if e := p.elements[next]; test(e) {
				found = append(found, e)
			}
		}
	}
	return found, nil
}

func compile(step locator.Step) (func(*element) bool, error) {
	reads, err := compileWords(step)
	if err != nil {
		return nil, err
	}
	switch step.Kind {
	case locator.CSS:
		return compileCSS(step.Value)
	case locator.TestID:
		// Playwright's settings say which of these attributes it is.
		return func(e *element) bool {
			return slices.ContainsFunc(testIDs, func(name string) bool { return e.attr(name) == step.Value })
		}, nil
	case locator.Role:
		return func(e *element) bool {
			return !e.hidden && e.role() == step.Value && (step.Words == "" || reads(e.accessibleName()))
		}, nil
	case locator.Text:
		return func(e *element) bool { return !e.is("head", "title") && reads(e.content()) && !e.childReads(reads) }, nil
	case locator.HasText:
		return func(e *element) bool { return reads(e.content()) }, nil
	case locator.Link:
		return func(e *element) bool { return e.is("a") && reads(e.content()) }, nil
	case locator.Label:
		return func(e *element) bool { return reads(e.label()) }, nil
	case locator.Placeholder:
		return func(e *element) bool { return reads(e.attr("placeholder")) }, nil
	case locator.Alt:
		return func(e *element) bool { return reads(e.attr("alt")) }, nil
	}
	return func(e *element) bool { return reads(e.attr("title")) }, nil
}

func (e *element) childReads(reads func(string) bool) bool {
	for i := e.index + 1; i < e.end; i = e.page.elements[i].end {
		if reads(e.page.elements[i].content()) {
			return true
		}
	}
	return false
}

func compileWords(step locator.Step) (func(string) bool, error) {
	words := strings.TrimSpace(collapse(step.Words))
	switch {
	case step.Pattern:
		pattern, err := regexp.Compile(step.Words)
		return func(s string) bool { return s != "" && pattern.MatchString(s) }, err
	case step.Exact:
		return func(s string) bool { return s == words }, nil
	}
	words = strings.ToLower(words)
	return func(s string) bool { return s != "" && strings.Contains(strings.ToLower(s), words) }, nil
}

var (
	// Playwright's pseudo-classes for text have near twins in cascadia.
	textPseudoClasses = strings.NewReplacer(":has-text(", ":contains(", ":text(", ":containsOwn(")
	exactText         = regexp.MustCompile(`:text-is\((?:"([^"\\]*)"|'([^'\\]*)')\)`)
)

func compileCSS(css string) (func(*element) bool, error) {
	css, visible := strings.CutSuffix(css, ":visible")
	css = exactText.ReplaceAllStringFunc(textPseudoClasses.Replace(css), func(written string) string {
		m := exactText.FindStringSubmatch(written)
		return `:matchesOwn(^\s*` + regexp.QuoteMeta(m[1]+m[2]) + `\s*$)`
	})
	group, err := cascadia.ParseGroup(css)
	if err != nil {
		return nil, fmt.Errorf("not valid CSS: %w", err)
	}
	return func(e *element) bool { return group.Match(e.Node) && (!visible || !e.hidden) }, nil
}

func (p *Page) findByXPath(scopes []*element, path string) (found []*element, err error) {
	defer func() {
		if reason := recover(); reason != nil { // How the package reports a function's bad arguments.
			found, err = nil, fmt.Errorf("not valid XPath: %v", reason)
		}
	}()
	if len(scopes) > 0 && scopes[0].Node != p.root && strings.HasPrefix(path, "/") {
		path = "." + path // As Playwright does in a chain.
	}
	expression, err := xpath.Compile(path)
	if err != nil {
		return nil, fmt.Errorf("not valid XPath: %w", err)
	}
	seen := map[*html.Node]bool{}
	for _, scope := range scopes {
		nodes, ok := expression.Evaluate(htmlquery.CreateXPathNavigator(scope.Node)).(*xpath.NodeIterator)
		if !ok {
			return nil, errors.New("the XPath gives a value, and not elements")
		}
		for nodes.MoveNext() {
			at := nodes.Current().(*htmlquery.NodeNavigator)
			if e := p.byNode[at.Current()]; e != nil && at.NodeType() == xpath.ElementNode && !seen[e.Node] {
				found, seen[e.Node] = append(found, e), true
			}
		}
	}
	slices.SortFunc(found, inDocumentOrder)
	return found, nil
}

func inDocumentOrder(a, b *element) int { return a.index - b.index }
