package testsource

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var crateName = regexp.MustCompile(`(?m)^\[package\]\s*\n(?:[^\[].*\n|\n)*?\s*name\s*=\s*["']([\w-]+)["']`)

// addCrate notes the package of a Cargo.toml. A workspace's own may have none.
func (ix *Index) addCrate(manifest string) {
	m := crateName.FindStringSubmatch(ix.read(manifest))
	if m == nil {
		return
	}
	dir := path.Dir(manifest)
	if other, taken := ix.crates[m[1]]; !taken || len(dir) < len(other) {
		ix.crates[m[1]] = dir
	}
}

// rustModule returns the file of a test that nextest calls name, in the binary that it calls
// suite. That is the file of the innermost module that has one, by Cargo's default layout.
func (ix *Index) rustModule(suite, name string) []string {
	crate, binary, _ := strings.Cut(suite, "::")
	dir, known := ix.crates[crate]
	if !known {
		return nil
	}
	roots := crateRoots(binary)
	for i := range roots {
		roots[i] = path.Join(dir, roots[i])
	}
	root := ix.firstOf(roots...)
	if root == nil {
		return nil
	}
	modules := strings.Split(name, "::")
	for n := len(modules) - 1; n > 0; n-- {
		module := path.Join(path.Dir(root[0]), path.Join(modules[:n]...))
		if file := ix.firstOf(module+".rs", module+"/mod.rs"); file != nil {
			return file
		}
	}
	return root
}

// crateRoots returns where a binary such as "bin/tool" may start. The library has no name, and a test no kind.
func crateRoots(binary string) []string {
	switch kind, name, hasKind := strings.Cut(binary, "/"); {
	case binary == "":
		return []string{"src/lib.rs"}
	case !hasKind:
		return []string{"tests/" + binary + ".rs", "tests/" + binary + "/main.rs"}
	case kind == "bin":
		return []string{"src/bin/" + name + ".rs", "src/bin/" + name + "/main.rs", "src/main.rs"}
	default:
		folder := map[string]string{"bench": "benches/", "example": "examples/"}[kind]
		return []string{folder + name + ".rs", folder + name + "/main.rs"}
	}
}

// firstOf returns the first of the files that there is, alone.
func (ix *Index) firstOf(files ...string) []string {
	for _, file := range files {
		if slices.Contains(ix.byName[path.Base(file)], file) {
			return []string{file}
		}
	}
	return nil
}
