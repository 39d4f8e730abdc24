package symptom

import (
	"iter"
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

// foreign reports whether the frame is of a language's library, a test framework or an installed package.
func (f Frame) foreign() bool {
	return f == Frame{} || isForeignFunction(f.Function) || isForeignFile(f.File)
}

func isForeignFunction(name string) bool {
	first, rest, dotted := strings.Cut(name, ".")
	switch first {
	case "java", "javax", "jdk", "sun", "kotlin", "kotlinx", "scala", "groovy", "junit", "reactor",
		"System", "Microsoft", "NUnit", "Xunit", "FluentAssertions", "Moq", "runtime", "testing", "reflect", "sync":
		if dotted {
			return true
		}
	case "com", "io", "org":
		if startsWithAny(rest, foreignPackages[first]) {
			return true
		}
	}
	return name == "panic" || strings.Contains(name, "$Proxy")
}

var foreignPackages = map[string][]string{
	"com": {"sun.", "google.common.", "google.protobuf."},
	"io":  {"netty.", "grpc."},
	"org": {
		"springframework.", "junit.", "testng.", "opentest4j.", "hamcrest.", "assertj.", "mockito.", "spockframework.",
		"scalatest.", "awaitility.", "gradle.", "codehaus.groovy.", "openqa.", "apache.maven.surefire.",
	},
}

func startsWithAny(s string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

var (
	nodeLibrary = regexp.MustCompile(`^internal/(?:process|modules|timers)\b.*\.js`)
	goLibrary   = regexp.MustCompile(`/src/(?:runtime|testing|reflect|sync|syscall|time|context|net|os|io|` +
		`internal/poll|database/sql|encoding)/(?:\w+/)?\w+\.(?:go|s)$`)
)

func isForeignFile(file string) bool {
	for outer, rest := "", file; ; {
		folder, inner, isFolder := strings.Cut(rest, "/")
		if !isFolder {
			break
		} else if isForeignFolder(outer, folder, inner) {
			return true
		}
		outer, rest = folder, inner
	}
	switch {
	case strings.HasPrefix(file, "node:"), strings.HasPrefix(file, "<"), file == "_testmain.go", file == "testing.go":
		return true
	case strings.HasSuffix(file, ".go"), strings.HasSuffix(file, ".s"):
		return strings.Contains(file, "/src/") && goLibrary.MatchString(file)
	}
	return strings.HasPrefix(file, "internal/") && nodeLibrary.MatchString(file)
}

// isForeignFolder is true of those that hold installed packages and the languages' own libraries.
func isForeignFolder(outer, folder, inner string) bool {
	switch folder {
	case "node_modules", "site-packages", "dist-packages", "vendor", "Lib", "_pytest", "gems", "rustc", ".cargo":
		return true
	case "lib":
		return strings.HasPrefix(inner, "python2") || strings.HasPrefix(inner, "python3") || strings.HasPrefix(inner, "ruby/")
	}
	return outer == "pkg" && folder == "mod"
}
