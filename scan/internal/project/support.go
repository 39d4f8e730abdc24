package project

import (
	"bytes"
	"path"
	"regexp"
	"strings"
)

var (
	// testWords match a path that is there for tests.
	testWords = regexp.MustCompile(`(?:^|[/_.-])(?:test|spec|e2e|cypress|playwright)` +
		`(?:s|ing|utils?|helpers?|lib)?(?:$|[/_.A-Z-])|conftest|Test`)
	// helperWords match a name that the code under test may have too.
	helperWords  = regexp.MustCompile(`(?i)helper|support|fixture|mock|fake|^pages?(?:$|[_-]?objects)`)
	sourceFolder = regexp.MustCompile(`(?:^|/)(?:src|lib|app)/`)
)

// isSupport tells a module of helpers from the code under test, whose sleeps are not the test's.
func isSupport(module, importer string) bool {
	if testWords.MatchString(module) {
		return true
	}
	if sourceFolder.MatchString(module) {
		return false
	}
	if path.Dir(module) == path.Dir(importer) {
		stem, _, _ := strings.Cut(path.Base(module), ".")
		return !strings.Contains(path.Base(importer), stem) // A test is named after its subject.
	}
	for dir := range above(importer) {
		if rest, ok := strings.CutPrefix(module, dir+"/"); ok {
			module = rest
			break
		}
	}
	branch, _, _ := strings.Cut(module, "/")
	return helperWords.MatchString(branch)
}

// goSupport returns the source of a Go file that is there for tests, and nothing for any other.
func (p *Project) goSupport(name string) []byte {
	switch base := path.Base(name); {
	case path.Ext(base) != ".go":
	case testWords.MatchString(base):
		return p.read(name)
	case helperWords.MatchString(base):
		if src := p.read(name); bytes.Contains(src, []byte(`"testing"`)) {
			return src
		}
	}
	return nil
}
