package golang

import (
	"cmp"
	"context"
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"regexp"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

func parse(_ context.Context, name string, src []byte) (*syntax.File, error) {
	fset := token.NewFileSet()
	tree, err := parser.ParseFile(fset, name, src, parser.ParseComments|parser.SkipObjectResolution|parser.AllErrors)
	file := Convert(fset.File(tree.FileStart), tree)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		file.Broken = max(1, list[0].Pos.Line)
	}
	return file, nil
}

// Convert turns a parsed Go file into the neutral tree, ready to be linked.
func Convert(positions *token.File, tree *ast.File) *syntax.File {
	c := converter{lines: positions.Lines(), base: positions.Base(), packages: map[string]string{}, file: &syntax.File{}}
	c.file.Root = &syntax.Node{Kind: syntax.Block, Line: 1}
	for _, decl := range tree.Decls {
		c.file.Root.Kids = c.add(c.file.Root.Kids, decl)
	}
	for _, group := range tree.Comments {
		for _, comment := range group.List {
			line := int(c.line(comment.Pos()))
			endLine := line + strings.Count(comment.Text, "\n")
			c.file.Comments = append(c.file.Comments, syntax.Comment{Line: line, EndLine: endLine, Text: comment.Text})
		}
	}
	return c.file
}

type converter struct {
	file     *syntax.File
	packages map[string]string
	lines    []int // the offset of each line
	base     int
	cursor   int // the line last looked up
	depth    int
	spare    []syntax.Node
}

// line ignores //line directives. Look-ups come nearly in order, so stepping from the last beats a search.
func (c *converter) line(pos token.Pos) int32 {
	if pos.IsValid() {
		offset := int(pos) - c.base
		for c.cursor+1 < len(c.lines) && c.lines[c.cursor+1] <= offset {
			c.cursor++
		}
		for c.cursor > 0 && c.lines[c.cursor] > offset {
			c.cursor--
		}
	}
	return int32(c.cursor + 1)
}

// node makes a node at pos from those of the kids that are present.
func (c *converter) node(kind syntax.Kind, pos token.Pos, text string, kids ...ast.Node) *syntax.Node {
	if len(c.spare) == 0 {
		c.spare = make([]syntax.Node, 256)
	}
	n := &c.spare[0]
	c.spare = c.spare[1:]
	n.Kind, n.Text, n.Line = kind, text, c.line(pos)
	n.Kids = addAll(c, nil, kids)
	return n
}

func addAll[T ast.Node](c *converter, to []*syntax.Node, nodes []T) []*syntax.Node {
	if to == nil && len(nodes) > 0 {
		to = make([]*syntax.Node, 0, len(nodes))
	}
	for _, n := range nodes {
		to = c.add(to, n)
	}
	return to
}

// add appends the conversion of n. An expression always gives exactly one node.
func (c *converter) add(to []*syntax.Node, n ast.Node) []*syntax.Node {
	if n == nil {
		return to
	}
	if c.depth >= syntax.MaxDepth {
		c.file.Broken = c.cursor + 1
		return append(to, c.node(syntax.Other, token.NoPos, ""))
	}
	c.depth++
	defer func() { c.depth-- }()
	switch n := n.(type) {
	case *ast.GenDecl:
		return addAll(c, to, n.Specs)
	case *ast.DeclStmt:
		return c.add(to, n.Decl)
	case *ast.LabeledStmt:
		return c.add(to, n.Stmt)
	case *ast.ParenExpr:
		return c.add(to, n.X)
	case *ast.StarExpr:
		return c.add(to, n.X)
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			return c.add(to, n.X)
		}
	case *ast.TypeSpec:
		return to
	}
	if expr, ok := n.(ast.Expr); ok {
		return append(to, c.expression(expr))
	}
	return append(to, c.statement(n))
}

func (c *converter) expression(e ast.Expr) *syntax.Node {
	switch e := e.(type) {
	case *ast.Ident:
		return c.node(syntax.Name, e.NamePos, e.Name)
	case *ast.BasicLit:
		if e.Kind == token.STRING || e.Kind == token.CHAR {
			return c.node(syntax.String, e.ValuePos, strings.Trim(e.Value, "\"`"))
		}
		return c.node(syntax.Number, e.ValuePos, e.Value)
	case *ast.SelectorExpr:
		return c.node(syntax.Member, e.Sel.NamePos, e.Sel.Name, e.X)
	case *ast.IndexExpr:
		return c.node(syntax.Index, e.Lbrack, "", e.X, e.Index)
	case *ast.SliceExpr:
		return c.node(syntax.Index, e.Lbrack, "", e.X, e.Low, e.High)
	case *ast.TypeAssertExpr:
		return c.node(syntax.Other, e.Lparen, "", e.X)
	case *ast.CallExpr:
		n := c.node(syntax.Call, e.Lparen, "", e.Fun)
		n.Kids = addAll(c, n.Kids, e.Args)
		n.EndLine = c.line(e.Rparen)
		return n
	case *ast.BinaryExpr:
		return c.node(syntax.Binary, e.OpPos, e.Op.String(), e.X, e.Y)
	case *ast.UnaryExpr:
		switch e.Op {
		case token.ARROW:
			return withRole(syntax.Join, c.node(syntax.Await, e.OpPos, "", e.X))
		case token.NOT:
			return c.node(syntax.Not, e.OpPos, "", e.X)
		}
		return c.node(syntax.Other, e.OpPos, "", e.X)
	case *ast.KeyValueExpr:
		if key, ok := e.Key.(*ast.Ident); ok {
			return c.node(syntax.Pair, e.Colon, key.Name, e.Value)
		}
		return c.node(syntax.Pair, e.Colon, "", e.Key, e.Value)
	case *ast.CompositeLit:
		n := c.node(syntax.Collection, e.Lbrace, "")
		n.Path, n.Kids = c.typeName(e.Type), addAll(c, nil, e.Elts)
		return n
	case *ast.MapType, *ast.ChanType:
		n := c.node(syntax.Collection, e.Pos(), "")
		n.Path = c.typeName(e)
		return n
	case *ast.FuncLit:
		return c.function(c.node(syntax.Func, e.Pos(), ""), e.Body, e.Type.Params, e.Type.Results)
	}
	return c.node(syntax.Other, token.NoPos, "")
}

func (c *converter) statement(s ast.Node) *syntax.Node {
	switch s := s.(type) {
	case *ast.ImportSpec:
		return c.imported(s)
	case *ast.FuncDecl:
		n := c.node(syntax.Func, s.Name.NamePos, s.Name.Name)
		if s.Recv != nil && len(s.Recv.List) > 0 {
			n.Path = c.typeName(s.Recv.List[0].Type)
		}
		return c.function(n, s.Body, s.Recv, s.Type.Params, s.Type.Results)
	case *ast.ValueSpec:
		n := c.node(syntax.Declare, s.Pos(), "")
		n.Path, n.Split, n.Kids = c.typeName(s.Type), int32(len(s.Names)), addAll(c, addAll(c, nil, s.Names), s.Values)
		return n
	case *ast.AssignStmt:
		n := c.node(syntax.Assign, s.TokPos, s.Tok.String())
		if s.Tok == token.DEFINE {
			n.Kind = syntax.Declare
		}
		n.Split, n.Kids = int32(len(s.Lhs)), addAll(c, addAll(c, nil, s.Lhs), s.Rhs)
		return n
	case *ast.IncDecStmt:
		n := c.node(syntax.Assign, s.TokPos, "+=", s.X, &ast.BasicLit{Kind: token.INT, Value: "1"})
		n.Split = 1
		return n
	case *ast.ExprStmt:
		return c.node(syntax.Statement, s.Pos(), "", s.X)
	case *ast.SendStmt:
		return withRole(syntax.Signal, c.node(syntax.Other, s.Arrow, "", s.Chan, s.Value))
	case *ast.GoStmt:
		return withRole(syntax.Spawn, c.node(syntax.Other, s.Go, "go", s.Call))
	case *ast.DeferStmt:
		return c.node(syntax.Deferred, s.Defer, "", s.Call)
	case *ast.ReturnStmt:
		return withKids(c, c.node(syntax.Return, s.Return, ""), s.Results)
	case *ast.BranchStmt:
		if s.Tok != token.CONTINUE {
			return c.node(syntax.Exit, s.TokPos, "")
		}
	}
	return c.compound(s)
}

func (c *converter) compound(s ast.Node) *syntax.Node {
	switch s := s.(type) {
	case *ast.BlockStmt:
		return withKids(c, c.node(syntax.Block, s.Lbrace, ""), s.List)
	case *ast.IfStmt:
		if s.Init != nil {
			return c.node(syntax.Block, s.If, "", s.Init, &ast.IfStmt{If: s.If, Cond: s.Cond, Body: s.Body, Else: s.Else})
		}
		return c.node(syntax.If, s.If, "", s.Cond, s.Body, s.Else)
	case *ast.ForStmt:
		if s.Post != nil {
			return c.node(syntax.Loop, s.For, "for", s.Init, s.Cond, s.Post, s.Body)
		}
		return c.node(syntax.Loop, s.For, "", s.Init, s.Cond, s.Body)
	case *ast.RangeStmt:
		n := c.node(syntax.Each, s.For, "", s.Key, s.Value)
		n.Split = int32(len(n.Kids))
		return withKids(c, n, []ast.Node{s.X, s.Body})
	case *ast.SwitchStmt:
		return withKids(c, c.node(syntax.Block, s.Switch, "", s.Init, s.Tag), s.Body.List)
	case *ast.TypeSwitchStmt:
		return withKids(c, c.node(syntax.Block, s.Switch, "", s.Init, s.Assign), s.Body.List)
	case *ast.SelectStmt:
		return withKids(c, c.node(syntax.Select, s.Select, ""), s.Body.List)
	case *ast.CaseClause:
		return withKids(c, withKids(c, c.node(syntax.Case, s.Case, defaultIf(s.List == nil)), s.List), s.Body)
	case *ast.CommClause:
		return withKids(c, c.node(syntax.Case, s.Case, defaultIf(s.Comm == nil), s.Comm), s.Body)
	}
	return c.node(syntax.Other, s.Pos(), "")
}

func defaultIf(is bool) string {
	if is {
		return "default"
	}
	return ""
}

func withRole(role syntax.Role, n *syntax.Node) *syntax.Node {
	n.Roles = role
	return n
}

func withKids[T ast.Node](c *converter, n *syntax.Node, kids []T) *syntax.Node {
	n.Kids = addAll(c, n.Kids, kids)
	return n
}

func (c *converter) function(n *syntax.Node, body *ast.BlockStmt, params ...*ast.FieldList) *syntax.Node {
	for _, list := range params {
		if list == nil {
			continue
		}
		for _, field := range list.List {
			for _, name := range field.Names {
				param := c.node(syntax.Param, name.NamePos, name.Name)
				param.Path = c.typeName(field.Type)
				n.Kids = append(n.Kids, param)
			}
		}
	}
	if body != nil {
		n.Kids = c.add(n.Kids, body)
		c.line(body.Rbrace)
	}
	n.EndLine = int32(c.cursor + 1)
	return n
}

// imported names a standard package by its path and any other by its last element, so that forks look alike.
func (c *converter) imported(spec *ast.ImportSpec) *syntax.Node {
	target := majorVersion.ReplaceAllString(strings.Trim(spec.Path.Value, "\"`"), "")
	n := c.node(syntax.Import, spec.Pos(), path.Base(target))
	if n.Path = target; strings.Contains(target, ".") {
		n.Path = n.Text
	}
	if spec.Name != nil {
		n.Text = strings.Replace(spec.Name.Name, ".", "*", 1)
	}
	c.packages[n.Text] = n.Path
	return n
}

func (c *converter) typeName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.StarExpr:
		return c.typeName(e.X)
	case *ast.IndexExpr:
		return c.typeName(e.X)
	case *ast.SelectorExpr:
		return cmp.Or(c.packages[c.typeName(e.X)], c.typeName(e.X)) + "." + e.Sel.Name
	case *ast.MapType:
		return "map"
	case *ast.ChanType:
		return "chan"
	}
	return ""
}
