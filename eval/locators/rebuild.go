package main

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// These attributes hold an element's index in the data. Repair takes no name from them.
// They differ so that a selector for the page before finds nothing on the page after.
const (
	oldIndex = "old-index"
	newIndex = "new-index"
)

// rebuilt is a page made from the records of some of its elements.
type rebuilt struct {
	root *html.Node
	// nodes has an entry for each record.
	nodes []*html.Node
	// records is the other way round. It lacks the bare elements that only fill in a path.
	records map[*html.Node]record
}

// newPage returns the page after the redesign. Its records are in document order.
func (s *site) newPage(indexName string) *rebuilt {
	page := emptyPage(len(s.Candidates))
	for i, candidate := range s.Candidates {
		page.add(candidate, indexName, i)
	}
	page.writeText(page.root)
	return page
}

// oldPage returns the little that is known of the page before: the cases' elements and the words around them.
func (s *site) oldPage() *rebuilt {
	order := make([]int, len(s.Cases))
	for i := range order {
		order[i] = i
	}
	// A path does not tell the order of siblings with different tags.
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := s.Cases[i].Old.Box, s.Cases[j].Old.Box
		return cmp.Or(cmp.Compare(a[1], b[1]), cmp.Compare(a[0], b[0]))
	})
	page := emptyPage(len(s.Cases))
	for _, i := range order {
		page.add(s.Cases[i].Old, oldIndex, i)
	}
	page.writeText(page.root)
	page.writeNeighbors()
	return page
}

func emptyPage(records int) *rebuilt {
	return &rebuilt{
		root:    &html.Node{Type: html.DocumentNode},
		nodes:   make([]*html.Node, records),
		records: map[*html.Node]record{},
	}
}

func (p *rebuilt) add(e record, indexName string, index int) {
	n := p.root
	for step := range strings.SplitSeq(strings.TrimPrefix(e.XPath, "/"), "/") {
		n = childAt(n, step)
	}
	p.nodes[index], p.records[n] = n, e
	set(n, indexName, strconv.Itoa(index))
	set(n, "id", e.ID)
	set(n, "name", e.Name)
	set(n, "class", e.Class)
	set(n, "href", e.Href)
	set(n, "alt", e.Alt)
	if n.Data == "input" && e.IsButton {
		set(n, "type", "submit")
		set(n, "value", e.Text)
	} else if n.Data == "input" {
		set(n, "placeholder", e.Text)
	}
	nameAncestor(n, e.IDPath)
}

var fromID = regexp.MustCompile(`^//\*\[@id='(.*?)'\](/.*)`)

// nameAncestor gives its id to the ancestor at which the path to n starts.
func nameAncestor(n *html.Node, path string) {
	parts := fromID.FindStringSubmatch(path)
	if parts == nil {
		return
	}
	ancestors := slices.Collect(n.Ancestors())
	if height := strings.Count(parts[2], "/"); height < len(ancestors) {
		set(ancestors[height-1], "id", parts[1])
	}
}

// set adds an attribute, unless it is empty or the element has it.
func set(n *html.Node, name, value string) {
	if value != "" && attribute(n, name) == "" {
		n.Attr = append(n.Attr, html.Attribute{Key: name, Val: value})
	}
}

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// childAt returns the child that a step such as "li[3]" leads to. It adds that and any missing before it.
func childAt(parent *html.Node, step string) *html.Node {
	tag, position := step, 1
	if open := strings.LastIndex(step, "["); open >= 0 {
		tag = step[:open]
		position, _ = strconv.Atoi(strings.TrimSuffix(step[open+1:], "]"))
	}
	if quoted := strings.Split(tag, "'"); len(quoted) == 3 { // As in *[local-name() = 'svg'].
		tag = quoted[1]
	}
	for child := parent.FirstChild; ; child = child.NextSibling {
		if child == nil {
			child = &html.Node{Type: html.ElementNode, Data: tag}
			parent.AppendChild(child)
		}
		if child.Data == tag {
			position--
			if position <= 0 {
				return child
			}
		}
	}
}

// unname takes away what a selector is likely to have known an element by.
func (p *rebuilt) unname(index int) *rebuilt {
	n := p.nodes[index]
	n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool {
		return a.Key == "id" || a.Key == "name" || a.Key == "class"
	})
	return p
}

// remove takes away an element, with the wrappers that held nothing else.
func (p *rebuilt) remove(index int) *rebuilt {
	n := p.nodes[index]
	for n.PrevSibling == nil && n.NextSibling == nil && n.Parent != p.root {
		n = n.Parent
	}
	n.Parent.RemoveChild(n)
	return p
}
