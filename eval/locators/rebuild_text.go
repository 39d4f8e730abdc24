package main

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// writeText gives each element the parts of its recorded text that its children do not account for.
func (p *rebuilt) writeText(n *html.Node) {
	if n.Data == "input" { // Its text is an attribute.
		return
	}
	// After a child whose text is not found, it is unknown how much of the rest is that child's.
	rest, accounted := strings.Join(strings.Fields(p.records[n].Text), " "), true
	for _, child := range slices.Collect(n.ChildNodes()) {
		p.writeText(child)
		inner := textOf(child)
		before, after, found := strings.Cut(rest, inner)
		if !found {
			accounted = false
			continue
		}
		if accounted {
			insertText(n, before, child)
		}
		rest, accounted = after, accounted || inner != ""
	}
	if accounted {
		insertText(n, rest, nil)
	}
}

// writeNeighbors puts around each element those words of its neighbours that the page lacks.
// The data does not say on which side they stood, so half go to each.
func (p *rebuilt) writeNeighbors() {
	known := strings.Fields(textOf(p.root))
	for _, n := range p.nodes {
		missing := slices.DeleteFunc(strings.Fields(p.records[n].Neighbors), func(word string) bool {
			return slices.Contains(known, word)
		})
		known = append(known, missing...)
		outer, half := p.outermost(n), len(missing)/2
		insertText(outer.Parent, strings.Join(missing[:half], " "), outer)
		insertText(outer.Parent, strings.Join(missing[half:], " "), outer.NextSibling)
	}
}

// outermost returns the highest of n and its ancestors whose text must stay as it is.
func (p *rebuilt) outermost(n *html.Node) *html.Node {
	for outer := range n.Ancestors() {
		if _, recorded := p.records[outer]; recorded || slices.Contains([]string{"a", "button", "li"}, outer.Data) {
			n = outer
		}
	}
	return n
}

func insertText(parent *html.Node, text string, before *html.Node) {
	if text = strings.TrimSpace(text); text != "" {
		parent.InsertBefore(&html.Node{Type: html.TextNode, Data: " " + text + " "}, before)
	}
}

func textOf(n *html.Node) string {
	var words []string
	for inner := range n.Descendants() {
		if inner.Type == html.TextNode {
			words = append(words, strings.Fields(inner.Data)...)
		}
	}
	return strings.Join(words, " ")
}
