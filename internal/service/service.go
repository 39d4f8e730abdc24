// Package service tells the parts of a monorepo apart. Most frameworks name a test from the
// folder that they run in, so two services can each have a tests.test_api, and those are two tests.
package service

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Folders yields dir, and each folder above it up to the root of its repository. Outside one, it yields dir alone.
func Folders(dir string) iter.Seq[string] {
	dir, _ = filepath.Abs(dir) // Without a working directory, there is no repository either.
	top, _ := Root(dir)
	return func(yield func(string) bool) {
		for folder := dir; yield(folder) && folder != top; {
			folder = filepath.Dir(folder)
		}
	}
}

// Root returns the top of the work tree that dir is in, or else dir. It needs no git.
func Root(dir string) (top string, found bool) {
	dir, _ = filepath.Abs(dir)
	for folder := dir; ; folder = filepath.Dir(folder) {
		if has(folder, ".git") {
			return folder, true
		} else if folder == filepath.Dir(folder) {
			return dir, false
		}
	}
}

// OfRoot stands for the service of the repository's root, whose tests have no variant.
const OfRoot = "."

// Of returns the service that a folder is in: the nearest folder with a project's manifest, as its path
// from the root. It is "" outside a repository, and in a Go module, whose tests' names say where they are.
func Of(dir string) string {
	// A build of these kinds may have modules, whose tests it names the same from wherever it is started.
	builds := strings.Fields(`pom.xml settings.gradle settings.gradle.kts build.gradle build.gradle.kts Cargo.toml`)
	others := strings.Fields(`package.json pyproject.toml setup.py setup.cfg tox.ini pytest.ini requirements.txt Pipfile
		Gemfile composer.json mix.exs pubspec.yaml Package.swift`)
	top, inRepository := Root(dir)
	if !inRepository {
		return ""
	}
	found := top
	inBuild := false
	for folder := range Folders(dir) {
		switch {
		case !inBuild && has(folder, "go.mod"):
			return ""
		case has(folder, builds...):
			found, inBuild = folder, true
		case !inBuild && has(folder, others...):
			return pathFrom(top, folder)
		}
	}
	return pathFrom(top, found)
}

func pathFrom(top, folder string) string {
	path, _ := filepath.Rel(top, folder) // The one is in the other.
	return filepath.ToSlash(path)
}

func has(folder string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(folder, name))
		return err == nil
	})
}
