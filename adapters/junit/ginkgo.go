package junit

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Ginkgo gives a spec one testcase, with its last attempt's first failure. The
// rest is only in the timeline, which is the testcase's system-err.
var (
	ginkgoSpec     = regexp.MustCompile(`(?m)^> Enter \[It\] .* - (.+\.go):(\d+) @ `)
	ginkgoRetrying = regexp.MustCompile(`(?m)^Attempt #\d+ Failed\.  Retrying ↺ @ .*`)
	ginkgoRepeated = regexp.MustCompile(`(?m)^Attempt #\d+ Passed\.  Repeating ↺ @ `)
	ginkgoRecorded = regexp.MustCompile(`^Failure recorded during attempt \d+:\n`)
	ginkgoPlace    = regexp.MustCompile(`(?m)^In \[[^\]]+\] at: .*\n?`)
	// ginkgoEvent starts a failure, whose state it captures, or anything that ends one.
	ginkgoEvent = regexp.MustCompile(`(?m)^(?:(\[(?:FAILED|PANICKED|TIMEDOUT)\] )|> Enter \[|< Exit \[)`)
)

// ginkgoFooter ends the failure of a spec that had earlier attempts. They get it too, so that a like one signs alike.
const ginkgoFooter = "\n\nThere were additional failures detected after the initial failure. " +
	"These are visible in the timeline"

// readTimeline takes a spec's place, its earlier attempts and its further failures from a system-err.
func (c *testcase) readTimeline(piece []byte) {
	// The failure comes before the timeline. Most specs have none, and ran once.
	if !bytes.Contains(piece, []byte("> Enter [")) || len(c.faults) == 0 && !bytes.Contains(piece, []byte("Retrying ↺")) {
		return
	}
	timeline := text.Clean(string(piece))
	if m := ginkgoSpec.FindStringSubmatch(timeline); m != nil && c.file == "" {
		c.file = parse.Name(m[1])
		c.line, _ = strconv.Atoi(m[2])
	}
	attempts := ginkgoRetrying.Split(timeline, maxFaults+1)
	for _, attempt := range attempts[:len(attempts)-1] {
		if faults := ginkgoFaults(attempt); len(faults) > 0 {
			faults[0].trace += ginkgoFooter
			c.flaky = append(c.flaky, joinFaults(faults))
		}
	}
	if len(c.faults) == 0 {
		return
	}
	c.samples = len(ginkgoRepeated.FindAllStringIndex(timeline, maxFaults))
	for _, f := range ginkgoFaults(attempts[len(attempts)-1]) {
		// The element has the first, and whatever followed a time-out. Its place has the time, and so tells which.
		if !strings.Contains(c.faults[0].trace, strings.TrimSpace(ginkgoPlace.FindString(f.trace))) {
			c.faults = append(c.faults, f)
		}
	}
}

// ginkgoFaults returns the failures in one attempt's timeline, each as a failure element would have it.
func ginkgoFaults(timeline string) (faults []fault) {
	events := ginkgoEvent.FindAllStringSubmatchIndex(timeline, -1)
	for i, event := range events {
		if event[2] < 0 || len(faults) == maxFaults {
			continue
		}
		end := len(timeline)
		if i+1 < len(events) {
			end = events[i+1][0]
		}
		state, said := timeline[event[0]:event[1]], timeline[event[1]:end]
		if f, ok := ginkgoFault(state, ginkgoRecorded.ReplaceAllString(said, "")); ok {
			faults = append(faults, f)
		}
	}
	return faults
}

// ginkgoFault reads what follows a failure's state. Without a place, it is only a line of a log.
func ginkgoFault(state, said string) (f fault, ok bool) {
	place := ginkgoPlace.FindStringIndex(said)
	if place == nil {
		return fault{}, false
	}
	message, details := said[:place[0]], said[place[1]:]
	switch value, _, traced := strings.Cut(details, "\nFull Stack Trace\n"); {
	case state == "[PANICKED] " && traced:
		message = value
	case state == "[FAILED] " && !traced:
		said = said[:place[1]] // What follows was logged later.
	}
	return fault{
		message: strings.TrimSpace(parse.Clip(message, parse.MaxStackBytes)),
		trace:   strings.TrimSpace(parse.Clip(state+said, parse.MaxStackBytes)),
	}, true
}

// joinFaults returns one fault for the failures of one attempt.
func joinFaults(faults []fault) fault {
	f := faults[0]
	f.trace = joinTraces(faults)
	return f
}

// addSamples adds the passes of MustPassRepeatedly that came before a failure.
func (p *parser) addSamples(c *testcase) {
	for range c.samples {
		p.Add(&evidence.Result{Test: c.Test, Outcome: evidence.Pass, Repeat: evidence.Sample})
	}
}
