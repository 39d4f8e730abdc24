package testimony

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

const (
	// nearby is how many lines a tool may take from naming a transfer to saying what became of it.
	nearby = 12
	// A job that wrote this many more lines got over a failed transfer, or over any fault.
	pastTransfer = 100
	pastFault    = 400
	// kept bounds the statements of each kind, and so the work for each failure.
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
	return r.log
}

// reader follows a job from step to step. Only a step that failed can say why the job did.
type reader struct {
	log       Log
	step      step
	anyFailed bool
}

// step is what is known of the current step. A log that marks no steps is one step.
type step struct {
	// progress counts the lines so far, without filler.
	progress int
	faults   []fault
	// suspect is the last fault that was only warned of, or named no transfer.
	suspect fault
	// The transfer that the last few lines were about.
	transferUntil    int
	image, wellKnown bool

	// failed is set if the CI system said so, and exited if it was a command that failed.
	failed, exited bool
	broken         bool
	timeLimited    bool
	// inScript is set while the CI system lists the step's script, and cleaning after the job's own commands.
	inScript, cleaning bool
}

type fault struct {
	Statement
	at int
	// fatal is set once a build tool has stopped over it.
	fatal bool
}

func (r *reader) take(l line) {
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
	case l.marks&^(maybeOwnFailure|codeFault) == 0 || l.quotes():
	case s.cleaning && !l.any(runnerLost):
	default:
		s.hear(l)
		if len(r.log.reports) < kept && l.reportsOutage() {
			l.Cause = evidence.Outage
			r.log.reports = append(r.log.reports, l.Statement)
		}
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
	r.log.broken = r.log.broken || s.broken || len(s.faults) == 0 && (s.exited || !r.anyFailed)
	if !r.anyFailed {
		for _, f := range s.faults {
			r.log.faults = append(r.log.faults, f.Statement)
		}
	}
	r.anyFailed = true
}

// hear notes a fault that the line tells of, or what became of one.
func (s *step) hear(l line) {
	s.timeLimited = s.timeLimited || l.any(timeLimit)
	s.followTransfer(l)
	cause, certain := s.cause(l)
	l.Cause = cause
	switch warns := l.onlyWarns(); {
	case cause != "" && certain && !warns:
		s.add(l.Statement)
	case cause != "":
		s.suspect = fault{Statement: l.Statement, at: s.progress}
	case warns:
	case l.any(gaveUp) && s.suspect.Cause != "" && s.progress-s.suspect.at <= nearby && !s.answered(l):
		s.add(s.suspect.Statement)
	case l.any(refused) || s.answered(l):
		// Whatever went wrong before, the job got as far as this.
		s.faults, s.suspect, s.transferUntil = nil, fault{}, 0
	case l.any(failureSummary):
		s.broken = s.broken || len(s.faults) == 0
	case l.any(buildFailed):
		for i := range s.faults {
			s.faults[i].fatal = s.faults[i].fatal || s.progress-s.faults[i].at <= nearby
		}
	case l.any(recovery|built) && !s.failed && !strings.Contains(l.says, "not "):
		// Clean-up goes well after a build has stopped, a runner is lost or its disk is full.
		s.faults = slices.DeleteFunc(s.faults, func(f fault) bool {
			return l.any(built) && f.Cause != evidence.LostRunner || isRemote(f.Cause) && !f.fatal
		})
		s.suspect = fault{}
	}
}

func (s *step) add(statement Statement) {
	s.faults = append(s.faults[max(len(s.faults)-kept, 0):], fault{Statement: statement, at: s.progress})
}

func (s *step) transferring() bool { return s.progress < s.transferUntil }

// answered reports whether a server turned the transfer down, as it does a wrong name or key.
func (s *step) answered(l line) bool {
	return l.any(statusCode) && s.transferring() && (l.any(refused) || clientStatus.MatchString(l.says))
}

func (s *step) followTransfer(l line) {
	if l.any(imageTransfer) || l.any(transfer) && !strings.Contains(l.says, ".go: ") {
		s.wellKnown = s.transferring() && s.wellKnown || l.any(wellKnownHost)
		s.transferUntil, s.image = s.progress+nearby, l.any(imageTransfer)
	}
}

// cause returns the fault that the line tells of, if any, and whether it is surely the infrastructure's.
func (s *step) cause(l line) (cause evidence.Cause, certain bool) {
	switch {
	case l.any(noSpace | lowDisk):
		return evidence.DiskFull, true
	case l.any(killedForMemory) && !strings.Contains(l.says, "false"), l.any(killed) && !s.timeLimited:
		return evidence.OutOfMemory, true
	case l.any(runnerLost):
		return evidence.LostRunner, true
	case l.any(pullLimited):
		return evidence.ImagePull, true
	case l.any(serviceFault), l.any(refused) && staleIndex.MatchString(l.says):
		return evidence.Outage, true
	}
	if cause = s.transferFault(l); cause == "" {
		return "", false
	}
	if s.transferring() && s.image && cause != evidence.DNS {
		cause = evidence.ImagePull
	}
	return cause, l.any(networkFault) || s.transferring() || l.any(request) && (l.namesPublicHost() || l.any(wellKnownHost) && !l.any(address))
}

func (s *step) transferFault(l line) evidence.Cause {
	wellKnown := l.any(wellKnownHost) || s.transferring() && s.wellKnown && !l.any(address)
	switch {
	case l.any(lookupFailed): // The resolver is often on localhost.
		return evidence.DNS
	case l.any(unknownName):
		if wellKnown {
			return evidence.DNS
		}
	case l.any(badCertificate) && wellKnown:
		return evidence.Network
	case l.any(loopback):
	case l.any(serverError), l.any(statusCode) && serverStatus.MatchString(l.says):
		return evidence.Outage
	case l.any(networkFault | brokenConnection):
		return evidence.Network
	}
	return ""
}

func isRemote(c evidence.Cause) bool {
	return c != evidence.DiskFull && c != evidence.OutOfMemory && c != evidence.LostRunner
}
