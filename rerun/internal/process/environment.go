package process

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Environment is a process's NAME=VALUE settings. Of two with one name, the later counts.
type Environment []string

// Get returns a variable's value, or "".
func (e Environment) Get(name string) string {
	for _, setting := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(setting, name+"="); ok {
			return value
		}
	}
	return ""
}

// Find looks a program up as env(1) does, for a process in dir. It returns the name as it is if PATH lacks it.
func (e Environment) Find(name, dir string) string {
	if filepath.Base(name) != name {
		return name
	}
	for _, folder := range filepath.SplitList(e.Get("PATH")) {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(dir, folder)
		}
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path
		}
	}
	return name
}

// In returns the environment with PWD as a process in dir should have it. Nil stays nil, for package exec to fill in.
func (e Environment) In(dir string) Environment {
	if e == nil || !filepath.IsAbs(dir) {
		return e
	}
	return append(slices.Clip(e), "PWD="+dir)
}
