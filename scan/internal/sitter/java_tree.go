package sitter

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// javaPackage matches the package of a qualified name. Paths go without it, so
// that a class reads the same however it was imported.
var javaPackage = regexp.MustCompile(`^(?:[a-z_][a-z0-9_]*\.)+([A-Z])`)

func javaConverter() *converter {
	return &converter{
		kinds: map[string]syntax.Kind{
			"identifier": syntax.Name, "type_identifier": syntax.Name, "this": syntax.Name, "super": syntax.Name,
			"true": syntax.Name, "false": syntax.Name, "null_literal": syntax.Name,
			"decimal_integer_literal":        syntax.Number,
			"decimal_floating_point_literal": syntax.Number, "hex_integer_literal": syntax.Number,
			"block": syntax.Block, "expression_statement": syntax.Statement, "array_access": syntax.Index,
			"array_initializer": syntax.Collection, "if_statement": syntax.If, "ternary_expression": syntax.If,
			"while_statement": syntax.Loop, "do_statement": syntax.Loop, "break_statement": syntax.Exit,
			"return_statement": syntax.Return, "try_statement": syntax.Try, "catch_clause": syntax.Catch,
			"finally_clause": syntax.Deferred, "try_with_resources_statement": syntax.With,
		},
		inline: " parenthesized_expression argument_list annotation_argument_list modifiers " +
			"resource_specification class_body superclass generic_type ",
		dropped: " package_declaration type_arguments type_parameters dimensions ",
		reshape: reshapeJava,
	}
}

func reshapeJava(c *converter, r *raw) []*syntax.Node {
	switch r.kind {
	case "import_declaration":
		return just(javaImport(r))
	case "class_declaration", "interface_declaration", "enum_declaration", "record_declaration":
		header := c.all(r.find("modifiers"), r.get("superclass"))
		return just(definition(syntax.Class, r, header, c.all(r.get("body").parts()...)))
	case "method_declaration":
		modifiers, params := c.all(r.find("modifiers")), javaParams(r.get("parameters"))
		return just(definition(syntax.Func, r, modifiers, params, c.all(r.find("throws"), r.get("body"))))
	case "lambda_expression":
		return just(definition(syntax.Func, r, javaParams(r.get("parameters")), c.all(r.get("body"))))
	case "annotation", "marker_annotation":
		return just(decorator(r, call(r, node(syntax.Name, r, javaType(r.get("name"))), c.all(r.get("arguments"))...)))
	case "local_variable_declaration", "field_declaration", "resource":
		return javaDeclarations(c, r)
	case "assignment_expression":
		return just(c.assignment(r))
	case "update_expression":
		return just(c.increment(r))
	case "for_statement":
		return just(node(syntax.Loop, r, "for", c.all(r.kids...)...))
	case "enhanced_for_statement":
		return just(binding(syntax.Each, r, "", c.all(r.get("name")), c.one(r.get("value")), c.one(r.get("body"))))
	case "switch_label":
		return just(node(syntax.Case, r, r.find("default").source()))
	case "synchronized_statement":
		return just(withRole(syntax.Lock, node(syntax.Other, r, "", c.all(r.kids...)...)))
	case "assert_statement":
		return just(withRole(syntax.Assert, node(syntax.Other, r, "assert", c.all(r.kids...)...)))
	case "throw_statement":
		return just(withRole(syntax.Fail, node(syntax.Return, r, "", c.all(r.kids...)...)))
	}
	return reshapeJavaExpression(c, r)
}

func reshapeJavaExpression(c *converter, r *raw) []*syntax.Node {
	switch r.kind {
	case "method_invocation":
		callee := c.one(r.get("name"))
		if object := r.get("object"); object != nil {
			callee = member(c.one(object), r.get("name"))
		}
		return just(call(r, callee, c.all(r.get("arguments"))...))
	case "object_creation_expression":
		class := node(syntax.Name, r, javaType(r.get("type")))
		return just(call(r, class, c.all(r.get("arguments"), r.find("class_body"))...))
	case "field_access":
		if field := r.get("field").source(); strings.HasPrefix(r.text, "java") && javaType(r) == field {
			return just(node(syntax.Name, r, field))
		}
		return just(member(c.one(r.get("object")), r.get("field")))
	case "method_reference":
		if parts := r.parts(); len(parts) == 2 {
			return just(member(c.one(parts[0]), parts[1]))
		}
	case "element_value_pair":
		return just(node(syntax.Pair, r, r.get("key").source(), c.one(r.get("value"))))
	case "string_literal":
		return just(c.text(r, "string_fragment", "string_interpolation"))
	case "binary_expression":
		return just(c.binary(r, r.get("operator").source(), r.get("left"), r.get("right")))
	case "unary_expression":
		return just(c.unary(r))
	case "cast_expression":
		return just(c.one(r.get("value")))
	}
	return nil
}

// javaImport keeps the package that the path goes without, as a String under the Import.
func javaImport(r *raw) *syntax.Node {
	qualified := r.find("scoped_identifier")
	path := javaType(qualified)
	n := withPath(path, node(syntax.Import, r, path[strings.LastIndexByte(path, '.')+1:]))
	if r.find("asterisk") != nil {
		n.Text = "*"
	}
	if name, ok := strings.CutSuffix(qualified.source(), "."+path); ok {
		n.Kids = just(node(syntax.String, r, name))
	}
	return n
}

func javaType(r *raw) string {
	name, _, _ := strings.Cut(r.source(), "<")
	return javaPackage.ReplaceAllString(name, "$1")
}

func javaParams(list *raw) []*syntax.Node {
	if list.is("identifier") {
		return just(node(syntax.Param, list, list.text))
	}
	var params []*syntax.Node
	for _, p := range list.parts() {
		name := p
		if !p.is("identifier") {
			name = p.get("name")
		}
		params = append(params, withPath(javaType(p.get("type")), node(syntax.Param, p, name.source())))
	}
	return params
}

func javaDeclarations(c *converter, r *raw) []*syntax.Node {
	declarations := []*syntax.Node{}
	modifiers := r.find("modifiers")
	for _, d := range slices.Concat(r.kids, []*raw{r}) {
		if d.is("variable_declarator", "resource") && d.get("name") != nil {
			n := binding(syntax.Declare, d, modifiers.find("static").source(), c.all(d.get("name")), c.all(d.get("value"))...)
			declarations = append(declarations, withPath(javaType(r.get("type")), n))
		}
	}
	return declarations
}
