// Package symptom reads a failure's text: its frames, its signature, what ties it
// to a change, and the few kinds of failure that the safety rules treat specially.
package symptom

import (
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

// unbuilt is a compiler's diagnostic, or pytest's on loading a module.
var unbuilt = regexp.MustCompile(`(?m)^\S+\.(?:go|rs|c|cc|cpp|h):\d+:\d+: |\berror (?:TS|CS)\d+:|` +
	`^E +(?:SyntaxError|IndentationError|ModuleNotFoundError): `)

// Unbuilt reports whether a suite's own failure is an error in its source, which no rerun would change.
func Unbuilt(r evidence.Result) bool {
	const opening = 4000
	if r.Name != "" {
		return false
	}
	said := text.Ends(r.Message, opening) + "\n" + text.Ends(r.Stack, opening)
	return unbuilt.MatchString(said) && !strings.Contains(said, "://") // Go words a failed download alike.
}

var (
	comparison = regexp.MustCompile(`(?is)\b(?:expected|want(?:ed)?)\b.*` +
		`\b(?:got|was|received|actual|found|to (?:be|equal|eq))\b|` +
		`\bgot\b.*\b(?:want(?:ed)?|expected)\b|, want\b|` +
		`\bassert|\bmismatch|\bdiffers?\b|\bnot equal|does not (?:equal|match)|!=`)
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
