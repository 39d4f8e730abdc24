package symptom

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Fault is one failure within a failed attempt. Most attempts have one; soft
// assertions and Go's t.Error can give several.
type Fault struct {
	// Message is what it said, without the logs around it.
	Message string
	// Cut is set if part of the test's output was dropped, where another failure may have been.
	Cut bool

	lines     []string // masked, with the values still in them
	causeType string   // of the root cause, if there is one
	frames    []string
	// origin is the innermost own frame of the root cause.
	origin string
	// named is whether a frame names a function, which can tell failures apart when the message cannot.
	named           bool
	assertion, step string
	// lumped is set if the lines are of several calls, any of which may be a log or an error.
	lumped bool
}

// maxFaults is the most failures of an attempt that are told apart. More are taken as one.
const maxFaults = 10

// Faults returns the distinct failures of a failed attempt, in order. There is at least one.
func Faults(r evidence.Result) []Fault { return faultsOf(r, split(r)) }

func faultsOf(r evidence.Result, parts []part) []Fault {
	var faults []Fault
	seen := map[string]bool{}
	for _, p := range parts {
		for _, f := range p.faults(r) {
			if key := f.key(); !seen[key] {
				faults, seen[key] = append(faults, f), true
			}
		}
	}
	if len(faults) <= maxFaults {
		return faults
	}
	all := faults[0]
	all.lumped = true
	for _, f := range faults[1:] {
		all.lines, all.Cut = append(slices.Clip(all.lines), f.describe()...), all.Cut || f.Cut
	}
	all.lines = abridge(all.lines)
	return []Fault{all}
}

// Readings returns the attempt's faults as they read with its source and, if it has any, without.
// A pattern that was made where there was no checkout, as from imported runs, fits the second.
func Readings(r evidence.Result) [][]Fault {
	readings := [][]Fault{Faults(r)}
	if len(r.Source) > 0 {
		r.Source = nil
		readings = append(readings, Faults(r))
	}
	return readings
}

// part is a message with its trace.
type part struct {
	message, stack string
	// brief leaves out the assertion, which takes reading every frame.
	brief bool
}

// split returns the failures that a reader has kept apart.
func split(r evidence.Result) []part {
	var parts []part
	for section := range strings.SplitSeq(r.Stack, evidence.NextFailure+"\n") {
		parts = append(parts, part{stack: ungroup(section)})
	}
	// A reader may give the messages of all, and then the first one's trace has its own.
	first, _, _ := strings.Cut(r.Message, "\n")
	if len(parts) == 1 || !strings.Contains(parts[0].stack, first) || strings.Contains(parts[0].stack, r.Message) {
		parts[0].message = r.Message
	}
	return parts
}

// frames yields those of the trace or, if that has none, of the message.
func (p part) frames(yield func(Frame) bool) {
	for _, trace := range []string{p.stack, p.message} {
		found := false
		for f := range ownFrames(trace) {
			if found = true; !yield(f) {
				return
			}
		}
		if found {
			return
		}
	}
}

// faults returns one for each error of a Go test, and otherwise one.
func (p part) faults(r evidence.Result) []Fault {
	if goEntries(p.stack, nil) != nil { // It is the test's whole output, and no trace.
		if isGeneric(readStatement(p.message).lines) || wasCut(p.message) && !wasCut(p.stack) {
			p.message = p.stack
		}
		if goEntries(p.message, nil) != nil {
			p.stack = ""
		}
	}
	entries := withoutLogs(goEntries(p.message, r.Source))
	if entries == nil {
		return []Fault{p.read(r)}
	}
	var faults []Fault
	var unknown []goEntry
	for _, e := range entries {
		if e.kind == errorEntry {
			faults = append(faults, part{e.text, p.stack, p.brief}.read(r))
		} else {
			unknown = append(unknown, e)
		}
	}
	if len(unknown) > 0 {
		f := part{joinEntries(unknown), p.stack, p.brief}.read(r)
		f.lumped = len(unknown) > 1
		faults = append(faults, f)
	}
	faults[0].Cut = wasCut(p.message)
	return faults
}

// signedFrames is how many of the innermost own frames a signature covers.
const signedFrames = 3

func (p part) read(r evidence.Result) Fault {
	f := Fault{Message: strings.TrimSpace(cmp.Or(p.message, p.stack))}
	said, more := readStatement(p.message), readStatement(p.stack)
	if !more.traced {
		more.drop(isRoutineLog)
	}
	if namesOnly(said.lines, r.Name) && len(more.lines) > 0 {
		said.lines = nil
	}
	// What is neither a trace nor the message again is the test's output, which speaks only if nothing else does.
	if more.traced || isGeneric(said.lines) || strings.Contains(p.stack, said.lines[0]) {
		said.addTrace(more)
	}
	for _, line := range said.lines {
		f.lines = append(f.lines, mask(text.Head(line, maxMasked)))
	}
	f.lines = abridge(slices.Compact(f.lines))
	f.step = shorten(maskKeepingIDs(text.Head(said.step(), maxMasked)))

	testsOnly := len(f.lines) > 0 && interrupted.MatchString(f.lines[0])
	var frames []Frame
	for frame := range p.frames {
		if testsOnly && !IsTestFile(frame.File) {
			continue
		}
		if frames = append(frames, frame); len(f.frames) < signedFrames {
			f.addFrame(frame)
		} else if p.brief {
			break
		}
	}
	if cause := rootCause(p.stack); cause != "" {
		f.causeType = leadingType.FindString(mask(text.Head(cause, maxFrameLine)))
		for frame := range ownFrames(cause) { // A wrapper's frames say nothing of where it came from.
			f.origin = frame.stableName()
			break
		}
	}
	if len(frames) > 0 && !p.brief {
		f.assertion = assertion(frames, cmp.Or(p.stack, p.message), r.Source)
	}
	return f
}

func (f *Fault) addFrame(frame Frame) {
	if name := frame.stableName(); !slices.Contains(f.frames, name) {
		f.frames, f.named = append(f.frames, name), f.named || frame.Function != ""
	}
}

// interrupted is how JUnit, TestNG and pytest-timeout stop a test at its time limit. Its trace is
// then of whatever happened to be running, and only the test's own line is the same each time.
var interrupted = regexp.MustCompile(
	`\btest timed out after \d|didn't finish within the time-out|^Failed: Timeout \(?>`)

// namesOnly reports whether a message does no more than name its test, as Playwright's JUnit reporter has it.
func namesOnly(lines []string, name string) bool {
	if len(lines) != 1 || name == "" {
		return false
	}
	place, title, _ := strings.Cut(lines[0], " ")
	return placeLine.MatchString(place) && strings.HasSuffix(name, title)
}

// What is kept of a long statement. A digest stands for the rest, so that all of it counts.
const (
	maxLines   = 100
	maxLineLen = 2000
	maxMasked  = 16 << 10
)

func abridge(lines []string) []string {
	if len(lines) > maxLines {
		middle := lines[maxLines/2 : len(lines)-maxLines/2+1]
		note := fmt.Sprintf("<%d more lines, %s>", len(middle), letters(middle...))
		lines = slices.Concat(lines[:maxLines/2], []string{note}, lines[len(lines)-maxLines/2+1:])
	}
	for i, line := range lines {
		lines[i] = shorten(line)
	}
	return lines
}

func shorten(line string) string {
	if len(line) <= maxLineLen {
		return line
	}
	return text.Head(line, maxLineLen-30) + " <rest: " + letters(line) + ">"
}

// letters returns a digest with no digits, which would be taken for values that may vary.
func letters(lines ...string) string {
	return strings.Map(func(r rune) rune {
		if r <= '9' {
			return r - '0' + 'g'
		}
		return r
	}, shortDigest(withoutDurations(strings.Join(lines, "\n"))))
}

// Generic reports whether nothing tells the fault from another of its test, as with
// "exit status 1", or "expected true" with no word of where.
func (f Fault) Generic() bool {
	return isGeneric(f.lines) && !f.named && f.assertion == "" && f.step == ""
}

// headline is the first line that says something, with any before it.
func (f Fault) headline() string {
	for i := range f.lines {
		if !isGeneric(f.lines[i : i+1]) {
			return strings.Join(f.lines[:i+1], " ")
		}
	}
	return strings.Join(f.lines, " ")
}

// compilerNumbering matches the numbers that compilers give to closures and state machines.
var compilerNumbering = regexp.MustCompile(`(\$|\.func|\.gowrap|d__|b__|DisplayClass)[\d._]*\d`)

func (f Frame) stableName() string {
	switch path.Ext(f.File) {
	case "", ".go", ".java", ".kt", ".scala", ".groovy", ".cs": // Their functions' names say where they are.
	default:
		return strings.TrimSpace(f.Function + " " + path.Base(f.File))
	}
	if f.Function == "" {
		return path.Base(f.File)
	}
	return compilerNumbering.ReplaceAllString(f.Function, "$1")
}
