package sitter

import (
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func javaScriptConverter() *converter {
	return &converter{
		kinds: map[string]syntax.Kind{
			"identifier": syntax.Name, "this": syntax.Name, "true": syntax.Name, "false": syntax.Name,
			"null": syntax.Name, "undefined": syntax.Name, "shorthand_property_identifier": syntax.Name,
			"shorthand_property_identifier_pattern": syntax.Name, "number": syntax.Number,
			"statement_block": syntax.Block, "expression_statement": syntax.Statement,
			"subscript_expression": syntax.Index, "array": syntax.Collection, "object": syntax.Collection,
			"await_expression": syntax.Await, "if_statement": syntax.If, "ternary_expression": syntax.If,
			"switch_case": syntax.Case, "while_statement": syntax.Loop, "do_statement": syntax.Loop,
			"break_statement": syntax.Exit, "return_statement": syntax.Return, "try_statement": syntax.Try,
			"catch_clause": syntax.Catch, "finally_clause": syntax.Deferred,
		},
		inline: " parenthesized_expression arguments lexical_declaration variable_declaration " +
			"export_statement non_null_expression else_clause class_heritage extends_clause ",
		dropped: " type_annotation type_arguments type_parameters " +
			"interface_declaration type_alias_declaration optional_chain ",
		reshape: reshapeJavaScript,
	}
}

func reshapeJavaScript(c *converter, r *raw) []*syntax.Node {
	switch r.kind {
	case "import_statement":
		module := moduleName(r.get("source"))
		if r.find("import_clause") == nil {
			return just(withPath(module, node(syntax.Import, r, "_")))
		}
		imports := just(withPath(module, node(syntax.Import, r, "")))
		for _, k := range r.find("import_clause").parts() {
			imports = append(imports, javaScriptImports(k, module)...)
		}
		return imports
	case "export_statement":
		if source := r.get("source"); source != nil { // What a module passes on, it may as well import whole.
			return just(withPath(moduleName(source), node(syntax.Import, r, "*")))
		}
	case "expression_statement":
		if call := r.find("call_expression"); call != nil {
			if module, ok := required(call); ok {
				return just(withPath(module, node(syntax.Import, r, "_")))
			}
		}
	case "variable_declarator":
		if module, ok := required(r.get("value")); ok {
			return javaScriptImports(r.get("name"), module)
		}
		return just(binding(syntax.Declare, r, "", c.all(r.get("name")), c.all(r.get("value"))...))
	case "function_declaration", "function_expression", "generator_function_declaration", "generator_function",
		"arrow_function", "method_definition":
		return just(definition(syntax.Func, r, javaScriptParams(r), c.all(r.get("body"))))
	case "class_declaration":
		return just(definition(syntax.Class, r, c.all(r.find("class_heritage")), c.all(r.get("body").parts()...)))
	case "assignment_expression", "augmented_assignment_expression":
		return just(c.assignment(r))
	case "update_expression":
		return just(c.increment(r))
	case "for_statement":
		return just(node(syntax.Loop, r, "for", c.all(r.kids...)...))
	case "for_in_statement":
		return just(binding(syntax.Each, r, "", c.all(r.get("left")), c.one(r.get("right")), c.one(r.get("body"))))
	case "throw_statement":
		return just(withRole(syntax.Fail, node(syntax.Return, r, "", c.all(r.kids...)...)))
	}
	return reshapeJavaScriptExpression(c, r)
}

func reshapeJavaScriptExpression(c *converter, r *raw) []*syntax.Node {
	switch r.kind {
	case "call_expression":
		return just(call(r, c.one(r.get("function")), c.all(r.get("arguments"))...))
	case "new_expression":
		return just(call(r, c.one(r.get("constructor")), c.all(r.get("arguments"))...))
	case "member_expression":
		return just(member(c.one(r.get("object")), r.get("property")))
	case "pair":
		return just(node(syntax.Pair, r, r.get("key").source(), c.one(r.get("value"))))
	case "string", "template_string":
		return just(c.text(r, "string_fragment", "template_substitution"))
	case "binary_expression":
		return just(c.binary(r, r.get("operator").source(), r.get("left"), r.get("right")))
	case "spread_element":
		return just(node(syntax.Other, r, "...", c.all(r.kids...)...))
	case "unary_expression":
		return just(c.unary(r))
	case "as_expression", "satisfies_expression":
		if parts := r.parts(); len(parts) > 0 {
			return just(c.one(parts[0]))
		}
	}
	return nil
}

func moduleName(literal *raw) string {
	return strings.TrimPrefix(literal.find("string_fragment").source(), "node:")
}

// required returns the path of require("module") or of a member of it.
func required(r *raw) (string, bool) {
	if r.is("member_expression") {
		module, ok := required(r.get("object"))
		return module + "." + r.get("property").source(), ok
	}
	if r.is("call_expression") && r.get("function").source() == "require" {
		return moduleName(r.get("arguments").find("string")), true
	}
	return "", false
}

// javaScriptImports binds the names in an import clause, or in the pattern that takes a required module.
func javaScriptImports(r *raw, module string) []*syntax.Node {
	if r.is("namespace_import") {
		r = r.find("identifier")
	}
	if r.is("identifier") {
		return just(withPath(module, node(syntax.Import, r, r.text)))
	}
	imports := []*syntax.Node{}
	for _, k := range r.parts() {
		name, local := k, k
		if parts := k.parts(); len(parts) > 0 {
			name, local = parts[0], parts[len(parts)-1]
		}
		imports = append(imports, withPath(module+"."+name.text, node(syntax.Import, k, local.text)))
	}
	return imports
}

func javaScriptParams(fn *raw) []*syntax.Node {
	if p := fn.get("parameter"); p != nil {
		return just(node(syntax.Param, p, p.text))
	}
	var params []*syntax.Node
	for _, p := range fn.get("parameters").parts() {
		names := []*raw{p.get("pattern")}
		if !names[0].is("identifier") {
			names = names[0].parts()
		}
		for _, name := range names {
			params = append(params, node(syntax.Param, p, name.text))
		}
	}
	return params
}
