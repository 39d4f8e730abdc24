package project

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// settings is what the files of one folder say of how JavaScript tests are run. They are read, never run.
type settings struct {
	// configured is set if they set up Jest or Vitest.
	configured bool
	shared     setup
	projects   []*runnerProject
	// userEvent is the major version of that package, or 0.
	userEvent int
}

// setup is what Jest or Vitest does before a test.
type setup struct {
	files []string
	roles syntax.Role
}

func (s setup) with(more setup) setup {
	return setup{slices.Concat(s.files, more.files), s.roles | more.roles}
}

// setupOf goes by the nearest settings for a test's runner, and the first of their projects that runs the test.
func (v *view) setupOf(name string) setup {
	for dir := range above(name) {
		s := v.settingsIn(dir)
		switch i := slices.IndexFunc(s.projects, func(p *runnerProject) bool { return p.runs(name) }); {
		case i >= 0 && s.projects[i].inherits:
			return s.shared.with(s.projects[i].setup)
		case i >= 0:
			return s.projects[i].setup
		case s.configured:
			return s.shared
		}
	}
	return setup{}
}

func (v *view) settingsIn(dir string) *settings {
	return v.settings.get(dir, func() *settings {
		s := &settings{}
		manifest := v.parseSettings(path.Join(dir, "package.json"))
		for _, version := range options(manifest, "@testing-library/user-event") {
			major, _, _ := strings.Cut(strings.TrimLeft(version.Text, "^~="), ".")
			s.userEvent, _ = strconv.Atoi(major) // A range or a tag says nothing.
		}
		configs := options(manifest, "jest")
		configs = append(configs, v.parseSettings(path.Join(dir, "jest.config.json")))
		configs = append(configs, v.parseSettings(v.script(path.Join(dir, "jest.config"))))
		configs = append(configs, v.parseSettings(v.script(path.Join(dir, "vitest.config"))))
		configs = append(configs, options(v.parseSettings(v.script(path.Join(dir, "vite.config"))), "test")...)
		for _, config := range configs {
			if config != nil && config.Kind != syntax.String { // The string is a version or a script.
				v.readRunner(s, dir, config)
			}
		}
		if workspace := v.parseSettings(v.script(path.Join(dir, "vitest.workspace"))); workspace != nil {
			list := workspace.Last()
			if list.Kind == syntax.Call { // defineWorkspace
				list = list.Last()
			}
			s.projects = append(s.projects, v.readProjects(dir, entriesOf(list))...)
		}
		if file := v.script(path.Join(dir, "src/setupTests")); file != "" && len(options(manifest, "react-scripts")) > 0 {
			s.configured, s.shared.files = true, append(s.shared.files, file)
		}
		return s
	})
}

func (v *view) readRunner(s *settings, dir string, config *syntax.Node) {
	for _, root := range literals(options(config, "rootDir")...) {
		dir = path.Join(dir, root)
	}
	s.configured = true
	s.shared = s.shared.with(v.readSetup(dir, config))
	s.projects = append(s.projects, v.readProjects(dir, projectsIn(config))...)
}

func (v *view) readSetup(dir string, config *syntax.Node) setup {
	var s setup
	for _, name := range literals(options(config, "setupFiles", "setupFilesAfterEnv")...) {
		if file := v.script(fromRoot(dir, name)); file != "" {
			s.files = append(s.files, file)
		}
	}
	for _, value := range options(config, "enableGlobally", "timers") {
		if slices.Contains([]string{"true", "fake", "modern", "legacy"}, value.Text) {
			s.roles |= syntax.FakeClock
		}
	}
	return s
}

// fromRoot returns the path that a name in a runner's settings stands for.
func fromRoot(dir, name string) string { return path.Join(dir, strings.TrimPrefix(name, "<rootDir>")) }

// parseSettings returns the tree of a script or of JSON, or nil.
func (v *view) parseSettings(name string) *syntax.Node {
	src := v.read(name)
	if path.Ext(name) == ".json" && len(src) > 0 {
		src = slices.Concat([]byte("("), src, []byte("\n)")) // Its last line may be a comment.
	}
	if file := v.parse(name, src); file != nil {
		return file.Root
	}
	return nil
}

// options returns the values that have one of the keys, except those that are for only some projects.
func options(config *syntax.Node, keys ...string) []*syntax.Node {
	if config == nil {
		return nil
	}
	var values []*syntax.Node
	projects := projectsIn(config)
	for _, n := range config.All() {
		if hasKey(n, keys...) && !slices.ContainsFunc(projects, func(p *syntax.Node) bool { return p.Contains(n) }) {
			values = append(values, n.Last().Resolve())
		}
	}
	return values
}

// literals returns the constant strings in some values, and the parts of a path as one.
func literals(values ...*syntax.Node) []string {
	var texts []string
	for _, value := range values {
		switch constant := value.Resolve(); {
		case constant.Kind == syntax.String && len(constant.Kids) == 0:
			texts = append(texts, strings.Clone(constant.Text))
		case value.Is(syntax.JoinPath):
			texts = append(texts, path.Join(literals(value.Args()...)...))
		default:
			texts = append(texts, literals(value.Kids...)...)
		}
	}
	return texts
}

// hasKey also takes a name that is short for a pair, as in "{projects}".
func hasKey(n *syntax.Node, keys ...string) bool {
	isShort := n.Kind == syntax.Name && n.Parent.Kind == syntax.Collection
	return (n.Kind == syntax.Pair || isShort) && slices.Contains(keys, keyOf(n))
}

func keyOf(pair *syntax.Node) string { return strings.Trim(pair.Text, `"'`) }
