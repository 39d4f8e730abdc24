package symptom

import (
	"iter"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Frame is one call in a stack trace. A field that the trace lacks is zero.
type Frame struct {
	Function string
	File     string
	Line     int
}

// Place returns "file:line", which is the frame's key in [evidence.Result.Source].
func (f Frame) Place() string { return f.File + ":" + strconv.Itoa(f.Line) }

// Frames returns the frames of the project's own code in a trace, innermost first.
// Those of the language's library, of test frameworks and of installed packages are left out.
func Frames(trace string) []Frame { return slices.Collect(ownFrames(trace)) }

var (
	jvmFrame    = regexp.MustCompile(`^at (?:\S*/)?([^\s(/]+\.[^(/]+)\(([^:()]*)(?::(\d+))?\)`)
	dotnetFrame = regexp.MustCompile(`^at (\S+)\(.*\)(?: in (.+):line (\d+))?$`)
	nodeFrame   = regexp.MustCompile(`^(?:at|❯) (?:async )?(?:(.+?) \(?)?(?:file://)?([^\s()]+?):(\d+)(?::\d+)?\)?$`)
	pytestFrame = regexp.MustCompile(`^(\S+\.py):(\d+):(?: in (\S+)| \w+)?$`)
	goLocation  = regexp.MustCompile(`^(?:Error Trace:\s*)?((?:[A-Za-z]:)?[^\s:]+\.(?:go|s)):(\d+)(: |:$| \+0x|$)`)
	goCall      = regexp.MustCompile(`^(?:created by (\S+)|([\w./-]\S*)\([^()]*\)$)`)
	ginkgoFrame = regexp.MustCompile(`^In \[[^\]]+\] at: (\S+\.go):(\d+)`)
	rubyFrame   = regexp.MustCompile("^(?:# |from )?(\\S+\\.rb):(\\d+):in [`'](.*)'$")
	// placeLine names a place and no more. Rust, C++, PHP, Swift and Elixir print such lines.
	placeLine = regexp.MustCompile(`^(?:thread '.*'(?: \(\d+\))? panicked at |at )?` +
		`((?:[A-Za-z]:)?[^\s:]+\.(?:` + sourceExtensions + `)):(\d+)(?::\d+)?:?(?: Failure| \(test\))?$`)
)

const sourceExtensions = `go|java|kt|scala|groovy|py|[cm]?[jt]sx?|vue|svelte|cs|fs|vb|rb|rs|` +
	`c|cc|cpp|cxx|h|hpp|mm?|swift|php|exs?|erl|dart|lua|feature|bats|sh`

// parseFrame reads one trimmed line. A Go trace names the function on the line before.
func parseFrame(line, before string) (Frame, bool) {
	frame := func(function, file, number string) (Frame, bool) {
		n, _ := strconv.Atoi(number)
		return Frame{function, strings.ReplaceAll(file, `\`, "/"), n}, true
	}
	switch {
	case strings.HasPrefix(line, "at ") && strings.Contains(line, "$$Lambda"): // The JVM names it anew each time.
		return Frame{}, true
	case strings.HasPrefix(line, "at "), strings.HasPrefix(line, "❯ "):
		if strings.Contains(line, ":line ") {
			if m := dotnetFrame.FindStringSubmatch(line); m != nil && m[2] != "" {
				return frame(m[1], m[2], m[3])
			}
		}
		if m := jvmFrame.FindStringSubmatch(line); m != nil && !strings.HasSuffix(m[1], " ") {
			return frame(m[1], jvmFile(m[1], m[2]), m[3])
		} else if m := nodeFrame.FindStringSubmatch(line); m != nil {
			if strings.Contains(m[1], "<anonymous>") {
				m[1] = ""
			}
			return frame(m[1], m[2], m[3])
		} else if strings.Contains(line, "<anonymous>") || strings.HasSuffix(line, ")") {
			return Frame{}, true
		}
	case strings.HasPrefix(line, `File "`):
		file, rest, found := strings.Cut(line[len(`File "`):], `", line `)
		number, function, _ := strings.Cut(rest, ", in ")
		if found {
			return frame(function, file, number)
		}
	case strings.Contains(line, ".py:"):
		if m := pytestFrame.FindStringSubmatch(line); m != nil {
			return frame(m[3], m[1], m[2])
		}
	case strings.Contains(line, ".rb:"):
		if m := rubyFrame.FindStringSubmatch(line); m != nil {
			if strings.Contains(m[3], "<") {
				m[3] = "" // A block, as in "block (2 levels) in <top (required)>".
			}
			return frame(m[3], m[1], m[2])
		}
	case strings.Contains(line, ".go:"), strings.Contains(line, ".s:"):
		if m := ginkgoFrame.FindStringSubmatch(line); m != nil {
			return frame("", m[1], m[2])
		}
		if m := goLocation.FindStringSubmatch(line); m != nil {
			if call := goCall.FindStringSubmatch(before); call != nil && !strings.HasPrefix(m[3], ":") {
				return frame(call[1]+call[2], m[1], m[2])
			}
			return frame("", m[1], m[2])
		}
	}
	if hasLineNumber(line) {
		if m := placeLine.FindStringSubmatch(line); m != nil {
			return frame("", m[1], m[2])
		}
	}
	return Frame{}, false
}

// hasLineNumber reports whether a colon is followed by a digit. It spares most lines a pattern.
func hasLineNumber(line string) bool {
	for i := 1; i < len(line); i++ {
		if line[i-1] == ':' && line[i] >= '0' && line[i] <= '9' {
			return true
		}
	}
	return false
}

// jvmFile puts the package's folders before a JVM frame's bare file name.
func jvmFile(function, file string) string {
	if path.Ext(file) == "" || strings.Contains(file, " ") {
		return "" // "Native Method", or the parameters of a .NET frame.
	}
	parts := strings.Split(function, ".")
	return path.Join(append(parts[:max(len(parts)-2, 0)], file)...)
}

// maxFrameLine is longer than any real frame, and spares the patterns a line of data.
const maxFrameLine = 1000

func ownFrames(trace string) iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		var python []Frame // Python prints the innermost frame last.
		before := ""
		for line := range strings.Lines(trace) {
			if line = strings.TrimSpace(line); len(line) > maxFrameLine {
				continue
			}
			f, ok := parseFrame(line, before)
			before = line
			switch {
			case !ok || f.foreign():
			case strings.HasSuffix(f.File, ".py"):
				python = append(python, f)
			case !yield(f):
				return
			}
		}
		for _, f := range slices.Backward(python) {
			if !yield(f) {
				return
			}
		}
	}
}

var (
	foreignFunction = regexp.MustCompile(`^(?:(?:java|javax|jdk|sun|com\.sun|kotlin|kotlinx|scala|groovy|junit|` +
		`reactor|io\.netty|io\.grpc|com\.google\.(?:common|protobuf)|` +
		`org\.(?:junit|testng|opentest4j|hamcrest|assertj|mockito|spockframework|scalatest|awaitility|` +
		`gradle|codehaus\.groovy|springframework|openqa|apache\.maven\.surefire)|` +
		`System|Microsoft|NUnit|Xunit|FluentAssertions|Moq|runtime|testing|reflect|sync)\.|panic$)`)
	foreignFile = regexp.MustCompile(`^(?:node:|internal/(?:process|modules|timers)\b.*\.js|<|(?:_testmain|testing)\.go$)`)
	goLibrary   = regexp.MustCompile(`/src/(?:runtime|testing|reflect|sync|syscall|time|context|net|os|io|` +
		`internal/poll|database/sql|encoding)/(?:\w+/)?\w+\.(?:go|s)$`)
)

// foreignFolders hold installed packages and the languages' own libraries.
const foreignFolders = "/node_modules/|/site-packages/|/dist-packages/|/vendor/|/pkg/mod/|/lib/python2|/lib/python3|" +
	"/Lib/|/_pytest/|/gems/|/lib/ruby/|/rustc/|/.cargo/"

func (f Frame) foreign() bool {
	isGo := strings.HasSuffix(f.File, ".go") || strings.HasSuffix(f.File, ".s")
	return f == Frame{} || hasAny("/"+f.File, foreignFolders) || strings.Contains(f.Function, "$Proxy") ||
		foreignFunction.MatchString(f.Function) || foreignFile.MatchString(f.File) || isGo && goLibrary.MatchString(f.File)
}
