package joblog

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/internal/text"
)

const (
	// nearby is how many lines a tool may take from naming a transfer to saying what became of it.
	nearby = 12
	// A job that wrote this many more lines got over a failed transfer, or over any fault.
	pastTransfer = 100
	pastFault    = 400
	// kept bounds the faults, and so the work for each failure.
	kept        = 50
	longestLine = 4000
)

// Read reads a log, in time linear in its length.
func Read(log string) Log {
	var r reader
	number := 0
	for raw := range strings.Lines(log) {
		number++
		// A progress bar and the error that ends it share a line.
		for part := range strings.SplitSeq(text.Clean(strings.TrimRight(raw, "\r\n")), "\n") {
			r.take(newLine(text.Ends(part, longestLine), number))
		}
	}
	r.step.failed = r.step.failed || !r.anyFailed
	r.endStep()
	r.log.stop = r.stops.result()
	return r.log
}

// reader follows a job from step to step. Only a step that failed can say why the job did.
type reader struct {
	log       Log
	step      step
	stops     stops
	anyFailed bool
}

func (r *reader) take(l line) {
	if l.any(address | loopback) {
		r.step.addressed = l
	}
	r.stops.take(l, r.step.inScript)
	if r.followSteps(l) {
		return
	}
	s := &r.step
	if !l.isFiller() {
		s.progress++
	}
	switch {
	case l.blamesCode():
		s.broken = true
	case l.any(exception):
		s.doubtUntil = s.progress + pastFault
	case l.marks&^(maybeOwnFailure|codeFault) == 0 || l.quotes():
	case s.cleaning && !l.any(runnerLost):
	default:
		s.hear(l)
	}
}

// followSteps reads the marks that GitHub Actions, Azure Pipelines, Travis CI and GitLab
// put between steps. It reports whether there is nothing more to the line.
func (r *reader) followSteps(l line) bool {
	s := &r.step
	switch {
	case l.startsWith("##[group]run "):
		r.endStep()
		s.inScript = true
		s.fetches = l.startsWith("##[group]run actions/", "##[group]run docker/login", "##[group]run docker/setup") &&
			!strings.Contains(l.says, "script")
	case l.startsWith("##[endgroup]"):
		s.inScript = false
	case l.startsWith("post job cleanup", "##[section]starting: "):
		r.endStep()
	case l.startsWith("##[error]"):
		s.failed, s.inScript = true, false
		s.exited = s.exited || l.startsWith("##[error]process completed")
		return false
	case l.startsWith(`the command "`) && strings.Contains(l.says, " exited with "):
		s.failed = !strings.HasSuffix(l.says, " exited with 0.")
		s.exited = s.failed
		if l.any(killed) {
			s.hear(l)
		}
		r.endStep()
	case l.startsWith("running after_script", "running after script", "uploading artifacts for failed job"):
		s.cleaning = true
	case l.startsWith("$ ") && !s.failed && !s.cleaning:
		s.faults, s.suspect = nil, fault{} // The command before it passed.
	default:
		return s.inScript
	}
	return true
}

func (r *reader) endStep() {
	s := r.step
	r.step = step{}
	if !s.failed {
		return
	}
	s.faults = slices.DeleteFunc(s.faults, func(f fault) bool {
		since := s.progress - f.at
		return since > pastFault || since > pastTransfer && isRemote(f.Cause) && !f.fatal
	})
	// A fault explains neither an earlier step's failure nor a later command's.
	unexplained := len(s.faults) == 0 && (s.exited || !r.anyFailed)
	r.log.broken = r.log.broken || s.broken || s.progress < s.doubtUntil || unexplained
	if !r.anyFailed {
		r.log.faults = s.faults
	}
	r.anyFailed = true
}
