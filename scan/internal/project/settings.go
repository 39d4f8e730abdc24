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
	setupFiles []string
	roles      syntax.Role
	// userEvent is the major version of that package, or 0.
	userEvent int
}

// runnerOf returns the nearest settings for a test's runner.
func (v *view) runnerOf(name string) *settings {
	for dir := range above(name) {
		if s := v.settingsIn(dir); s.configured {
			return s
		}
	}
	return &settings{}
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
		if file := v.script(path.Join(dir, "src/setupTests")); file != "" && len(options(manifest, "react-scripts")) > 0 {
			s.configured, s.setupFiles = true, append(s.setupFiles, file)
		}
		return s
	})
}

func (v *view) readRunner(s *settings, dir string, config *syntax.Node) {
	s.configured = true
	for _, root := range options(config, "rootDir") {
		if root.Kind == syntax.String {
			dir = path.Join(dir, root.Text)
		}
	}
	for _, list := range options(config, "setupFiles", "setupFilesAfterEnv") {
		for _, n := range list.All() {
			if n.Kind != syntax.String {
				continue
			}
			if file := v.script(path.Join(dir, strings.TrimPrefix(n.Text, "<rootDir>"))); file != "" {
				s.setupFiles = append(s.setupFiles, file)
			}
		}
	}
	for _, value := range options(config, "enableGlobally", "timers") {
		if slices.Contains([]string{"true", "fake", "modern", "legacy"}, value.Text) {
			s.roles |= syntax.FakeClock
		}
	}
}

// parseSettings returns the tree of a script or of JSON, or nil.
func (v *view) parseSettings(name string) *syntax.Node {
	src := v.read(name)
	if path.Ext(name) == ".json" && len(src) > 0 {
		src = slices.Concat([]byte("("), src, []byte(")"))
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
	for _, n := range config.All() {
		if hasKey(n, keys...) && !slices.ContainsFunc(slices.Collect(n.Ancestors()), isProjects) {
			values = append(values, n.Last().Resolve())
		}
	}
	return values
}

func isProjects(n *syntax.Node) bool { return hasKey(n, "projects", "workspace") }

func hasKey(n *syntax.Node, keys ...string) bool {
	return n.Kind == syntax.Pair && slices.Contains(keys, strings.Trim(n.Text, `"'`))
}
