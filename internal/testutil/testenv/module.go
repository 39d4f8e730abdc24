package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// Module makes dir a module of that name which depends on this checkout, as `go mod tidy` would with no download.
func Module(t testing.TB, dir, name string) {
	t.Helper()
	const own = "github.com/flakewarden/flakewarden"
	out, err := exec.Command(Program(t, "go"), "list", "-m", "-f={{.Dir}}", own).Output()
	if err != nil {
		t.Fatal(err)
	}
	root := strings.TrimSpace(string(out))
	files := map[string]string{}
	for _, file := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join(root, file))
		if err != nil {
			t.Fatal(err)
		}
		files[file] = string(content)
	}
	files["go.mod"] = strings.Replace(files["go.mod"], own, name, 1) +
		"\nrequire " + own + " v0.0.0\n\nreplace " + own + " => " + strconv.Quote(root) + "\n"
	WriteFiles(t, dir, files)
}
