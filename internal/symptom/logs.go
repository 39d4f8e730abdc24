package symptom

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

const (
	logTime = `\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d\S*(?: [AP]M)?\s+`
	// logPrefix is what may stand before a level: a time, and a thread's or a logger's name.
	logPrefix = `^(?:` + logTime + `(?:\S+\s+){0,3}?)?`
)

var (
	// routineLog is a logger's line below the level of an error, in the usual layouts, logfmt and JSON.
	routineLog = regexp.MustCompile(logPrefix + `\[?(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|TRC|DBG|INF|WRN)(?:\]|\s)|` +
		`^[IW]\d{4} \d\d:\d\d:\d\d|^(?:(?:time|ts|t)=\S+ )?(?:level|lvl)=(?i:trace|debug|info|warn)|` +
		`^\{.*"(?:level|severity)": ?"(?i:trace|debug|info|warn)`)
	// anyLog is a logger's line of any level, or of none.
	anyLog = regexp.MustCompile(`^` + logTime + `|^[EF]\d{4} \d\d:\d\d:\d\d|^(?:time|ts|level)=|` +
		`^\{.*"(?:level|severity)":`)
)

func isRoutineLog(line string) bool { return routineLog.MatchString(line) }

// IsLog reports whether a line of a Go test's output is a logger's, going by its layout.
func IsLog(line string) bool {
	line = strings.TrimSpace(line)
	line = strings.TrimSpace(line[len(goHeader(line)):])
	return isRoutineLog(line) || anyLog.MatchString(line)
}

// goEntry is what one call of t.Log or t.Error printed. One with no place was printed to standard output.
type goEntry struct {
	place Frame
	text  string
	kind  entryKind
}

// entryKind tells t.Log from t.Error, which Go prints alike.
type entryKind int

const (
	unknownEntry entryKind = iota
	logEntry
	errorEntry
)

var (
	callsLog = regexp.MustCompile(`\.Logf?\(`)
	// callsLogger tells a logger from a helper that reports an error with a time or a level in it.
	callsLogger = regexp.MustCompile(`(?i)(?:^|[{;] )(?:\w+(?:\(\))?\.)*` +
		`(?:\w*(?:log|logger|logf)[.(]|f?print|write|output|trace|debug|info|warn|error\w*\()`)
	// callsError does not match err.Error().
	callsError = regexp.MustCompile(`\b(?:t|tb|b|f)\.(?:Errorf?|Fatalf?)\(|\.(?:Fail|FailNow)\(\)`)
	// printedFault is how a crash starts, and the frameworks that report to standard output.
	printedFault = regexp.MustCompile(`^\W*(?:FAIL|Failure|panic|fatal error|Expected)|never ended`)
)

// goHeader returns the "file.go:7:" with which t.Log and t.Error start a line, or nothing.
func goHeader(line string) string {
	file, _, rest, ok := cutPlace(line, ".go")
	if !ok || strings.Contains(file, ":") || rest != ":" && !strings.HasPrefix(rest, ": ") {
		return ""
	}
	return line[:len(line)-len(rest)+len(":")]
}

// goEntries splits what a Go test printed, if that is what said is. Source may be nil.
func goEntries(said string, source map[string]string) []goEntry {
	if !strings.Contains(said, ".go:") {
		return nil
	}
	var entries []goEntry
	var starts []int
	offset, indent, placed := 0, 0, false
	for raw := range strings.Lines(said) {
		line := strings.TrimSpace(raw)
		header := goHeader(line)
		deeper := len(raw)-len(strings.TrimLeft(raw, " \t")) > indent || line == ""
		switch {
		case len(entries) > 0 && deeper && (entries[len(entries)-1].place.File != "" || header == ""):
		case header != "":
			place, _ := parseFrame(header, "")
			entries, starts, placed = append(entries, goEntry{place: place}), append(starts, offset), true
			indent = len(raw) - len(strings.TrimLeft(raw, " \t"))
		default:
			entries, starts = append(entries, goEntry{}), append(starts, offset)
		}
		offset += len(raw)
	}
	if !placed {
		return nil
	}
	for i, end := range append(starts[1:], len(said)) {
		e := &entries[i]
		e.text = said[starts[i]:end]
		e.kind = e.kindBy(source[e.place.Place()])
	}
	return entries
}

func (e goEntry) kindBy(code string) entryKind {
	first, _, _ := strings.Cut(strings.TrimSpace(e.text), "\n")
	switch {
	case callsError.MatchString(code), strings.Contains(e.text, "\tError Trace:"):
		return errorEntry
	case callsLog.MatchString(code), IsLog(first) && (code == "" || callsLogger.MatchString(code)):
		return logEntry
	}
	return unknownEntry
}

// withoutLogs drops the logs, and what went to standard output. If only such
// entries are there, one of them is all that says what failed, and all stay.
func withoutLogs(entries []goEntry) []goEntry {
	mayBeError := func(e goEntry) bool { return e.place.File != "" && e.kind != logEntry }
	if !slices.ContainsFunc(entries, mayBeError) {
		return entries
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e goEntry) bool {
		isGap := strings.TrimSpace(e.text) == gap
		return !mayBeError(e) && !isGap && (e.kind == logEntry || !printedFault.MatchString(e.text))
	})
}

// gap is the line that stands where a long text was cut.
const gap = "…"

// wasCut reports whether a reader, or the engine, has dropped the middle of the text.
func wasCut(s string) bool {
	const long = 16_000 // The engine cuts only a message of 16 KiB, and does so within a line.
	return strings.Contains(s, "\n"+gap+"\n") || len(s) > long && strings.Contains(s, gap)
}

// WithoutLogs returns a failure's message without the logs that a Go test printed around its errors.
func WithoutLogs(r evidence.Result) string {
	message := cmp.Or(r.Message, r.Stack)
	if wasCut(message) && !wasCut(r.Stack) && goEntries(r.Stack, nil) != nil {
		message = r.Stack
	}
	entries := goEntries(message, r.Source)
	if entries == nil {
		return message
	}
	return strings.TrimSpace(joinEntries(withoutLogs(entries)))
}

func joinEntries(entries []goEntry) string {
	var joined strings.Builder
	for _, e := range entries {
		joined.WriteString(e.text)
	}
	return joined.String()
}
