package parse

import "fmt"

// The marks of the JUnit XML that flakewarden writes. It shows a quarantined failure
// as a skip, and repeats tests that are on record, so it is never read as a report.
const (
	// JudgedName is the name of its root element.
	JudgedName = "flakewarden verdicts"
	// JudgedProperty is on each of its suites, since tools that merge reports drop the root.
	JudgedProperty = "flakewarden.run"
)

// ErrJudged is an [ErrFormat] for a file that flakewarden wrote, with nothing else in it.
var ErrJudged = fmt.Errorf("%w: flakewarden wrote it, for a run that is judged already; "+
	"give only the reports that the tests wrote", ErrFormat)
