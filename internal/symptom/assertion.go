package symptom

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// maxSites bounds the lines that are looked up for one attempt.
const maxSites = 200

// Sites returns the places whose text [Sign] wants in the failure's Source.
func Sites(r evidence.Result) []Frame {
	var sites []Frame
	seen := map[string]bool{}
	add := func(frames ...Frame) {
		for _, f := range frames {
			if f.Line > 0 && !seen[f.Place()] && len(sites) < maxSites {
				sites, seen[f.Place()] = append(sites, f), true
			}
		}
	}
	for _, part := range split(r) {
		add(assertingFrames(slices.Collect(part.frames))...)
		for _, e := range slices.Concat(goEntries(part.message, nil), goEntries(part.stack, nil)) {
			add(e.place)
			add(assertingFrames(Frames(e.text))...)
		}
	}
	return sites
}

// assertingFrames returns those of the frames that tell one check of a test from the next:
// the innermost in test code, and the outermost, which may have called it as a helper.
func assertingFrames(frames []Frame) []Frame {
	inTest := func(f Frame) bool { return IsTestFile(f.File) }
	first := slices.IndexFunc(frames, inTest)
	if first < 0 { // Rust keeps tests beside the code, and a name need not follow convention.
		return frames[max(len(frames)-1, 0):]
	}
	for _, outer := range slices.Backward(frames[first+1:]) {
		if inTest(outer) {
			return []Frame{frames[first], outer}
		}
	}
	return frames[first : first+1]
}

// OtherAssertion reports whether two alike failures of one test are known to come from different
// checks. Without the text of the lines it goes by their numbers, but those move as a file is
// edited, so only where the failures also differ in what they say.
func OtherAssertion(a, b evidence.Result) bool {
	if a.Signature.Same(b.Signature) {
		return false
	}
	if inA, inB := Faults(a)[0].assertion, Faults(b)[0].assertion; inA != "" && inB != "" {
		return inA != inB
	}
	lineA, lineB := assertingLine(a), assertingLine(b)
	a.Source, b.Source = nil, nil
	return lineA > 0 && lineB > 0 && lineA != lineB && !Sign(a).Same(Sign(b))
}

// assertingLine returns the number of the test's own line that failed, or 0.
func assertingLine(r evidence.Result) int {
	frames := assertingFrames(slices.Collect(split(r)[0].frames))
	if len(frames) == 0 {
		return 0
	}
	return frames[len(frames)-1].Line
}

// numbered ends the text of a line that stands several times in one test.
var numbered = regexp.MustCompile(` #\d+$`)

// goesOn ends the first line of a longer statement.
var goesOn = regexp.MustCompile(`[(\[{,\\](?: #\d+)?$`)

// assertion returns the text of the asserting lines, innermost first. What the trace quotes
// comes before the source, so that the answer is the same with and without a checkout.
func assertion(frames []Frame, trace string, source map[string]string) string {
	const longest = 300
	var quoted map[string]string
	if hasAny(trace, ".py|> ") {
		quoted = quotedLines(trace)
	}
	var lines []string
	for _, f := range assertingFrames(frames) {
		line, found := cmp.Or(quoted[f.Place()], quoted[strconv.Itoa(f.Line)]), source[f.Place()]
		tellsMore := found != "" && goesOn.MatchString(line) || numbered.MatchString(found) && !numbered.MatchString(line)
		if line == "" || tellsMore {
			line = found
		}
		if line != "" && !slices.Contains(lines, line) {
			lines = append(lines, text.Head(line, longest))
		}
	}
	return strings.Join(lines, "\n")
}

// codeFrame is the marked line of an excerpt, as Jest and Playwright print it.
var codeFrame = regexp.MustCompile(`^> *(\d+) \|(.*)`)

// quotedLines returns the lines of source that a trace quotes, by their place or, in an excerpt, by their number.
func quotedLines(trace string) map[string]string {
	quoted := map[string]string{}
	var above []string // the lines of the function that pytest is listing
	var marked string  // the one that it marked, until the place follows
	var next string    // the place of the line that comes next, after a Python frame
	for line := range strings.Lines(trace) {
		if line = strings.TrimSpace(text.Head(line, maxFrameLine)); hasAny(line, "  |\t") {
			line = strings.Join(strings.Fields(line), " ")
		}
		if next != "" && !strings.HasPrefix(line, `File "`) {
			quoted[next] = line
		}
		next = ""
		if strings.HasPrefix(line, ">") {
			if m := codeFrame.FindStringSubmatch(line); m != nil {
				quoted[m[1]] = strings.TrimSpace(m[2])
			} else {
				marked = nth(strings.TrimSpace(line[1:]), above)
			}
		}
		above = append(above, line)
		if !strings.Contains(line, ".py") {
			continue
		}
		if f, ok := parseFrame(line, ""); ok {
			switch {
			case f.foreign():
			case f.Function != "":
				next = f.Place()
			case marked != "":
				quoted[f.Place()] = marked
			}
			above, marked = nil, ""
		}
	}
	return quoted
}

// nth numbers a line that also stands above.
func nth(line string, above []string) string {
	n := 1
	for _, other := range above {
		if other == line {
			n++
		}
	}
	if n == 1 {
		return line
	}
	return line + " #" + strconv.Itoa(n)
}
