// Package symptom reads a failure's text: its frames, its signature, and the few
// kinds of failure and of commit that the safety rules treat specially.
package symptom

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

var raceReports = []string{
	"WARNING: DATA RACE",
	"race detected during execution of test",
	"ThreadSanitizer: data race",
	"fatal error: concurrent map ",
}

// Race reports whether the failure holds a race detector's report.
func Race(r evidence.Result) bool {
	return slices.ContainsFunc(raceReports, func(report string) bool {
		return strings.Contains(r.Message, report) || strings.Contains(r.Stack, report)
	})
}

var crash = regexp.MustCompile(`(?im)^\s*(?:panic|fatal error): |signal: \w+|SIG(?:SEGV|KILL|ABRT|BUS)|` +
	`runtime\.Goexit|\bcrashed\b|VM terminated|never (?:ended|finished)|did not finish`)

// Crash reports whether the failure is of a kind that takes other tests with it.
func Crash(r evidence.Result) bool {
	const opening = 1000 // A crash says so first; the rest is frames.
	return r.Name == "" ||
		crash.MatchString(text.Head(r.Message, opening)) ||
		crash.MatchString(text.Head(r.Stack, opening/4))
}

var (
	comparison = regexp.MustCompile(`(?is)\b(?:expected|want(?:ed)?)\b.*` +
		`\b(?:got|was|received|actual|found|to (?:be|equal|eq))\b|` +
		`\bgot\b.*\b(?:want(?:ed)?|expected)\b|, want\b|` +
		`\bassert|\bmismatch|\bdiffers?\b|\bnot equal|does not (?:equal|match)|!=|\brejected\b.*\b4\d\d\b`)
	waiting = regexp.MustCompile(`(?i)time[ds]?[ -]?out|deadline exceeded|\bwithin \d`)
)

// WrongValue reports whether the failure is an assertion that met the wrong
// value, as opposed to a wait that ran out or an error on the way.
func WrongValue(r evidence.Result) bool {
	said := r.Message
	if said == "" {
		said = r.Stack
	}
	return comparison.MatchString(said) && !waiting.MatchString(said)
}

// Waiting reports whether the failure is a wait that ran out, as a deadlock's is too.
func Waiting(r evidence.Result) bool { return waiting.MatchString(r.Message) }

var (
	housekeeping = regexp.MustCompile(`(?i)^\W*(?:docs?|chore|style|tests?|ci|build|lint)\b|` +
		`\b(?:typo|readme|changelog|comments?|documentation|docs|flaky|whitespace)\b`)
	behaviour = regexp.MustCompile(`(?i)\b(?:feat(?:ure)?|breaking|new|now|instead|default|` +
		`(?:chang|updat|migrat|renam|replac|remov|mov|rewrit|introduc|` +
		`enabl|disabl|increas|decreas|reduc|rais|us|upgrad|recalculat)(?:e[ds]?|ing)|` +
		`(?:add|fix|switch|refactor|redesign|rework|implement|adjust|` +
		`round|lower|drop|allow|support|revert|convert)(?:e?s|ed|ing)?)\b`)
)

// BehaviourChange returns the subject of the first commit message that announces a change of behaviour.
func BehaviourChange(messages []string) (subject string, found bool) {
	for _, message := range messages {
		subject, _, _ = strings.Cut(strings.TrimSpace(message), "\n")
		if behaviour.MatchString(subject) && !housekeeping.MatchString(subject) {
			return subject, true
		}
	}
	return "", false
}

var (
	// inert is narrower than housekeeping: it must be the commit's declared type, and not touch dependencies.
	inert      = regexp.MustCompile(`(?i)^(?:docs?|style|chore|tests?)(?:\([^)]*\))?:`)
	dependency = regexp.MustCompile(`(?i)\bdep(?:s|endenc)|\d\.\d|\bupgrad`)
)

var revert = regexp.MustCompile(`(?i)^\W*revert\b|\bthis reverts commit\b`)

// Reverts reports whether one of the commit messages says that it undoes another commit.
func Reverts(messages []string) bool { return slices.ContainsFunc(messages, revert.MatchString) }

// Harmless reports whether the change is to prose alone or, where its files are
// unknown, each of its commits declares itself to be housekeeping.
func Harmless(run *evidence.Run) bool {
	if run.ChangedFiles != nil {
		return !slices.ContainsFunc(run.ChangedFiles, func(file string) bool { return !IsProse(file) })
	}
	return len(run.CommitMessages) > 0 && !slices.ContainsFunc(run.CommitMessages, func(message string) bool {
		return !inert.MatchString(message) || dependency.MatchString(message)
	})
}

// ChangedInStack returns the changed files that the failure's stack runs through.
func ChangedInStack(r evidence.Result, changed []string) []string {
	if len(changed) == 0 {
		return nil
	}
	byName := map[string][]string{}
	for _, f := range Frames(r.Message + "\n" + r.Stack) {
		byName[path.Base(f.File)] = append(byName[path.Base(f.File)], f.File)
	}
	var hits []string
	for _, file := range changed {
		file = strings.TrimPrefix(strings.ReplaceAll(file, `\`, "/"), "./")
		if slices.ContainsFunc(byName[path.Base(file)], func(inStack string) bool { return samePlace(inStack, file) }) {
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
