package symptom

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// ChangedInStack returns the changed files that the failure's stack runs through.
func ChangedInStack(r evidence.Result, changed []string) []string {
	const quickToSearch = 50
	isNamed := func(file string) bool {
		name := file[strings.LastIndexAny(file, `/\`)+1:]
		return strings.Contains(r.Message, name) || strings.Contains(r.Stack, name)
	}
	if len(changed) <= quickToSearch && !slices.ContainsFunc(changed, isNamed) {
		return nil
	}
	var files []string
	for _, f := range Frames(r.Message + "\n" + r.Stack) {
		files = append(files, f.File)
	}
	return among(changed, files)
}

// ChangedCodeInStack is [ChangedInStack] without the files of tests.
func ChangedCodeInStack(r evidence.Result, changed []string) []string {
	return slices.DeleteFunc(ChangedInStack(r, changed), IsTestFile)
}

// diagnostic is the place that a compiler or a loader gives: "a.go:3:1", "A.java:[3,1]" or "a.ts(3,1)".
var diagnostic = regexp.MustCompile(`([\w./\\-]+\.(?:` + sourceExtensions + `))(?::\[?|\()\d`)

// Implicated returns the changed files that the failure points at: code under test that its stack runs
// through, a test that met a wrong value, or a file that a failed build names. A test that was edited
// is in the stack of its every failure, so that alone shows nothing.
func Implicated(r evidence.Result, changed []string) []string {
	switch {
	case len(changed) == 0:
		return nil
	case r.Name == "" && len(Frames(r.Stack)) == 0:
		var named []string
		for _, m := range diagnostic.FindAllStringSubmatch(r.Message+"\n"+r.Stack, maxSites) {
			named = append(named, strings.ReplaceAll(m[1], `\`, "/"))
		}
		return among(changed, named)
	case WrongValue(r):
		return ChangedInStack(r, changed)
	}
	return ChangedCodeInStack(r, changed)
}

// among returns the changed files that are one of the others, whose paths may have another root.
func among(changed, others []string) []string {
	byName := map[string][]string{}
	for _, file := range others {
		byName[path.Base(file)] = append(byName[path.Base(file)], file)
	}
	var hits []string
	for _, file := range changed {
		file = strings.TrimPrefix(strings.ReplaceAll(file, `\`, "/"), "./")
		if slices.ContainsFunc(byName[path.Base(file)], func(other string) bool { return samePlace(other, file) }) {
			hits = append(hits, file)
		}
	}
	return hits
}

// samePlace compares two paths of one file name that may have different roots:
// they agree if the folders that hold the file do, or either has none.
func samePlace(a, b string) bool {
	dirA, dirB := path.Base(path.Dir(a)), path.Base(path.Dir(b))
	return dirA == dirB || dirA == "." || dirB == "."
}

// A commit's message can add doubt, as below, and never takes any away.

var revert = regexp.MustCompile(`(?i)^\W*revert\b|\bthis reverts commit\b`)

// Reverts reports whether one of the commit messages says that it undoes another commit.
func Reverts(messages []string) bool { return slices.ContainsFunc(messages, revert.MatchString) }

// Repeats reports whether one of the later commit messages has the subject of an earlier
// one, as that of a change does which is applied again after a revert.
func Repeats(later, earlier []string) bool {
	subjects := map[string]bool{}
	for _, message := range earlier {
		subjects[subject(message)] = true
	}
	delete(subjects, "")
	return slices.ContainsFunc(later, func(message string) bool { return subjects[subject(message)] })
}

// wrapping is what git, forges and people put around the subject of a commit that they apply again.
var wrapping = regexp.MustCompile(`^(?:\W*(?:revert\W+revert|revert\^2|re-?land|re-?apply)\b)*\W*|(?:\W*\(#\d+\))*\W*$`)

func subject(message string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return wrapping.ReplaceAllString(strings.ToLower(line), "")
}
