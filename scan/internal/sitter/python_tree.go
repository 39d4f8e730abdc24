package sitter

import (
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func pythonConverter() *converter {
	return &converter{
		kinds: map[string]syntax.Kind{
			"identifier": syntax.Name, "true": syntax.Name, "false": syntax.Name, "none": syntax.Name,
			"integer": syntax.Number, "float": syntax.Number, "block": syntax.Block, "subscript": syntax.Index,
			"not_operator": syntax.Not, "await": syntax.Await, "yield": syntax.Yield, "list": syntax.Collection,
			"tuple": syntax.Collection, "dictionary": syntax.Collection, "list_comprehension": syntax.Collection,
			"if_statement": syntax.If, "elif_clause": syntax.If, "conditional_expression": syntax.If,
			"if_clause": syntax.If, "case_clause": syntax.Case, "while_statement": syntax.Loop,
			"break_statement": syntax.Exit, "return_statement": syntax.Return, "try_statement": syntax.Try,
			"except_clause": syntax.Catch, "finally_clause": syntax.Deferred, "with_statement": syntax.With,
			"global_statement": syntax.Outer, "nonlocal_statement": syntax.Outer,
		},
		inline: " parenthesized_expression argument_list with_clause with_item pattern_list " +
			"tuple_pattern expression_list as_pattern_target else_clause ",
		dropped: " type future_import_statement line_continuation ",
		reshape: reshapePython,
	}
}

func reshapePython(c *converter, r *raw) []*syntax.Node {
	switch r.kind {
	case "import_statement", "import_from_statement":
		return pythonImports(r)
	case "decorated_definition":
		n := c.one(r.get("definition"))
		var decorators []*syntax.Node
		for _, k := range r.kids {
			if parts := k.parts(); k.kind == "decorator" && len(parts) > 0 {
				decorators = append(decorators, decorator(k, c.one(parts[0])))
			}
		}
		if n.Kind == syntax.Func || n.Kind == syntax.Class {
			n.Kids = append(decorators, n.Kids...)
		}
		return just(n)
	case "function_definition", "lambda":
		return just(definition(syntax.Func, r, pythonParams(r.get("parameters")), c.all(r.get("body"))))
	case "class_definition":
		return just(definition(syntax.Class, r, c.all(r.get("superclasses")), c.all(r.get("body").parts()...)))
	case "expression_statement":
		kids := c.all(r.kids...)
		if len(kids) == 1 && kids[0].Kind == syntax.Assign {
			return kids
		}
		return just(node(syntax.Statement, r, "", kids...))
	case "assignment", "augmented_assignment":
		return just(c.assignment(r))
	case "as_pattern":
		if parts := r.parts(); len(parts) == 2 {
			return just(binding(syntax.Assign, r, "=", c.all(parts[1]), c.one(parts[0])))
		}
	case "for_statement", "for_in_clause":
		targets := c.all(r.get("left"))
		rest := append(just(c.one(r.get("right"))), c.all(r.get("body"), r.get("alternative"))...)
		return just(binding(syntax.Each, r, "", targets, rest...))
	case "assert_statement":
		return just(withRole(syntax.Assert, node(syntax.Other, r, "assert", c.all(r.kids...)...)))
	case "raise_statement":
		return just(withRole(syntax.Fail, node(syntax.Return, r, "", c.all(r.kids...)...)))
	}
	return reshapePythonExpression(c, r)
}

func reshapePythonExpression(c *converter, r *raw) []*syntax.Node {
	switch r.kind {
	case "call":
		return just(call(r, c.one(r.get("function")), c.all(r.get("arguments"))...))
	case "attribute":
		return just(member(c.one(r.get("object")), r.get("attribute")))
	case "keyword_argument":
		return just(node(syntax.Pair, r, r.get("name").source(), c.one(r.get("value"))))
	case "pair":
		return just(node(syntax.Pair, r, "", c.one(r.get("key")), c.one(r.get("value"))))
	case "string":
		return just(c.text(r, "string_content", "interpolation"))
	case "set", "set_comprehension":
		return just(withRole(syntax.Unordered, withPath("set", node(syntax.Collection, r, "", c.all(r.kids...)...))))
	case "binary_operator", "boolean_operator":
		return just(c.binary(r, r.get("operator").source(), r.get("left"), r.get("right")))
	case "comparison_operator":
		if parts := r.parts(); len(parts) >= 2 {
			// Of a < b < c, the last comparison is kept as one and the first operands as its company.
			last := c.binary(r, r.get("operators").source(), parts[len(parts)-2], parts[len(parts)-1])
			if len(parts) == 2 {
				return just(last)
			}
			return just(node(syntax.Other, r, "", append(c.all(parts[:len(parts)-2]...), last)...))
		}
	}
	return nil
}

func pythonParams(list *raw) []*syntax.Node {
	var params []*syntax.Node
	for _, p := range list.parts() {
		if !p.is("identifier") {
			p = p.find("identifier")
		}
		if p != nil {
			params = append(params, node(syntax.Param, p, p.text))
		}
	}
	return params
}

func pythonImports(r *raw) []*syntax.Node {
	imports := []*syntax.Node{}
	from := r.get("module_name").source()
	for _, k := range r.kids {
		name, path := k.text, k.text
		switch {
		case k.is("wildcard_import"):
			path = from
		case k.field != "name":
			continue
		case k.is("aliased_import"):
			name, path = k.get("alias").source(), k.get("name").source()
		case from == "":
			name, _, _ = strings.Cut(name, ".")
			path = name
		}
		if from != "" && name != "*" {
			path = strings.TrimSuffix(from, ".") + "." + path
		}
		imports = append(imports, withPath(path, node(syntax.Import, k, name)))
	}
	return imports
}
