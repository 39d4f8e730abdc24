package parse

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

const (
	// lostMark leads the last line of a stack, which names the test that the attempt was taken from.
	lostMark = "--- lost test: "
	// cutShort leads the message of a disowned attempt whose suite did no wrong either.
	cutShort = "cut short: "
)

// Disown takes a failed attempt from a test that something else brought down, and
// gives it to the test's suite. The test then has no record of the run, the counts
// stay those of the producer, and the run cannot be green.
func Disown(res *evidence.Result) {
	res.Stack = Join(res.Stack, lostMark+res.Name)
	res.Name, res.Line, res.Attachments = "", 0, nil
}

// DisownBystander is [Disown] where the fault is not the suite's either, so that
// the attempt has only to say why it was cut short.
func DisownBystander(res *evidence.Result, why string) {
	res.Message, res.Stack = cutShort+why, ""
	Disown(res)
}

// IsBystander reports whether the attempt comes from [DisownBystander].
func IsBystander(res *evidence.Result) bool {
	_, lost := LostTest(res)
	return lost && strings.HasPrefix(res.Message, cutShort)
}

// LostTest returns the test that [Disown] took the attempt from, or else the attempt's own.
func LostTest(res *evidence.Result) (test evidence.Test, lost bool) {
	if test = res.Test; test.Name != "" {
		return test, false
	}
	lastLine := res.Stack[strings.LastIndexByte(res.Stack, '\n')+1:]
	if name, ok := strings.CutPrefix(lastLine, lostMark); ok {
		test.Name = name
	}
	return test, test.Name != ""
}

// interruption is what a test says when Playwright stops it, or closes the browser under it.
var interruption = regexp.MustCompile(`Test was interrupted|status was "interrupted"|Test ended\.|` +
	`(?:browser|[Pp]age|context) has been closed|(?:Target|Page|Browser) closed`)

// DisownInterrupted disowns an attempt that Playwright interrupted, unless its first error is its own.
func DisownInterrupted(res *evidence.Result) (disowned bool) {
	first, _, _ := strings.Cut(cmp.Or(res.Stack, res.Message), evidence.NextFailure)
	if res.Outcome != evidence.Fail || first != NoMessage && !interruption.MatchString(first) {
		return false
	}
	DisownBystander(res, "Playwright was interrupted")
	return true
}

// Losing ends a reason why a run is incomplete with the number of disowned tests, if there are any.
func Losing(count int) string {
	if count == 0 {
		return ""
	}
	return ", losing " + text.Count(count, "test")
}
