package symptom

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// The lines of which deep traces consist are cut apart by hand. An outage brings tens of
// thousands of them, each is read a dozen times, and a pattern takes twenty times as long.

var (
	ginkgoFrame = regexp.MustCompile(`^In \[[^\]]+\] at: (\S+\.go):(\d+)`)
	// placeLine names a place and no more. Rust, C++, PHP, Swift and Elixir print such lines.
	placeLine = regexp.MustCompile(`^(?:thread '.*'(?: \(\d+\))? panicked at |at )?` +
		`((?:[A-Za-z]:)?[^\s:]+\.(?:` + sourceExtensions + `)):(\d+)(?::\d+)?:?(?: Failure| \(test\))?$`)
)

const sourceExtensions = `go|java|kt|scala|groovy|py|[cm]?[jt]sx?|vue|svelte|cs|fs|vb|rb|rs|` +
	`c|cc|cpp|cxx|h|hpp|mm?|swift|php|exs?|erl|dart|lua|feature|bats|sh`

func newFrame(function, file, number string) (Frame, bool) {
	n, _ := strconv.Atoi(cmp.Or(number, "0"))
	return Frame{function, strings.ReplaceAll(file, `\`, "/"), n}, true
}

// parseFrame reads one trimmed line. A Go trace names the function on the line before.
func parseFrame(line, before string) (f Frame, ok bool) {
	switch {
	case strings.HasPrefix(line, "at "):
		f, ok = atFrame(line[len("at "):])
	case strings.HasPrefix(line, "❯ "):
		f, ok = nodeFrame(line[len("❯ "):])
	case strings.HasPrefix(line, `File "`):
		file, rest, found := strings.Cut(line[len(`File "`):], `", line `)
		if number, function, _ := strings.Cut(rest, ", in "); found {
			return newFrame(function, file, number)
		}
	case !hasLineNumber(line):
		return Frame{}, false
	case strings.Contains(line, ".py:"):
		f, ok = pytestFrame(line)
	case strings.Contains(line, ".rb:"):
		f, ok = rubyFrame(line)
	case strings.Contains(line, ".go:"), strings.Contains(line, ".s:"):
		f, ok = goFrame(line, before)
	}
	if !ok && hasLineNumber(line) {
		if m := placeLine.FindStringSubmatch(line); m != nil {
			return newFrame("", m[1], m[2])
		}
	}
	return f, ok
}

// hasLineNumber reports whether a colon is followed by a digit. It spares most lines a pattern.
func hasLineNumber(line string) bool {
	for found := true; found; {
		if _, line, found = strings.Cut(line, ":"); line != "" && isDigit(line[0]) {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// cutNumber cuts the digits off the start of s.
func cutNumber(s string) (number, rest string) {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return s[:n], s[n:]
}

func isNumber(s string) bool {
	number, rest := cutNumber(s)
	return number != "" && rest == ""
}

// isToken reports whether s is some text with no space in it.
func isToken(s string) bool {
	return s != "" && strings.IndexByte(s, ' ') < 0 && strings.IndexByte(s, '\t') < 0
}

// atFrame reads what follows "at " in a trace of the JVM, .NET or Node.
func atFrame(call string) (Frame, bool) {
	if strings.Contains(call, "$$Lambda") { // The JVM names it anew each time.
		return Frame{}, true
	} else if f, ok := dotnetFrame(call); ok {
		return f, true
	} else if f, ok := jvmFrame(call); ok {
		return f, true
	}
	return nodeFrame(call)
}

// dotnetFrame reads "Function(parameters) in file:line 7".
func dotnetFrame(call string) (Frame, bool) {
	colon := strings.LastIndexByte(call, ':')
	number, placed := strings.CutPrefix(call[colon+1:], "line ")
	if colon < 0 || !placed || !isNumber(number) {
		return Frame{}, false
	}
	called, file, _ := strings.Cut(call[:colon], ") in ")
	first, _, _ := strings.Cut(called, " ")
	open := strings.LastIndexByte(first, '(')
	if open <= 0 || file == "" {
		return Frame{}, false
	}
	return newFrame(first[:open], file, number)
}

// jvmFrame reads "module/package.Class.method(File.java:7)", in which the module and the line may be missing.
func jvmFrame(call string) (Frame, bool) {
	function, rest, _ := strings.Cut(call, "(")
	place, _, closed := strings.Cut(rest, ")")
	if !closed || strings.HasSuffix(function, " ") || strings.Contains(place, "(") {
		return Frame{}, false
	}
	if strings.Contains(function, "/") {
		slash := strings.LastIndexByte(function, '/')
		if strings.Contains(function[:slash], " ") {
			return Frame{}, false
		}
		function = function[slash+1:]
	}
	first, others, _ := strings.Cut(function, ".")
	file, number, numbered := strings.Cut(place, ":")
	if !isToken(first) || others == "" || numbered && !isNumber(number) {
		return Frame{}, false
	}
	if isForeignFunction(function) { // Nobody asks for its file.
		return Frame{Function: function}, true
	}
	return newFrame(function, jvmFile(function, file), number)
}

// jvmFile puts the package's folders before a JVM frame's bare file name.
func jvmFile(function, file string) string {
	if !strings.Contains(file, ".") || strings.Contains(file, " ") {
		return "" // "Native Method", or the parameters of a .NET frame.
	}
	class := function[:strings.LastIndexByte(function, '.')]
	folders := []byte(class[:strings.LastIndexByte(class, '.')+1])
	for i, c := range folders {
		if c == '.' {
			folders[i] = '/'
		}
	}
	return string(folders) + file
}

// nodeFrame reads "function (file:7:1)", in which the function, the brackets and the column may be missing.
// A call that has no place is a frame too, though an empty one.
func nodeFrame(call string) (Frame, bool) {
	space := strings.LastIndexByte(call, ' ')
	function, place := call[:max(space, 0)], strings.TrimSuffix(call[space+1:], ")")
	if space > 0 {
		place = strings.TrimPrefix(place, "(")
	}
	file, number := strings.TrimPrefix(place, "file://"), ""
	for range 2 {
		if colon := strings.LastIndexByte(file, ':'); colon > 0 && isNumber(file[colon+1:]) {
			file, number = file[:colon], file[colon+1:]
		}
	}
	if number == "" || strings.Contains(file, "(") || strings.Contains(file, ")") {
		return Frame{}, strings.Contains(call, "<anonymous>") || strings.HasSuffix(call, ")")
	}
	if function == "async" || strings.Contains(function, "<anonymous>") {
		function = ""
	}
	return newFrame(strings.TrimPrefix(function, "async "), file, number)
}

// cutPlace cuts "file:7" off the start of a line, for a file with that ending.
func cutPlace(line, ending string) (file, number, rest string, ok bool) {
	end := strings.Index(line, ending+":")
	if end <= 0 {
		return "", "", "", false
	}
	file = line[:end+len(ending)]
	number, rest = cutNumber(line[len(file)+1:])
	return file, number, rest, number != "" && isToken(file)
}

// pytestFrame reads "file.py:7: in function", which may end in an error's type instead, or in nothing.
func pytestFrame(line string) (Frame, bool) {
	file, number, rest, ok := cutPlace(line, ".py")
	if function, named := strings.CutPrefix(rest, ": in "); ok && named && isToken(function) {
		return newFrame(function, file, number)
	} else if ok && pytestEnding.MatchString(rest) {
		return newFrame("", file, number)
	}
	return Frame{}, false
}

var pytestEnding = regexp.MustCompile(`^:(?: \w+)?$`)

// rubyFrame reads "file.rb:7:in 'method'".
func rubyFrame(line string) (Frame, bool) {
	file, number, rest, ok := cutPlace(strings.TrimPrefix(strings.TrimPrefix(line, "# "), "from "), ".rb")
	quoted := strings.HasPrefix(rest, ":in `") || strings.HasPrefix(rest, ":in '")
	if !ok || !quoted || !strings.HasSuffix(rest[len(":in '"):], "'") {
		return Frame{}, false
	}
	method := rest[len(":in '") : len(rest)-1]
	if strings.Contains(method, "<") {
		method = "" // A block, as in "block (2 levels) in <top (required)>".
	}
	return newFrame(method, file, number)
}

// goPlace reads the place at the start of a line of a Go trace, or of what t.Error printed, and returns the rest.
func goPlace(line string) (file, number, rest string, ok bool) {
	line = strings.TrimLeft(strings.TrimPrefix(line, "Error Trace:"), " \t")
	if file, number, rest, ok = cutPlace(line, ".go"); !ok {
		file, number, rest, ok = cutPlace(line, ".s")
	}
	ends := rest == "" || rest == ":" || strings.HasPrefix(rest, ": ") || strings.HasPrefix(rest, " +0x")
	const afterDrive = len("C:")
	return file, number, rest, ok && ends && !strings.Contains(file[afterDrive:], ":")
}

func goFrame(line, before string) (Frame, bool) {
	if strings.HasPrefix(line, "In [") {
		if m := ginkgoFrame.FindStringSubmatch(line); m != nil {
			return newFrame("", m[1], m[2])
		}
	}
	file, number, rest, ok := goPlace(line)
	if !ok {
		return Frame{}, false
	} else if strings.HasPrefix(rest, ":") {
		return newFrame("", file, number)
	}
	return newFrame(goFunction(before), file, number)
}

// goFunction returns the function that a line of a Go trace names, or nothing.
func goFunction(line string) string {
	if rest, created := strings.CutPrefix(line, "created by "); created {
		function, _, _ := strings.Cut(rest, " ")
		return function
	}
	open := strings.LastIndexByte(line, '(')
	if open <= 0 || strings.IndexByte(line[open:], ')') != len(line)-open-1 || !isToken(line[:open]) {
		return ""
	}
	first := rune(line[0])
	if !unicode.In(first, unicode.Letter, unicode.Digit) && !strings.ContainsRune("_./-", first) {
		return ""
	}
	return line[:open]
}
