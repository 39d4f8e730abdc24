package testsource

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Traced returns the file that a trace of one of the suite's tests calls name.
// Where several files fit equally, it finds none.
func (ix *Index) Traced(suite, name string) (file string, found bool) {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if path.Ext(name) == ".go" {
		if files, certain := ix.goFile(suite, name); certain {
			return only(files)
		}
	}
	var candidates []string
	if absolute.MatchString(name) {
		candidates = longestSuffix(ix.byName[path.Base(name)], name)
	} else {
		candidates = ix.Files(name)
	}
	if len(candidates) != 1 {
		candidates = ix.nearSuite(suite, name, candidates)
	}
	return only(candidates)
}

func only(files []string) (file string, found bool) {
	if len(files) != 1 {
		return "", false
	}
	return files[0], true
}

// goFile finds a file by its package, and reports whether that settles the matter.
func (ix *Index) goFile(suite, name string) (files []string, certain bool) {
	base := path.Base(name)
	inFolder := func(dir string) []string {
		if file := path.Join(dir, base); slices.Contains(ix.byName[base], file) {
			return []string{file}
		}
		return nil
	}
	if dir, known := ix.goFolder(path.Dir(name)); known { // A build with -trimpath prints import paths.
		return inFolder(dir), true
	}
	dir, known := ix.goFolder(suite)
	switch {
	case known && strings.HasSuffix(base, "_test.go"): // No other package's tests are in the binary.
		return inFolder(dir), true
	case name != base:
		return nil, false
	case known:
		files = inFolder(dir)
		return files, files != nil
	}
	files = ix.Files(suite + "/" + name) // The report may have shortened the import path.
	return files, len(files) == 1 && files[0] != base
}

var absolute = regexp.MustCompile(`^(?:[A-Za-z]:)?/`)

// longestSuffix returns the files that end most like a path of another machine, where the
// root or only some folder below it may have been. A base name alone fits only at the root.
func longestSuffix(files []string, name string) []string {
	for rest, more := name, true; more; _, rest, more = strings.Cut(rest, "/") {
		if slices.Contains(files, rest) {
			return []string{rest}
		}
		below := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !strings.HasSuffix(file, "/"+rest) })
		if len(below) > 0 && strings.Contains(rest, "/") {
			return below
		}
	}
	return nil
}

// nearSuite returns the suite's own file if it has that name, or else those of the
// candidates that are in the suite's sub-project.
func (ix *Index) nearSuite(suite, name string, candidates []string) []string {
	suiteFile, _, _ := strings.Cut(suite, "::")
	own := slices.Concat(ix.goPackage(suite), ix.Files(suiteFile), ix.class(suite))
	named := slices.DeleteFunc(slices.Clone(own), func(file string) bool {
		return path.Base(file) != path.Base(name) || len(candidates) > 0 && !slices.Contains(candidates, file)
	})
	if len(named) > 0 || len(own) != 1 {
		return named
	}
	return slices.DeleteFunc(candidates, func(file string) bool {
		project, relative := strings.CutSuffix(file, name)
		return !relative || !strings.HasPrefix(own[0], project)
	})
}
