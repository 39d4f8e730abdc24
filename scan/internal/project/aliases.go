package project

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// aliases is what a tsconfig.json or jsconfig.json says of modules whose names are not relative.
type aliases struct {
	// baseURL is "" if it is not set.
	baseURL string
	// paths holds the places of each pattern. They start at baseURL, or else at dir.
	paths map[string][]string
	dir   string
}

// aliasesOf returns those of the settings nearest to a file.
func (v *view) aliasesOf(name string) *aliases {
	for dir := range above(name) {
		if file := v.firstFile(path.Join(dir, "tsconfig.json"), path.Join(dir, "jsconfig.json")); file != "" {
			return v.aliases.get(file, func() *aliases {
				a := &aliases{}
				v.readAliases(a, file, map[string]bool{})
				return a
			})
		}
	}
	return &aliases{}
}

// readAliases reads a file after those that it builds on, so that it overrides them.
func (v *view) readAliases(a *aliases, file string, seen map[string]bool) {
	if seen[file] {
		return
	}
	seen[file] = true
	config, dir := v.parseSettings(file), path.Dir(file)
	for _, name := range literals(options(config, "extends")...) {
		v.readAliases(a, path.Join(dir, strings.TrimSuffix(name, ".json")+".json"), seen)
	}
	for _, base := range literals(options(config, "baseUrl")...) {
		a.baseURL = path.Join(dir, base)
	}
	for _, table := range options(config, "paths") {
		a.dir, a.paths = dir, map[string][]string{}
		for _, pair := range table.Only(syntax.Pair) {
			a.paths[keyOf(pair)] = literals(pair)
		}
	}
	for _, part := range literals(options(config, "references")...) {
		// The nearest file may only list those beside it that hold the settings.
		if part = path.Join(dir, part); a.paths == nil && path.Dir(part) == dir {
			v.readAliases(a, part, seen)
		}
	}
}

// places returns the paths that a module's name may stand for, in the order in which TypeScript tries them.
func (a *aliases) places(module string) []string {
	from := cmp.Or(a.baseURL, a.dir)
	var places []string
	targets, wildcard := a.match(module)
	for _, target := range targets {
		places = append(places, path.Join(from, strings.Replace(target, "*", wildcard, 1)))
	}
	if a.baseURL != "" {
		places = append(places, path.Join(a.baseURL, module))
	}
	return places
}

// match returns the places of the pattern with the longest start that fits, and what its star stands for.
func (a *aliases) match(module string) (targets []string, wildcard string) {
	if exact, ok := a.paths[module]; ok {
		return exact, ""
	}
	longest := -1
	for _, pattern := range slices.Sorted(maps.Keys(a.paths)) {
		prefix, suffix, hasStar := strings.Cut(pattern, "*")
		rest, starts := strings.CutPrefix(module, prefix)
		middle, ends := strings.CutSuffix(rest, suffix)
		if hasStar && starts && ends && len(prefix) > longest {
			targets, wildcard, longest = a.paths[pattern], middle, len(prefix)
		}
	}
	return targets, wildcard
}
