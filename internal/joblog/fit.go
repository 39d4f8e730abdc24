package joblog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// fits reports whether the fault could give a test's symptom, whose words are said and have the marks.
func (f fault) fits(said string, m marks) bool {
	switch f.Cause {
	case evidence.LostRunner, evidence.OutOfMemory: // Either takes the job's own servers with it.
		return true
	case evidence.DiskFull:
		return m.any(diskSymptom)
	case evidence.ImagePull:
		return false
	}
	switch {
	case m.any(loopback | diskSymptom):
		return false
	case shareHost(strings.ToLower(f.Line), said):
		return true
	case f.Cause == evidence.DNS:
		return m.any(nameSymptom)
	}
	// One server's error says nothing of another, and a machine that answers has been reached.
	return f.Cause == evidence.Network && !isAnswer(said, m)
}

var (
	// contacted is the host in a tool's account of a transfer.
	contacted  = regexp.MustCompile(`(?:://(?:[^/@\s]*@)?|\b(?:host:?|connect to) |host=')([\w-]+(?:\.[\w-]+)+)`)
	dottedName = regexp.MustCompile(`[\w-]+(?:\.[\w-]+)+`)
)

// shareHost reports whether a failure names a host that the tool's line does.
func shareHost(line, said string) bool {
	named := dottedName.FindAllString(said, -1)
	return slices.ContainsFunc(contacted.FindAllStringSubmatch(line, -1), func(m []string) bool {
		return slices.Contains(named, m[1])
	})
}
