package project

import (
	"path"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

var scriptExtensions = []string{".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts"}

func (v *view) resolveJavaScript(from *scope, ref string) *function {
	if !strings.HasPrefix(ref, "cy.") {
		return v.resolveImport(from, ref, v.scriptModule)
	}
	command := "cy." + ref[strings.LastIndexByte(ref, '.')+1:]
	for _, d := range v.withEffects(v.cypressSupport(from.name)) {
		if fn := d.functions[command]; fn != nil {
			return fn
		}
	}
	return nil
}

// scriptModule is a locator. A file's name may have dots, so the longest that fits is taken.
func (v *view) scriptModule(from *scope, ref string) (file, rest string) {
	module, _, _ := strings.Cut(ref, "(")
	for {
		for _, place := range v.placesOf(from, module) {
			if file := v.script(place); file != "" {
				return file, strings.TrimPrefix(ref[len(module):], ".")
			}
		}
		dot := strings.LastIndexByte(module, '.')
		if dot <= strings.LastIndexByte(module, '/') {
			return "", ""
		}
		module = module[:dot]
	}
}

// placesOf returns the paths that a module's name may stand for. A global is no module, whatever file has its name.
func (v *view) placesOf(from *scope, module string) []string {
	switch {
	case strings.HasPrefix(module, "./"), strings.HasPrefix(module, "../"):
		return []string{path.Join(path.Dir(from.name), module)}
	case from.importsFrom(module):
		return v.aliasesOf(from.name).places(module)
	}
	return nil
}

func (s *scope) importsFrom(module string) bool {
	for _, imported := range s.imports {
		if rest, ok := strings.CutPrefix(imported, module); ok && (rest == "" || rest[0] == '.') {
			return true
		}
	}
	return slices.Contains(s.wildcards, module) || slices.Contains(s.effects, module)
}

// script returns the file that a module's path stands for, or "".
func (v *view) script(module string) string {
	var names []string
	if extension := path.Ext(module); slices.Contains(scriptExtensions, extension) {
		names = append(names, module)
		module = strings.TrimSuffix(module, extension) // TypeScript is imported by the name of its output.
	}
	for _, stem := range []string{module, path.Join(module, "index")} {
		for _, extension := range scriptExtensions {
			names = append(names, stem+extension)
		}
	}
	return v.firstFile(names...)
}

// cypressSupport returns the nearest files that Cypress runs before a spec.
func (v *view) cypressSupport(spec string) []string {
	for dir := range above(spec) {
		var files []string
		for _, module := range []string{"support/e2e", "support/index", "support/commands"} {
			if file := v.script(path.Join(dir, module)); file != "" {
				files = append(files, file)
			}
		}
		if files != nil {
			return files
		}
	}
	return nil
}

// withEffects returns the digests of files, and of the modules that they import only to run them.
func (v *view) withEffects(files []string) []*digest {
	var digests []*digest
	for i := 0; i < len(files) && i < maxFollowed; i++ {
		if d := v.digest(files[i]); d != nil && !slices.Contains(digests, d) {
			digests = append(digests, d)
			files = append(slices.Clip(files), v.effectsOf(d.scope)...)
		}
	}
	return digests
}

func (v *view) effectsOf(s *scope) []string {
	var files []string
	for _, module := range s.effects {
		if file, rest := v.scriptModule(s, module); file != "" && rest == "" {
			files = append(files, file)
		}
	}
	return files
}

// addSetupFiles gives every test what the runner's set-up files, and those that its own file runs, do for it.
func (v *view) addSetupFiles(own *scope, file *syntax.File) {
	files := slices.DeleteFunc(v.effectsOf(own), func(module string) bool { return !isSupport(module, own.name) })
	var fixtures []*syntax.Helper
	switch {
	case file.Root.Has(syntax.Queued):
		files = append(files, v.cypressSupport(own.name)...)
	case !file.Root.Has(syntax.Remote): // Playwright reads no other runner's settings.
		runner := v.setupOf(own.name)
		files = append(files, runner.files...)
		fixtures = append(fixtures, &syntax.Helper{Roles: runner.roles})
	}
	for _, d := range v.withEffects(files) {
		fixtures = append(fixtures, v.helper(d.top))
	}
	for _, t := range file.Tests {
		for _, h := range fixtures {
			t.Borrow(h, file.Root)
		}
	}
}

// applyVersions takes back the promises of a user-event that is too old to give any.
func (v *view) applyVersions(name string, file *syntax.File) {
	const firstAsync = 14
	for dir := range above(name) {
		version := v.settingsIn(dir).userEvent
		if version == 0 {
			continue
		}
		for _, n := range file.Root.All() {
			isUserEvent := n.Is(syntax.Action) && !n.Is(syntax.Remote) && !strings.Contains(n.Path, "fireEvent")
			if isUserEvent && version < firstAsync && !strings.Contains(n.Path, "setup()") {
				n.Roles &^= syntax.Promise
			}
		}
		return
	}
}
