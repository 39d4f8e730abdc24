package parse

import (
	"io"
	"regexp"
	"strings"
	"time"
)

// Source is a report's bytes, with room for what its reader learns about it that
// a run has no place for. Whoever wants to know hands the reader a Source.
type Source struct {
	io.Reader
	// Dated says that the report states when its tests ran.
	Dated bool
	// LikeGradles says that a suite in it has the marks that Gradle gives every one.
	LikeGradles bool
	// Frameworks are the target frameworks of .NET that it gives its attempts.
	Frameworks Frameworks
}

// SourceOf returns r if it is a Source, and otherwise one that nobody reads.
func SourceOf(r io.Reader) *Source {
	if s, ok := r.(*Source); ok {
		return s
	}
	return &Source{Reader: r}
}

// instant is a year of this century, and a clock after it. The epochs of Unix, zip and .NET are all earlier.
var instant = regexp.MustCompile(`\b20\d\d\b.*?(\d\d:\d\d:\d\d(?:[.,]\d+)?)`)

// NoteTime takes a time that the report gives its tests, as text or as JSON's milliseconds since the epoch.
// A placeholder does not date the report, since two executions could then write it alike.
func (s *Source) NoteTime(value any) {
	if s.Dated {
		return
	}
	stamp, _ := value.(string)
	if millis, ok := value.(float64); ok {
		stamp = time.UnixMilli(int64(millis)).UTC().Format(time.RFC3339Nano)
	}
	m := instant.FindStringSubmatch(stamp)
	s.Dated = m != nil && strings.ContainsAny(m[1], "123456789") // Midnight is a bare date, padded.
}
