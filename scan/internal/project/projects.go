package project

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// runnerProject is an entry of Jest's or Vitest's "projects": a set-up for only some tests.
type runnerProject struct {
	setup
	// inherits is set if it builds on the settings around it.
	inherits bool
	// Its tests are in one of the roots, match one of include if there are any, and match none of exclude.
	roots            []string
	include, exclude []matcher
}

// matcher tests a path from the repository's root.
type matcher func(name string) bool

func (p *runnerProject) runs(name string) bool {
	holds := func(root string) bool { return root == "." || strings.HasPrefix(name, root+"/") }
	matches := func(m matcher) bool { return m(name) }
	included := len(p.include) == 0 || slices.ContainsFunc(p.include, matches)
	return slices.ContainsFunc(p.roots, holds) && included && !slices.ContainsFunc(p.exclude, matches)
}

// projectsIn returns the entries of the lists of projects in a runner's settings.
func projectsIn(config *syntax.Node) []*syntax.Node {
	var entries []*syntax.Node
	for _, n := range config.All() {
		if hasKey(n, "projects", "workspace") {
			entries = append(entries, entriesOf(n.Last())...)
		}
	}
	return entries
}

// entriesOf gives a computed list as its only entry.
func entriesOf(list *syntax.Node) []*syntax.Node {
	if list = list.Resolve(); list.Kind != syntax.Collection {
		return []*syntax.Node{list}
	}
	var entries []*syntax.Node
	for _, entry := range list.Kids {
		entries = append(entries, entry.Resolve())
	}
	return entries
}

// readProjects passes over a folder or a glob, since the settings there are the nearest to their own tests.
func (v *view) readProjects(dir string, entries []*syntax.Node) []*runnerProject {
	var projects []*runnerProject
	for _, entry := range entries {
		if entry.Kind == syntax.String {
			file := v.firstFile(fromRoot(dir, entry.Text))
			if config := v.parseSettings(file); config != nil {
				projects = append(projects, v.readProject(path.Dir(file), config))
			}
		} else if entry.Kind == syntax.Collection || entry.Text == "defineProject" {
			projects = append(projects, v.readProject(dir, entry))
		}
	}
	return projects
}

func (v *view) readProject(dir string, config *syntax.Node) *runnerProject {
	for _, root := range literals(ownOptions(config, "rootDir", "root")...) {
		dir = fromRoot(dir, root)
	}
	p := &runnerProject{setup: v.readSetup(dir, config), inherits: inherits(config)}
	for _, root := range literals(ownOptions(config, "roots", "dir")...) {
		p.roots = append(p.roots, fromRoot(dir, root))
	}
	if len(p.roots) == 0 {
		p.roots = []string{dir}
	}
	for _, folder := range literals(ownOptions(config, "dir")...) {
		dir = path.Join(dir, folder) // Vitest's globs start there.
	}
	for _, pattern := range literals(ownOptions(config, "include", "testMatch")...) {
		if negated, ok := strings.CutPrefix(pattern, "!"); ok {
			p.exclude = append(p.exclude, glob(dir, negated))
		} else {
			p.include = append(p.include, glob(dir, pattern))
		}
	}
	for _, pattern := range literals(ownOptions(config, "exclude")...) {
		p.exclude = append(p.exclude, glob(dir, pattern), glob(dir, pattern+"/**"))
	}
	for _, pattern := range literals(ownOptions(config, "testRegex")...) {
		p.include = append(p.include, expression(dir, pattern))
	}
	for _, pattern := range literals(ownOptions(config, "testPathIgnorePatterns")...) {
		p.exclude = append(p.exclude, expression(dir, pattern))
	}
	if len(p.include) == 0 && len(ownOptions(config, "include", "testMatch", "testRegex")) > 0 {
		p.roots = nil // Its tests are computed, and may be any or none.
	}
	return p
}

// inherits takes any spread of an object for that of the shared settings.
func inherits(config *syntax.Node) bool {
	return slices.ContainsFunc(config.All(), func(n *syntax.Node) bool {
		return hasKey(n, "extends") && n.Last().Text != "false" || isSpread(n)
	})
}

func isSpread(n *syntax.Node) bool {
	return n.Kind == syntax.Other && n.Text == "..." && len(n.Parent.Only(syntax.Pair)) > 0
}

// ownOptions leaves out the options of coverage and the like, which have the same keys.
func ownOptions(config *syntax.Node, keys ...string) []*syntax.Node {
	var values []*syntax.Node
	for _, n := range config.All() {
		if !hasKey(n, keys...) {
			continue
		}
		if section := n.Enclosing(syntax.Pair); section == nil || !config.Contains(section) || hasKey(section, "test") {
			values = append(values, n.Last().Resolve())
		}
	}
	return values
}

// alternatives matches a group of an extended glob, as in "?(*.)+(spec|test)".
var alternatives = regexp.MustCompile(`[?*+@]?\([^()]*\)`)

// glob takes a group that may repeat for one that does not.
func glob(dir, pattern string) matcher {
	pattern = alternatives.ReplaceAllStringFunc(fromRoot(dir, pattern), func(group string) string {
		count, list, _ := strings.Cut(strings.TrimSuffix(group, ")"), "(")
		if count == "?" || count == "*" {
			list += "|"
		}
		return "{" + strings.ReplaceAll(list, "|", ",") + "}"
	})
	return func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) }
}

// expression matches nothing if Go's regular expressions lack its syntax.
func expression(dir, pattern string) matcher {
	root := strings.TrimSuffix(path.Join("/", dir), "/")
	compiled, err := regexp.Compile(strings.ReplaceAll(pattern, "<rootDir>", regexp.QuoteMeta(root)))
	return func(name string) bool { return err == nil && compiled.MatchString("/"+name) }
}
