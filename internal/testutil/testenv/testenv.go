// Package testenv finds the real programs and services that some tests need.
// A test skips without them; .ci/run provides them all and fails on any skip.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// SkipIfShort skips, under -short, a test that takes a second or more, as one does that
// starts a compiler, another test runner, a browser, a server or many processes.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow; run without -short")
	}
}

// Program returns the path of the named program, or skips the test.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("needs %s on PATH", name)
	}
	return path
}

// Variable returns the value of the environment variable, or skips the test.
// The purpose says what the variable should hold.
func Variable(t testing.TB, name, purpose string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Skipf("needs %s: %s", name, purpose)
	}
	return value
}

// NodeModules returns the node_modules folder that holds the packages of
// .ci/node/package.json, or skips the test.
func NodeModules(t testing.TB) string {
	t.Helper()
	Program(t, "node")
	return Variable(t, "FLAKEWARDEN_TEST_NODE_MODULES", "a node_modules folder installed from .ci/node/package.json")
}

// RaceFlag returns the -race flag that this test was built with.
// A build that is given it finds the dependencies in the cache.
func RaceFlag() string {
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return "-race=true"
	}
	return "-race=false"
}

// WriteFiles writes each file under dir, making folders as needed.
func WriteFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
