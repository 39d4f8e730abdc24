package release

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	root   = "../../.."
	module = "github.com/flakewarden/flakewarden"
)

var update = flag.Bool("update", false, "rewrite api.txt")

// sources returns the files that are not tests, by their package's folder.
func sources(t *testing.T) map[string][]*ast.File {
	files := map[string][]*ast.File{}
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && name != "." && (d.Name() == "testdata" || d.Name() == "node_modules" || strings.ContainsAny(d.Name()[:1], "._")):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, name), nil, parser.SkipObjectResolution)
		files[path.Dir(name)] = append(files[path.Dir(name)], file)
		return err
	}))
	return files
}

func TestTheExportedAPIIsTheListedOne(t *testing.T) {
	var api []string
	for dir, files := range sources(t) {
		for _, file := range files {
			if file.Name.Name == "main" || slices.Contains(strings.Split(dir, "/"), "internal") || !ast.FileExports(file) {
				continue
			}
			for _, decl := range file.Decls {
				for _, line := range declarations(decl) {
					api = append(api, path.Join("flakewarden", dir)+": "+line)
				}
			}
		}
	}
	slices.Sort(api)
	api = slices.Compact(api) // Files for different systems declare the same names.
	listing := filepath.Join(root, "api.txt")
	if *update {
		require.NoError(t, os.WriteFile(listing, []byte(strings.Join(api, "\n")+"\n"), 0o644))
	}
	listed, err := os.ReadFile(listing)
	require.NoError(t, err)
	if diff := cmp.Diff(strings.FieldsFunc(string(listed), func(r rune) bool { return r == '\n' || r == '\r' }), api); diff != "" {
		t.Errorf("What the manual or the examples show must stay. To list any other change, run: go test ./internal/testutil/release -run API -update\n%s", diff)
	}
}

func declarations(decl ast.Decl) (lines []string) {
	if f, ok := decl.(*ast.FuncDecl); ok {
		if f.Recv == nil {
			return []string{"func " + f.Name.Name + signature(f.Type)}
		} else if receiver := types.ExprString(f.Recv.List[0].Type); ast.IsExported(strings.TrimPrefix(receiver, "*")) {
			return []string{fmt.Sprintf("method (%s) %s%s", receiver, f.Name, signature(f.Type))}
		}
		return nil
	}
	group := decl.(*ast.GenDecl)
	for place, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			lines = append(lines, typeLines(spec)...)
		case *ast.ValueSpec:
			for i, name := range spec.Names {
				line := group.Tok.String() + " " + name.Name
				if spec.Type != nil {
					line += " " + types.ExprString(spec.Type)
				}
				if group.Tok == token.CONST && spec.Values == nil {
					line += " = " + strconv.Itoa(place)
				} else if group.Tok == token.CONST {
					line += " = " + types.ExprString(spec.Values[i])
				}
				lines = append(lines, line)
			}
		}
	}
	return lines
}

func typeLines(spec *ast.TypeSpec) []string {
	head := "type " + spec.Name.Name + " "
	var fields *ast.FieldList
	switch t := spec.Type.(type) {
	case *ast.StructType:
		head, fields = head+"struct", t.Fields
	case *ast.InterfaceType:
		// A count, because a new method breaks those who implement it.
		head, fields = fmt.Sprintf("%sinterface of %d", head, len(t.Methods.List)), t.Methods
	default:
		return []string{head + typeName(t)}
	}
	lines := []string{head}
	for _, field := range fields.List {
		rest := typeName(field.Type)
		if field.Tag != nil {
			rest += " " + field.Tag.Value
		}
		if field.Names == nil {
			lines = append(lines, head+", embedded "+rest)
		}
		for _, name := range field.Names {
			lines = append(lines, head+", "+name.Name+" "+rest)
		}
	}
	return lines
}

func typeName(t ast.Expr) string {
	if f, ok := t.(*ast.FuncType); ok {
		return "func" + signature(f)
	}
	return types.ExprString(t)
}

// signature leaves out the parameters' names, which may change.
func signature(f *ast.FuncType) string {
	list := func(fields *ast.FieldList) string {
		var names []string
		for _, field := range fields.List {
			names = append(names, slices.Repeat([]string{typeName(field.Type)}, max(len(field.Names), 1))...)
		}
		return "(" + strings.Join(names, ", ") + ")"
	}
	if f.Results == nil {
		return list(f.Params)
	}
	return list(f.Params) + " " + list(f.Results)
}

// layers orders the packages: none may import one of a later layer, even through
// other internal ones. A folder stands for all that is below it.
var layers = [][]string{
	{"evidence"},
	{"internal/history"},
	{"scorer", "classifier", "route", "scan", "internal/judge"},
	{"."},
	{"adapters"},
	{"rerun", "eval"},
	{"cmd", "examples"},
}

// layer returns the place of a package in layers, or -1 for one that only serves others.
func layer(dir string) int {
	holds := func(folder string) bool { return dir == folder || strings.HasPrefix(dir, folder+"/") }
	return slices.IndexFunc(layers, func(folders []string) bool { return slices.ContainsFunc(folders, holds) })
}

func TestImportsRunOneWay(t *testing.T) {
	files := sources(t)
	var reach func(dir string, found map[string]bool) map[string]bool
	reach = func(dir string, found map[string]bool) map[string]bool {
		for _, file := range files[dir] {
			for _, spec := range file.Imports {
				rest, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
				if imported := path.Clean("." + rest); ours && !found[imported] {
					found[imported] = true
					reach(imported, found)
				}
			}
		}
		return found
	}
	require.True(t, reach("cmd/flakewarden", map[string]bool{})["evidence"])
	for dir := range files {
		if layer(dir) < 0 {
			assert.True(t, strings.HasPrefix(dir, "internal/"), "%s has no layer", dir)
		}
		for imported := range reach(dir, map[string]bool{}) {
			if layer(dir) >= 0 {
				assert.LessOrEqual(t, layer(imported), layer(dir), "%s imports %s", dir, imported)
			}
		}
	}
	for _, dir := range []string{"scan", "adapters/report"} {
		for imported := range reach(dir, map[string]bool{}) {
			assert.NotContains(t, []string{".", "scorer", "classifier", "route"}, imported, "%s needs only evidence", dir)
		}
	}
}
