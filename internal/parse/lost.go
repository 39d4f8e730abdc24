package parse

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Disown takes a failed attempt from a test that something else brought down, and
// gives it to the test's suite. The test then has no record of the run, the counts
// stay those of the producer, and the run cannot be green.
func Disown(res *evidence.Result) {
	res.Stack = Join(res.Stack, symptom.LostMark+res.Name)
	res.Name, res.Line, res.Attachments = "", 0, nil
}

// DisownBystander is [Disown] where the fault is not the suite's either, so that
// the attempt has only to say why it was cut short.
func DisownBystander(res *evidence.Result, why string) {
	res.Message, res.Stack = symptom.CutShort+why, ""
	Disown(res)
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
