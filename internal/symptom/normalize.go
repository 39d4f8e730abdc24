package symptom

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/flakewarden/flakewarden/internal/text"
)

// A long message is signed by its first and last lines: a Go test's log comes
// before its error, and a diff after it.
const (
	maxStatementLines = 24
	maxStatementLine  = 400
)

var (
	goroutineHeader = regexp.MustCompile(`^goroutine \d+ .*\[.*\]:$`)
	// scenery is what frameworks print around an error: rules, carets, source excerpts and counts of omitted frames.
	scenery = regexp.MustCompile(`^(?:[-=_~^*\s]*|>?\s*\d*\s*\|.*|\.\.\. \d+ (?:more|common frames omitted)|` +
		`Traceback \(most recent call last\):|(?:=== (?:RUN|PAUSE|CONT|NAME)|--- FAIL:) .*|Test:\s.*)$`)
)

// statement returns the masked lines in which a failure says what went wrong, without its trace.
func statement(s string) []string {
	var lines, pytest []string
	afterPythonFrame := false
	for line := range strings.Lines(s) {
		indented := strings.HasPrefix(line, " ")
		line = text.Head(strings.TrimSpace(line), maxFrameLine)
		if goroutineHeader.MatchString(line) || line == "Call log:" {
			break // Goroutine dumps, and Playwright's polling, differ each time.
		}
		if rest, ok := strings.CutPrefix(line, "E   "); ok {
			pytest = append(pytest, rest)
		}
		isSource := afterPythonFrame && indented
		afterPythonFrame = strings.HasPrefix(line, `File "`)
		if !isSource && !isTraceLine(line) && !scenery.MatchString(line) {
			lines = append(lines, line)
		}
	}
	if len(pytest) > 0 {
		lines = pytest
	}
	if len(lines) > maxStatementLines {
		lines = slices.Delete(lines, maxStatementLines/2, len(lines)-maxStatementLines/2)
	}
	for i, line := range lines {
		lines[i] = mask(line)
	}
	return slices.Compact(lines)
}

func isTraceLine(line string) bool {
	if m := goLocation.FindStringSubmatch(line); m != nil {
		return m[3] != ": " // With text after it, it is the message of t.Error.
	}
	_, ok := parseFrame(line, "")
	return ok
}

// masks replace, in this order, what differs between occurrences of one failure.
// Plain numbers stay, because status 500 is not status 404.
var masks = []struct {
	pattern     *regexp.Regexp
	replacement string
	// needs holds, in the form of [outline], parts of which every match has one.
	// Looking for them is far quicker than trying the pattern.
	needs string
}{
	{regexp.MustCompile(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`), "<id>", "-"},
	{
		regexp.MustCompile(`\d{4}[-/]\d\d[-/]\d\d` +
			`(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z| ?[+-]\d\d:?\d\d(?: [A-Z]{3,4})?)?(?: m=\+[\d.]+)?)?|` +
			`(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (?:[A-Z][a-z]{2} +\d+|\d+ [A-Z][a-z]{2})(?: \d{4})? )?` +
			`\b\d\d?:\d\d:\d\d(?:[.,]\d+)?\b`),
		"<time>", "0000-00|0000/00|0:00:00",
	},
	{
		regexp.MustCompile(`\b\d{1,3}(?:\.\d{1,3}){3}\b(?::\d+)?|\[[0-9a-fA-F]*:[0-9a-fA-F:]+\](?::\d+)?`),
		"<address>", "0.0|[",
	},
	{
		regexp.MustCompile(`(\.(?:go|java|kt|scala|groovy|py|[cm]?[jt]sx?|cs|rb|rs))(?::\d+)+|` +
			`(?i)\b(line|goroutine|pid|process|port|thread)([ =:#-]+)\d+`),
		"$1$2$3", ":0|line|pid|process|port|thread|goroutine",
	},
	{
		regexp.MustCompile(`(localhost|//[\w.-]+|[a-zA-Z]\.[a-z]{2,}|tcp[46]? |::|[ "']):\d{2,5}\b|` +
			`([a-zA-Z]):\d{4,5}\b`),
		"$1$2:<port>", ":00",
	},
	{regexp.MustCompile(`(?i)(?:0x|@)[0-9a-f]{5,}\b`), "<pointer>", "0x|@"},
	{
		regexp.MustCompile(`\b(?:\d+h)?(?:\d+m)?\d+(?:[.,]\d+)? ?` +
			`(?:[nuµm]?s|millis(?:econds)?|sec(?:ond)?s?|min(?:ute)?s?)\b`),
		"<duration>", "0n|0u|0µ|0m|0s|0 n|0 u|0 µ|0 m|0 s",
	},
	{regexp.MustCompile(`(?i)\b((?:\w+[_-])?id|\w+-\w*[a-z])([=:#-] ?)\d+\b`), "$1$2<id>", "id|-"},
}

var (
	// tempPath keeps the file's name, if there is one below the temporary folder.
	tempPath = regexp.MustCompile(`(?:(?:/private)?/var/folders|/tmp|/var/tmp|/\S*?/_temp|\b[A-Za-z]:\\\S*?\\Te?mp)` +
		`[/\\](?:[^\s"':,)]*[/\\]([a-zA-Z_.-]+\.[a-z]+\b)|[^\s"':,)]*)`)
	longWord = regexp.MustCompile(`[0-9A-Za-z]{7,}`)
	shortID  = regexp.MustCompile(`\b(?i:id|uid|pid)[ =:#]+\w*\d\w*`)
)

func mask(line string) string {
	line = tempPath.ReplaceAllString(strings.Join(strings.Fields(line), " "), "<temp>$1")
	if strings.ContainsAny(line, "0123456789") {
		shape := outline(line)
		for _, m := range masks {
			if hasAny(shape, m.needs) {
				line = m.pattern.ReplaceAllString(line, m.replacement)
				shape = outline(line)
			}
		}
		line = shortID.ReplaceAllString(line, "id <id>")
		line = longWord.ReplaceAllStringFunc(line, maskID)
	}
	return text.Head(line, maxStatementLine)
}

// outline returns the line in lower case, with every digit a zero.
func outline(line string) string {
	return strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return '0'
		}
		return unicode.ToLower(r)
	}, line)
}

// hasAny reports whether s has one of the parts, which "|" separates.
func hasAny(s, parts string) bool {
	for part := range strings.SplitSeq(parts, "|") {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

// maskID masks a word that looks generated: a hash, a timestamp or a random suffix.
func maskID(word string) string {
	digits, changes := 0, 0
	wasDigit := false
	for i := range len(word) {
		isDigit := word[i] >= '0' && word[i] <= '9'
		if isDigit {
			digits++
		}
		if i > 0 && isDigit != wasDigit {
			changes++
		}
		wasDigit = isDigit
	}
	isHex := strings.Trim(word, "0123456789abcdefABCDEF") == ""
	if digits >= 8 || changes >= 3 || isHex && changes > 0 {
		return "<id>"
	}
	return word
}

var value = regexp.MustCompile(`"[^"]*"|<[^<>]*>|\[[^\[\]]*\]|\S*/\S*/\S*|-?\d+(?:[.,]\d+)?`)

// skeletonWords is how much of a message names the error; what follows is mostly data.
const skeletonWords = 12

// skeleton returns the start of a masked line, without its values.
func skeleton(line string) string {
	words := strings.Fields(value.ReplaceAllString(line, "_"))
	return strings.Join(words[:min(len(words), skeletonWords)], " ")
}

var (
	// framing is what says only that something failed, and where.
	framing = regexp.MustCompile(`(?i)[\w.]*assertion(?:failed)?(?:error|exception)|\S+\.go:|` +
		`\b(?:exit(?:ed)?(?: with)? (?:status|code)|signal) -?\d+`)
	word   = regexp.MustCompile(`[\pL\pN]+`)
	filler = regexp.MustCompile(`^(?:a|an|the|is|be|to|was|but|got|not|with|had|non|zero|` +
		`test|tests|command|process|unknown|error|errors|fail|failed|failure|` +
		`assert|assertion|expect|expected|actual|received|want|should|tobe|tobetruthy|tobefalsy|` +
		`object|equality|value|condition|true|false|truthy|falsy|null|nil|none)$`)
)

// isGeneric reports whether the lines say nothing that could tell one failure from another.
func isGeneric(lines []string) bool {
	for _, line := range lines {
		for _, w := range word.FindAllString(strings.ToLower(framing.ReplaceAllString(line, " ")), -1) {
			if !filler.MatchString(w) {
				return false
			}
		}
	}
	return true
}
