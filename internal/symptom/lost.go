package symptom

import (
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// A reader gives a test's failed attempt to its suite if something else brought the test down, and marks it so.
const (
	// LostMark leads the last line of the stack, which names the test.
	LostMark = "--- lost test: "
	// CutShort leads the message if the suite did no wrong either.
	CutShort = "cut short: "
)

// LostTest returns the test that the attempt was taken from, or else the attempt's own.
func LostTest(r *evidence.Result) (test evidence.Test, lost bool) {
	if test = r.Test; test.Name != "" {
		return test, false
	}
	lastLine := r.Stack[strings.LastIndexByte(r.Stack, '\n')+1:]
	if name, ok := strings.CutPrefix(lastLine, LostMark); ok {
		test.Name = name
	}
	return test, test.Name != ""
}

// IsBystander reports whether the attempt is a lost test's, and neither its fault nor its suite's.
func IsBystander(r *evidence.Result) bool {
	_, lost := LostTest(r)
	return lost && strings.HasPrefix(r.Message, CutShort)
}
