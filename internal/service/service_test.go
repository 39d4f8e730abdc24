package service

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

func TestOf(t *testing.T) {
	for name, tc := range map[string]struct{ files, from, want string }{
		"the root":                  {".git/HEAD package.json", ".", "."},
		"a folder of the root's":    {".git/HEAD pyproject.toml tests/a.py", "tests", "."},
		"a service":                 {".git/HEAD apps/a/pyproject.toml apps/a/tests/a.py", "apps/a/tests", "apps/a"},
		"a workspace's package":     {".git/HEAD package.json a/package.json", "a", "a"},
		"a Go module":               {".git/HEAD a/go.mod a/package.json", "a", ""},
		"a module of the root's":    {".git/HEAD pom.xml a/pom.xml", "a", "."},
		"a module of a service's":   {".git/HEAD a/settings.gradle a/b/build.gradle", "a/b", "a"},
		"a build in a Go project":   {".git/HEAD go.mod sdk/pom.xml", "sdk", "sdk"},
		"a package in a build":      {".git/HEAD pom.xml ui/package.json", "ui", "ui"},
		"no repository":             {"a/package.json", "a", ""},
		"a repository in the other": {".git/HEAD a/.git a/package.json", "a", "."},
	} {
		dir := t.TempDir()
		for file := range strings.FieldsSeq(tc.files) {
			testenv.WriteFiles(t, dir, map[string]string{file: ""})
		}
		assert.Equal(t, tc.want, Of(filepath.Join(dir, tc.from)), name)
	}
}
