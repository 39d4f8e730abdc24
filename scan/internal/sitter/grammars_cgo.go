//go:build cgo

package sitter

import (
	"context"
	"fmt"
	"path"
	"unsafe"

	treesitter "github.com/tree-sitter/go-tree-sitter"
	java "github.com/tree-sitter/tree-sitter-java/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func pythonGrammar() grammar { return newGrammar(python.Language()) }
func javaGrammar() grammar   { return newGrammar(java.Language()) }

// javaScriptGrammar reads everything as TSX but TypeScript proper, whose <T>x casts TSX lacks.
func javaScriptGrammar() grammar {
	plain, tsx := newGrammar(typescript.LanguageTypescript()), newGrammar(typescript.LanguageTSX())
	return func(ctx context.Context, name, src string, file *syntax.File) (*raw, error) {
		switch path.Ext(name) {
		case ".ts", ".mts", ".cts":
			return plain(ctx, name, src, file)
		}
		return tsx(ctx, name, src, file)
	}
}

func newGrammar(definition unsafe.Pointer) grammar {
	language := treesitter.NewLanguage(definition)
	kinds := make([]string, language.NodeKindCount())
	named := make([]bool, len(kinds))
	for id := range kinds {
		kinds[id], named[id] = language.NodeKindForId(uint16(id)), language.NodeKindIsNamed(uint16(id))
	}
	fields := make([]string, language.FieldCount()+1)
	for id := range fields {
		fields[id] = language.FieldNameForId(uint16(id))
	}
	return func(ctx context.Context, _, src string, file *syntax.File) (*raw, error) {
		tree, err := parse(ctx, language, []byte(src))
		if err != nil {
			return nil, err
		}
		defer tree.Close()
		c := copier{
			cursor: tree.Walk(), src: src, file: file, kinds: kinds, named: named, fields: fields,
			suspect: tree.RootNode().HasError(),
		}
		defer c.cursor.Close()
		return c.copy(0), nil
	}
}

// parse feeds the source in small pieces, because the binding copies each one
// and because ending the input is how a cancelled parse is stopped.
func parse(ctx context.Context, language *treesitter.Language, src []byte) (*treesitter.Tree, error) {
	const piece = 4096
	parser := treesitter.NewParser()
	defer parser.Close()
	if err := parser.SetLanguage(language); err != nil {
		return nil, fmt.Errorf("load the grammar: %w", err)
	}
	tree := parser.ParseWithOptions(func(offset int, _ treesitter.Point) []byte {
		if offset >= len(src) || ctx.Err() != nil {
			return nil
		}
		return src[offset:min(offset+piece, len(src))]
	}, nil, nil)
	if err := ctx.Err(); err != nil {
		tree.Close()
		return nil, err
	}
	return tree, nil
}

// copier copies a tree out of C once, so that front ends can look around it cheaply.
type copier struct {
	cursor        *treesitter.TreeCursor
	src           string
	file          *syntax.File
	kinds, fields []string
	named         []bool
	suspect       bool
}

func (c *copier) copy(depth int) *raw {
	node := c.cursor.Node()
	r := &raw{kind: "ERROR", named: true, field: c.fields[c.cursor.FieldId()]}
	if id := int(node.KindId()); id < len(c.kinds) {
		r.kind, r.named = c.kinds[id], c.named[id]
	}
	if !r.named && !c.suspect {
		r.text = r.kind
		return r
	}
	r.text = c.src[node.StartByte():node.EndByte()]
	r.line, r.endLine = int32(node.StartPosition().Row)+1, int32(node.EndPosition().Row)+1
	if c.file.Broken == 0 && (depth >= syntax.MaxDepth || c.suspect && (r.kind == "ERROR" || node.IsMissing())) {
		c.file.Broken = int(r.line)
	}
	if depth >= syntax.MaxDepth || !c.cursor.GotoFirstChild() {
		return r
	}
	for more := true; more; more = c.cursor.GotoNextSibling() {
		switch kid := c.copy(depth + 1); kid.kind {
		case "comment", "line_comment", "block_comment":
			comment := syntax.Comment{Line: int(kid.line), EndLine: int(kid.endLine), Text: kid.text}
			c.file.Comments = append(c.file.Comments, comment)
		default:
			r.kids = append(r.kids, kid)
		}
	}
	c.cursor.GotoParent()
	return r
}
