package sitter

import (
	"context"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// raw is a node of a tree-sitter tree. Its methods accept nil, since broken source lacks parts.
type raw struct {
	kind, field, text string
	named             bool
	line, endLine     int32
	kids              []*raw
}

// grammar parses src, and notes its comments and errors in file.
type grammar func(ctx context.Context, name, src string, file *syntax.File) (*raw, error)

// get returns the first child that fills a field.
func (r *raw) get(field string) *raw {
	return r.first(func(k *raw) bool { return k.field == field })
}

// find returns the first child of a kind.
func (r *raw) find(kind string) *raw {
	return r.first(func(k *raw) bool { return k.kind == kind })
}

func (r *raw) first(ok func(*raw) bool) *raw {
	if r != nil {
		if i := slices.IndexFunc(r.kids, ok); i >= 0 {
			return r.kids[i]
		}
	}
	return nil
}

// parts returns the children that are not punctuation or keywords.
func (r *raw) parts() []*raw {
	if r == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.kids), func(k *raw) bool { return !k.named })
}

func (r *raw) source() string {
	if r == nil {
		return ""
	}
	return r.text
}

func (r *raw) is(kinds ...string) bool { return r != nil && slices.Contains(kinds, r.kind) }

// converter turns one grammar's trees into neutral ones.
type converter struct {
	// kinds gives the neutral kind of nodes that need no reshaping.
	kinds map[string]syntax.Kind
	// inline lists, between spaces, the nodes that are replaced by their children, and dropped those that are left out.
	inline, dropped string
	// reshape converts the nodes that need more, and returns nil for the others.
	reshape func(c *converter, r *raw) []*syntax.Node
}

func (c *converter) parser(g grammar) func(context.Context, string, []byte) (*syntax.File, error) {
	if g == nil {
		return nil
	}
	return func(ctx context.Context, name string, src []byte) (*syntax.File, error) {
		file := &syntax.File{}
		root, err := g(ctx, name, string(src), file)
		if err != nil {
			return nil, err
		}
		file.Root = node(syntax.Block, root, "", c.all(root.kids...)...)
		return file, nil
	}
}

func (c *converter) all(raws ...*raw) []*syntax.Node {
	var nodes []*syntax.Node
	for _, r := range raws {
		if r == nil || !r.named {
			continue
		}
		if reshaped := c.reshape(c, r); reshaped != nil {
			nodes = append(nodes, reshaped...)
			continue
		}
		switch kind, known := c.kinds[r.kind]; {
		case kind == syntax.Name || kind == syntax.Number:
			nodes = append(nodes, node(kind, r, r.text))
		case !known && listed(c.dropped, r.kind):
		case !known && (r.kind == "ERROR" || listed(c.inline, r.kind)):
			nodes = append(nodes, c.all(r.kids...)...)
		default:
			nodes = append(nodes, node(kind, r, "", c.all(r.kids...)...))
		}
	}
	return nodes
}

func listed(list, word string) bool { return strings.Contains(list, " "+word+" ") }

// one converts r to exactly one node.
func (c *converter) one(r *raw) *syntax.Node {
	nodes := c.all(r)
	if len(nodes) == 1 {
		return nodes[0]
	}
	return node(syntax.Other, r, "", nodes...)
}

func node(kind syntax.Kind, at *raw, text string, kids ...*syntax.Node) *syntax.Node {
	n := &syntax.Node{Kind: kind, Text: text, Kids: kids}
	if at != nil {
		n.Line, n.EndLine = at.line, at.endLine
	}
	return n
}

func just(n *syntax.Node) []*syntax.Node { return []*syntax.Node{n} }

func withRole(role syntax.Role, n *syntax.Node) *syntax.Node {
	n.Roles = role
	return n
}

func withPath(path string, n *syntax.Node) *syntax.Node {
	n.Path = path
	return n
}

// call places a call on the line of its name, which in a chain is not its first.
func call(r *raw, callee *syntax.Node, args ...*syntax.Node) *syntax.Node {
	n := node(syntax.Call, r, "", append(just(callee), args...)...)
	n.Line = max(n.Line, callee.Line)
	return n
}

func member(object *syntax.Node, name *raw) *syntax.Node {
	return node(syntax.Member, name, name.source(), object)
}

func decorator(r *raw, expression *syntax.Node) *syntax.Node {
	if expression.Kind != syntax.Call {
		expression = call(r, expression)
	}
	return node(syntax.Decorator, r, "", expression)
}

// definition makes a Func or Class, on the line of its name.
func definition(kind syntax.Kind, r *raw, kids ...[]*syntax.Node) *syntax.Node {
	name := r.get("name")
	n := node(kind, r, name.source(), slices.Concat(kids...)...)
	if n.Async = r.find("async") != nil; name != nil {
		n.Line = name.line
	}
	return n
}

// binding makes a Declare, Assign or Each.
func binding(kind syntax.Kind, r *raw, operator string, targets []*syntax.Node, values ...*syntax.Node) *syntax.Node {
	n := node(kind, r, operator, append(targets, values...)...)
	n.Split = int32(len(targets))
	return n
}

func (c *converter) assignment(r *raw) *syntax.Node {
	operator := r.get("operator").source()
	if operator == "" {
		operator = "="
	}
	return binding(syntax.Assign, r, operator, c.all(r.get("left")), c.all(r.get("right"))...)
}

func (c *converter) increment(r *raw) *syntax.Node {
	return binding(syntax.Assign, r, "+=", c.all(r.kids...), node(syntax.Number, r, "1"))
}

func (c *converter) binary(r *raw, operator string, left, right *raw) *syntax.Node {
	switch operator {
	case "and":
		operator = "&&"
	case "or", "??":
		operator = "||"
	case "===":
		operator = "=="
	case "!==":
		operator = "!="
	}
	n := node(syntax.Binary, r, operator, c.one(left), c.one(right))
	if operator == "==" || operator == "!=" {
		n.Roles = syntax.Equal
	}
	return n
}

func (c *converter) unary(r *raw) *syntax.Node {
	if r.find("!") != nil {
		return node(syntax.Not, r, "", c.all(r.kids...)...)
	}
	return node(syntax.Other, r, "", c.all(r.kids...)...)
}

// text converts a string literal whose constant pieces and interpolations are of the given kinds.
func (c *converter) text(r *raw, piece, interpolation string) *syntax.Node {
	n := node(syntax.String, r, "")
	var text strings.Builder
	for _, k := range r.kids {
		switch {
		case k.kind == interpolation:
			n.Kids = append(n.Kids, node(syntax.Other, k, "", c.all(k.kids...)...))
		case len(n.Kids) > 0:
		case k.kind == piece:
			text.WriteString(k.text)
		case k.kind == "escape_sequence":
			text.WriteString(unescape(k.text))
		}
	}
	n.Text = text.String()
	return n
}

// unescape reads an escaped quote or backslash, and leaves any other sequence as it is spelt.
func unescape(sequence string) string {
	if len(sequence) == 2 && strings.Contains("\\'\"`", sequence[1:]) {
		return sequence[1:]
	}
	return sequence
}

// suite returns the names of the classes around n, outermost first.
func suite(n *syntax.Node) []string {
	var names []string
	for class := range n.Ancestors() {
		if class.Kind == syntax.Class {
			names = slices.Insert(names, 0, class.Text)
		}
	}
	return names
}

// classes returns the classes whose members and decorators apply to n: those around it, and their bases.
func classes(f *syntax.File, n *syntax.Node) []*syntax.Node {
	var all []*syntax.Node
	for class := range n.Ancestors() {
		if class.Kind == syntax.Class {
			all = append(all, f.Lineage(class)...)
		}
	}
	return all
}

// decoratorRoles returns the roles of the decorators on the nodes.
func decoratorRoles(nodes []*syntax.Node) syntax.Role {
	var roles syntax.Role
	for _, n := range nodes {
		for _, d := range n.Only(syntax.Decorator) {
			roles |= d.Kids[0].Roles
		}
	}
	return roles
}
