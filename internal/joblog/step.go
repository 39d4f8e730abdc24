package joblog

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// step is what is known of the current step. A log that marks no steps is one step.
type step struct {
	// progress counts the lines so far, without filler.
	progress int
	faults   []fault
	// suspect is the last fault that was only warned of, or named no transfer.
	suspect fault
	// The transfer that the last few lines were about.
	transferUntil                int
	image, wellKnown, repository bool
	// addressed is the last line that named an address.
	addressed line
	// fetches is set if transfers are all that the step does.
	fetches bool

	// failed is set if the CI system said so, and exited if it was a command that failed.
	failed, exited bool
	broken         bool
	timeLimited    bool
	// doubtUntil is how far the last exception that the code threw may be what failed the step.
	doubtUntil int
	// inScript is set while the CI system lists the step's script, and cleaning after the job's own commands.
	inScript, cleaning bool
}

type fault struct {
	Statement
	at int
	// fatal is set once a build tool has stopped over it.
	fatal bool
	// certain is unset for a suspect that named no transfer.
	certain bool
	// firstHand is set if the line can only be a tool's or the runner's own.
	firstHand bool
}

// hear notes a fault that the line tells of, or what became of one.
func (s *step) hear(l line) {
	s.timeLimited = s.timeLimited || l.any(timeLimit)
	f := s.faultIn(l)
	switch warns := l.onlyWarns(); {
	case f.Cause != "" && f.certain && !warns:
		s.add(f)
	case f.Cause != "":
		s.suspect = f
	case warns:
	case s.confirms(l):
		s.add(s.suspect)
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
		s.suspect, s.transferUntil = fault{}, 0
	}
}

// faultIn returns the fault that the line tells of, which has no Cause if there is none.
// An application's logger tells of none in its own words, though it may pass on a tool's.
func (s *step) faultIn(l line) fault {
	logged := l.any(aboutFaults) && isLogged(l.Line)
	if logged && !l.any(signed) {
		return fault{}
	}
	s.followTransfer(l)
	f := fault{Statement: l.Statement, at: s.progress, firstHand: l.any(signed) && !logged}
	f.Cause, f.certain = s.cause(l)
	return f
}

// aboutFaults marks the lines that can start a transfer or tell of a fault. It spares the others a pattern.
const aboutFaults = noSpace | lowDisk | killedForMemory | killed | runnerLost | pullLimited | serviceFault |
	networkFault | lookupFailed | unknownName | serverError | brokenConnection | badCertificate | statusCode |
	refused | transfer | imageTransfer

// confirms reports whether the line says that the suspect was not got over.
func (s *step) confirms(l line) bool {
	recentSuspect := s.suspect.Cause != "" && s.progress-s.suspect.at <= nearby
	return l.any(gaveUp) && recentSuspect && (s.suspect.certain || l.any(transfer)) && !s.answered(l) &&
		(l.any(signed) || !isLogged(l.Line))
}

func (s *step) add(f fault) {
	f.at = s.progress
	s.faults = append(s.faults[max(len(s.faults)-kept, 0):], f)
}

func (s *step) transferring() bool { return s.fetches || s.progress < s.transferUntil }

// answered reports whether a server turned the transfer down, as it does a wrong name or key.
func (s *step) answered(l line) bool {
	return l.any(statusCode) && s.transferring() && (l.any(refused) || clientStatus.MatchString(l.says))
}

func (s *step) followTransfer(l line) {
	if l.any(imageTransfer) || l.any(transfer) && !strings.Contains(l.says, ".go: ") && !l.startsWith("go: downloading") {
		s.wellKnown = s.transferring() && s.wellKnown || l.any(wellKnownHost)
		// A snapshot that was never built is looked for in every repository, retired ones too.
		s.repository = l.any(repository) && l.namesPublicHost() && !strings.Contains(l.says, "snapshot")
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
	cause = s.transferFault(l)
	if cause == "" {
		return "", false
	}
	if s.transferring() && s.image && cause != evidence.DNS {
		cause = evidence.ImagePull
	}
	return cause, l.any(networkFault) || s.transferring() || l.requestsPublicHost()
}

// requestsPublicHost reports whether the line names a request to a host outside the job.
func (l line) requestsPublicHost() bool {
	return l.any(request) && (l.namesPublicHost() || l.any(wellKnownHost) && !l.any(address))
}

func (s *step) transferFault(l line) evidence.Cause {
	wellKnown := l.any(wellKnownHost) || s.transferring() && s.wellKnown && !l.any(address)
	switch {
	case l.any(lookupFailed): // The resolver is often on localhost.
		return evidence.DNS
	case l.any(unknownName):
		if wellKnown || s.transferring() && s.repository {
			return evidence.DNS
		}
	case l.any(badCertificate) && wellKnown:
		return evidence.Network
	case l.any(loopback | notNetwork), s.probesItself(l):
	case l.any(serverError), l.any(statusCode) && serverStatus.MatchString(l.says):
		return evidence.Outage
	case l.any(networkFault | brokenConnection):
		return evidence.Network
	}
	return ""
}

// probesItself reports whether curl, which seldom names the address, may have been calling the job's own server.
func (s *step) probesItself(l line) bool {
	if !l.startsWith("curl: ") || l.any(wellKnownHost) {
		return false
	}
	return s.addressed.any(loopback) || l.any(ownServer) && !s.addressed.namesPublicHost()
}

func isRemote(c evidence.Cause) bool {
	return c != evidence.DiskFull && c != evidence.OutOfMemory && c != evidence.LostRunner
}
