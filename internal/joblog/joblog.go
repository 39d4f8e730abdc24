// Package joblog finds, in a job's log, the runner's own word that the
// infrastructure failed, and says whether that explains a given failure.
package joblog

import (
	"regexp"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Statement is one line of testimony. Its LineNumber is zero if the failure itself said it.
type Statement struct {
	Cause      evidence.Cause
	Line       string
	LineNumber int
}

// Log is what a job's log testifies to. The zero Log is an empty one.
type Log struct {
	// faults are those that the job did not get over, in order.
	faults []fault
	// broken is set if the log shows a failure that no fault explains.
	broken bool
	// stop is the line in which a test tool said that it stopped at a failure.
	stop Statement
}

// StoppedEarly returns a test tool's word that a failure kept it from running the rest, which its report does not show.
func (l Log) StoppedEarly() (Statement, bool) { return l.stop, l.stop.Line != "" }

// ExplainAll returns testimony only if there is some for each failed attempt, so
// that a retry which met a full disk does not explain away the attempt before it.
func (l Log) ExplainAll(failures []evidence.Result) *evidence.Testimony {
	var first *evidence.Testimony
	for _, failure := range failures {
		statement, explained := l.Explain(failure)
		if !explained {
			return nil
		}
		if first == nil {
			first = new(evidence.Testimony(statement))
		}
	}
	return first
}

// Explain returns the testimony that explains the failure, if there is any.
func (l Log) Explain(failure evidence.Result) (Statement, bool) {
	said := words(failure)
	if failure.Name == "" && (said == "" || silentDeath.MatchString(said)) {
		if l.broken || len(l.faults) == 0 {
			return Statement{}, false
		}
		return l.faults[len(l.faults)-1].Statement, true
	}
	m := mark(said)
	if m.any(blame) {
		return Statement{}, false
	}
	if m.any(noSpace | pullLimited) {
		if s, ok := statedBy(failure); ok {
			return s, true
		}
	}
	if failure.Name == "" { // A build's or set-up's output is the tools speaking.
		if s, ok := Read(failure.Message + "\n" + failure.Stack).Explain(evidence.Result{}); ok {
			s.LineNumber = 0
			return s, true
		}
	}
	if !isSymptom(said, m) {
		return Statement{}, false
	}
	for _, f := range l.faults {
		// A log repeats what its tests said, and a failure is no witness for itself.
		if f.firstHand && f.fits(said, m) && !repeats(f.Line, failure) {
			return f.Statement, true
		}
	}
	return Statement{}, false
}

// IsSymptom reports whether the failure reads like one of the infrastructure:
// a connection, a name, a 5xx, a full disk. A defect can read so too.
func IsSymptom(failure evidence.Result) bool {
	said := words(failure)
	return isSymptom(said, mark(said))
}

func isSymptom(said string, m marks) bool {
	return !m.any(blame) && (m.any(nameSymptom|linkSymptom|diskSymptom) || isAnswer(said, m))
}

// isAnswer reports whether the failure is a refusal or an error from a machine that was reached.
func isAnswer(said string, m marks) bool {
	return m.any(answerSymptom) || m.any(statusCode) && gatewayStatus.MatchString(said)
}

// blame marks a failure that is about the code, whatever else it mentions.
const blame = expectation | pretence | codeFault | ownFailure | exception | failureSummary

var (
	silentDeath   = regexp.MustCompile(`^(?:exit (?:status|code) \d+|signal: (?:killed|terminated))$`)
	gatewayStatus = regexp.MustCompile(`\b(?:status(?: code)?|http(?: error)?|error|returned|responded with)` +
		`[:= ]+50[234]\b`)
)

// words returns what the failure said, without the output that came with it.
func words(failure evidence.Result) string {
	said := strings.TrimSpace(failure.Message)
	if said == "" {
		said = strings.TrimSpace(failure.Stack)
	}
	return strings.ToLower(text.Clean(text.Head(said, longestLine)))
}

// statedBy returns the fault that a failure states itself. What the application logged on the
// way is often part of a message, and is not why the test failed.
func statedBy(failure evidence.Result) (Statement, bool) {
	own := evidence.Result{Message: withoutLogged(symptom.WithoutLogs(failure))}
	said := words(own)
	switch m := mark(said); {
	case m.any(noSpace) && !strings.Contains(said, "/dev/full"):
		return Statement{Cause: evidence.DiskFull, Line: lineWith(own.Message, noSpace)}, true
	case m.any(pullLimited):
		return Statement{Cause: evidence.ImagePull, Line: lineWith(own.Message, pullLimited)}, true
	}
	return Statement{}, false
}

func lineWith(message string, m marks) string {
	for line := range strings.Lines(message) {
		if mark(strings.ToLower(line)).any(m) {
			return text.Line(line, longestLine)
		}
	}
	return text.Line(message, longestLine)
}

func repeats(line string, failure evidence.Result) bool {
	tail := line[max(len(line)-40, 0):]
	first, _, _ := strings.Cut(strings.TrimSpace(failure.Message), "\n")
	return strings.Contains(failure.Message, tail) || strings.Contains(failure.Stack, tail) ||
		first != "" && strings.Contains(line, first)
}
