// Package project lets a test's file see the files around it: its helpers, fixtures and set-up.
//
// Each of those is read once and reduced to a digest, which depends on no other file. What a
// helper does in all is found by a bounded search over digests, so imports may form cycles.
package project

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"iter"
	"path"
	"strings"
	"sync"

	"github.com/flakewarden/flakewarden/internal/testsource"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// maxFileBytes is the size over which a file is taken for generated code, and not for helpers.
const maxFileBytes = 1 << 20

// Project is a tree of source files. It remembers what it has read, and is safe for concurrent use.
type Project struct {
	fsys fs.FS

	files    memo[bool]
	digests  memo[*digest]
	packages memo[*goPackage] // by folder
	settings memo[*settings]  // by folder
	aliases  memo[*aliases]   // by the file that sets them
}

// New returns the project of the files in fsys. It reads nothing outside of that.
func New(fsys fs.FS) *Project { return &Project{fsys: fsys} }

// Link links a parsed file, and finds its tests with what other files do for them.
// name is its path in the project. Files that cannot be read or parsed are passed over.
func (p *Project) Link(ctx context.Context, name string, file *syntax.File, language *syntax.Language) {
	file.Link(language)
	v := &view{Project: p, ctx: ctx, language: language, helpers: map[*function]*syntax.Helper{}}
	own := newScope(name, file)
	found := map[string]*function{}
	for _, n := range file.Root.All() {
		ref := reference(n)
		if ref == "" {
			continue
		}
		if _, known := found[ref]; !known {
			found[ref] = v.resolve(own, ref)
		}
		if fn := found[ref]; fn != nil {
			n.SetHelper(v.helper(fn.taking(len(n.Args()))))
		}
	}
	if language.Name == "javascript" {
		v.applyVersions(name, file)
	}
	file.FindTests()
	switch language.Name {
	case "go":
		v.addGoFixtures(own, file)
	case "python":
		v.addPythonFixtures(own, file)
	case "java":
		v.addInheritedSetup(own, file)
	case "javascript":
		v.addSetupFiles(own, file)
	}
}

// view is the project as one call of Link sees it.
type view struct {
	*Project
	ctx      context.Context
	language *syntax.Language
	helpers  map[*function]*syntax.Helper
}

// resolve returns the function of another file that a reference stands for, or nil.
func (v *view) resolve(from *scope, ref string) *function {
	switch v.language.Name {
	case "go":
		return v.resolveGo(from, ref)
	case "python":
		return v.resolveImport(from, ref, v.pythonModule)
	case "java":
		return v.resolveJava(from, ref)
	case "javascript":
		return v.resolveJavaScript(from, ref)
	}
	return nil
}

// digest returns nil for a file that cannot be used.
func (v *view) digest(name string) *digest {
	return v.digests.get(name, func() *digest {
		src := v.read(name)
		var file *syntax.File
		if v.language.Name == "go" {
			file = v.parse(name, withoutTests(src))
		}
		if file == nil || file.Broken > 0 {
			file = v.parse(name, src)
		}
		if file == nil {
			return nil
		}
		return newDigest(name, file, strings.Split(string(src), "\n"))
	})
}

func (v *view) parse(name string, src []byte) *syntax.File {
	if len(src) == 0 {
		return nil
	}
	file, err := v.language.Parse(v.ctx, name, src)
	if err != nil {
		return nil
	}
	file.Link(v.language)
	return file
}

// read returns nothing for a file that cannot be used.
func (p *Project) read(name string) []byte {
	saved, err := testsource.ReadFile(p.fsys, name, maxFileBytes)
	if err != nil {
		return nil
	}
	decoded, _ := io.ReadAll(text.NewReader(bytes.NewReader(saved)))
	return decoded
}

// firstFile returns the first of the paths that is a file of the project, or "".
func (p *Project) firstFile(names ...string) string {
	for _, name := range names {
		exists := fs.ValidPath(name) && p.files.get(name, func() bool {
			info, err := fs.Lstat(p.fsys, name)
			return err == nil && info.Mode().IsRegular()
		})
		if exists {
			return name
		}
	}
	return ""
}

// above yields the folders around a file, from its own to the project's root.
func above(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path.Dir(name); yield(dir) && dir != path.Dir(dir); {
			dir = path.Dir(dir)
		}
	}
}

// memo works out each key's value once.
type memo[T any] struct{ values sync.Map }

func (m *memo[T]) get(key string, load func() T) T {
	value, ok := m.values.Load(key)
	if !ok {
		value, _ = m.values.LoadOrStore(key, sync.OnceValue(load))
	}
	return value.(func() T)()
}
