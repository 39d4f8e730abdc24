package parse

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// The limits on the text that is kept. docs/reports.md states them.
const (
	MaxNameBytes    = 2 << 10
	MaxMessageBytes = 16 << 10
	MaxStackBytes   = 64 << 10
	MaxAttachments  = 100 // of one attempt, in XML
)

// NoMessage stands in where a test failed in silence, since an empty message
// means that only its subtests did.
const NoMessage = "the test failed and gave no message"

// RaceMarker heads a report of Go's race detector.
const RaceMarker = "WARNING: DATA RACE"

// Name cleans the name of a test or suite. A long one ends in a digest, so
// that cutting it makes no namesakes.
func Name(s string) string {
	s = strings.TrimSpace(text.Clean(s))
	if len(s) <= MaxNameBytes {
		return s
	}
	return text.Head(s, MaxNameBytes-16) + digest(s)
}

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:8])
}

// Clip returns at most limit bytes of s: its start, its end, and the start of
// the first race report and of the first crash, wherever they are.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	const gap = "\n…\n"
	var marks []int
	for _, marker := range []string{RaceMarker, "WARNING: ThreadSanitizer", "\npanic: ", "\nfatal error: "} {
		if i := strings.Index(s, marker); i >= 0 {
			marks = append(marks, i)
		}
	}
	slices.Sort(marks)
	size := limit/(len(marks)+2) - len(gap)
	var kept strings.Builder
	end := 0
	for _, start := range slices.Concat([]int{0}, marks, []int{len(s) - size}) {
		if start > end {
			kept.WriteString(gap)
		}
		stop := min(start+size, len(s))
		if stop > end {
			kept.WriteString(strings.ToValidUTF8(s[max(start, end):stop], ""))
			end = stop
		}
	}
	return kept.String()
}

// Output gathers text of any length in bounded space. What it drops, [Clip] would.
type Output struct{ kept []byte }

// Add appends p.
func (o *Output) Add(p []byte) {
	const step = 8 * MaxStackBytes
	for len(p) > 0 {
		n := min(len(p), step)
		o.kept, p = append(o.kept, p[:n]...), p[n:]
		if len(o.kept) > step {
			o.kept = append(o.kept[:0], Clip(string(o.kept), 2*MaxStackBytes)...)
		}
	}
}

// AddString appends s.
func (o *Output) AddString(s string) { o.Add([]byte(s)) }

// Reset empties o and keeps its space.
func (o *Output) Reset() { o.kept = o.kept[:0] }

// String returns the text, cleaned.
func (o *Output) String() string { return text.Clean(string(o.kept)) }

var firstFrame = regexp.MustCompile(`(?m)^\s+at \S`)

// Explain gives a failed attempt its message and stack, cleaned and cut. Where
// the report has only a trace, the message is the text above its frames.
func Explain(res *evidence.Result, message, stack string) {
	message, stack = strings.TrimSpace(text.Clean(message)), trimLines(text.Clean(stack))
	if message == "" {
		message, _, _ = strings.Cut(stack, evidence.NextFailure)
		if at := firstFrame.FindStringIndex(message); at != nil && at[0] > 0 {
			message = message[:at[0]]
		}
		message = strings.TrimSpace(message)
	}
	if stack == "" && len(message) > MaxMessageBytes {
		stack = message
	}
	res.Message = strings.Clone(Clip(cmp.Or(message, NoMessage), MaxMessageBytes))
	res.Stack = strings.Clone(Clip(stack, MaxStackBytes))
}

// trimLines drops blank lines at both ends, and keeps the first line's indent,
// by which a frame is known.
func trimLines(s string) string {
	s = strings.TrimRight(s, " \t\n")
	blank := len(s) - len(strings.TrimLeft(s, " \t\n"))
	return s[strings.LastIndexByte(s[:blank], '\n')+1:]
}

// Join puts the texts that are not blank on lines of their own.
func Join(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(s string) bool { return strings.TrimSpace(s) == "" }), "\n")
}

// JoinFailures returns the stack of an attempt that failed several times, from the text of each
// failure. Each gets its share of the limit, so that none is cut out whole.
func JoinFailures(failures ...string) string {
	const separator = "\n" + evidence.NextFailure + "\n"
	const least = 100
	share := max(MaxStackBytes/max(len(failures), 1)-len(separator), least)
	clipped := make([]string, len(failures))
	for i, failure := range failures {
		clipped[i] = Clip(trimLines(failure), share)
	}
	return strings.Join(clipped, separator)
}

// WithMessage returns a failure's trace, after its message if the trace does not repeat that.
func WithMessage(message, trace string) string {
	if strings.Contains(trace, message) {
		return trace
	}
	return Join(message, trace)
}

// Attach appends a file, under its own name unless it is given another.
func Attach(files []evidence.Attachment, name, file string) []evidence.Attachment {
	file = Name(file)
	if file == "" || len(files) >= MaxAttachments {
		return files
	}
	ownName := path.Base(strings.ReplaceAll(file, `\`, "/"))
	return append(files, evidence.Attachment{Name: cmp.Or(Name(name), ownName), Path: file})
}

// Total reads a count in a report's header. One that cannot be read is zero.
func Total(s string) int {
	n, _ := strconv.ParseUint(strings.TrimSpace(s), 10, 30)
	return int(n)
}

// Seconds reads a duration in any locale's spelling, or with a unit. One that
// cannot be read is zero: no result is lost over its duration.
func Seconds(s string) float64 {
	if s == "" {
		return 0
	}
	seconds, err := strconv.ParseFloat(s, 64)
	if err != nil {
		s = withDecimalPoint(s)
		if d, err := time.ParseDuration(s); err == nil {
			seconds = d.Seconds()
		} else {
			seconds, _ = strconv.ParseFloat(s, 64)
		}
	}
	if math.IsNaN(seconds) || seconds < 0 || seconds > math.MaxInt32 {
		return 0
	}
	return seconds
}

// withDecimalPoint takes the last separator for the decimal one, unless it
// repeats. So "6,435" is under seven seconds, as it is far more often than not.
func withDecimalPoint(s string) string {
	point := strings.LastIndexAny(s, ".,")
	if point >= 0 && strings.IndexByte(s, s[point]) != point {
		point = -1
	}
	var plain strings.Builder
	for i, r := range s {
		switch {
		case i == point:
			plain.WriteByte('.')
		case !strings.ContainsRune(".,' \u00a0\u202f", r):
			plain.WriteRune(r)
		}
	}
	return plain.String()
}
