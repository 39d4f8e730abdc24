package parse

import (
	"regexp"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

var (
	// moniker is a target framework as MSBuild names folders, and most loggers their files.
	moniker = regexp.MustCompile(`^.*(?:^|[/\\_. (-])(net(?:(?:coreapp)?\d{1,2}\.\d|20|35|4[05-8]\d?)` +
		`(?:-(?:windows|android|ios|macos|maccatalyst|tvos|browser)(?:\d+(?:\.\d+)*)?)?)(?:$|[/\\_. )-])`)
	// longMoniker is what {framework} stands for in the file names of JunitXml.TestLogger and its kin.
	longMoniker = regexp.MustCompile(`net(?:framework(\d{2,3})|coreapp(\d{1,2})(\d))`)
)

// Framework returns the last target framework of .NET that a path names, such as net8.0, or "".
func Framework(path string) string {
	path = strings.ToLower(path)
	if !strings.Contains(path, "net") {
		return ""
	}
	path = longMoniker.ReplaceAllStringFunc(path, shortMoniker)
	if m := moniker.FindStringSubmatch(path); m != nil {
		return m[1]
	}
	return ""
}

func shortMoniker(long string) string {
	m := longMoniker.FindStringSubmatch(long)
	switch major, minor := m[2], m[3]; major {
	case "":
		return "net" + m[1]
	case "1", "2", "3":
		return "netcoreapp" + major + "." + minor
	default:
		return "net" + major + "." + minor
	}
}

// AssemblyFramework is [Framework] for the folder of an assembly, whose own name says nothing.
func AssemblyFramework(file string) string {
	return Framework(file[:max(strings.LastIndexAny(file, `/\`), 0)])
}

// Frameworks holds the target frameworks that are known, by the index of the attempt.
type Frameworks map[int]string

// Apply makes the framework the variant in each suite that ran under several. A project with
// one has no variant, and so keeps its history when it moves on to the next.
func (f Frameworks) Apply(results []evidence.Result) {
	first, several := map[string]string{}, map[string]bool{}
	for i, framework := range f {
		if i >= len(results) { // The report was too large to keep.
			return
		}
		suite := results[i].Suite
		if first[suite] == "" {
			first[suite] = framework
		}
		several[suite] = several[suite] || first[suite] != framework
	}
	for i, framework := range f {
		if several[results[i].Suite] {
			results[i].Variant = framework
		}
	}
}

// NoteFramework takes the target framework of an attempt, if it is known.
func (s *Source) NoteFramework(attempt int, framework string) {
	if framework == "" {
		return
	}
	if s.Frameworks == nil {
		s.Frameworks = Frameworks{}
	}
	s.Frameworks[attempt] = framework
}
