package symptom

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The wildcards of a pattern.
const (
	anyNumber   = "<n>"
	anyDuration = "<duration>"
	anyIndex    = "<i>"
	anyText     = "<text>"
	anyLines    = "<more>"
)

// wildcardsAsText keeps a message that spells a wildcard from becoming one.
var wildcardsAsText = strings.NewReplacer(
	anyNumber, "‹n›", anyDuration, "‹duration›", anyIndex, "‹i›", anyText, "‹text›", anyLines, "‹more›",
)

const (
	durationSyntax = `\b(?:(\d+)h)?(?:(\d+)m)?(\d+(?:[.,]\d+)?) ?` +
		`([nuµm]?s|millis(?:econds)?|sec(?:ond)?s?|min(?:ute)?s?)\b`
	// A minus is a sign only where it does not join two words.
	numberSyntax = `(?:\B-)?(?:\d{1,3}(?:,\d{3})+\b|\d+)(?:\.\d+)?(?:e[-+]\d+)?`
)

var (
	duration      = regexp.MustCompile(durationSyntax)
	wholeDuration = regexp.MustCompile(`^` + durationSyntax + `$`)
	// quantityOrWildcard finds the values of a line, or of a pattern's.
	quantityOrWildcard = regexp.MustCompile(
		strings.Join([]string{anyNumber, anyDuration, anyIndex, durationSyntax, numberSyntax}, "|"))
	// beforeIndex ends the part of a name that comes before its number, as in "node-2".
	beforeIndex = regexp.MustCompile(`[a-z][-/_#]$`)
)

// limit is a whole number of seconds or minutes, or a round one of a smaller unit.
var limit = regexp.MustCompile(`^(?:(?:\d+[hm])*\d+(?:\.0)? ?(?:s|min)\w*|` +
	`(?:[125]|[1-9]0|\d*[05]0) ?(?:[nuµm]s|milli\w+))$`)

// isLimit reports whether a duration is so round that somebody set it. Any other was measured.
func isLimit(duration string) bool { return limit.MatchString(duration) }

var (
	// clockDuration is how Python and .NET print one, and isoDuration how Java does.
	clockDuration = regexp.MustCompile(`(^|[^\w:.-])(?:(\d):(\d\d)|(0)0:(00)):(\d\d(?:\.\d+)?)\b`)
	isoDuration   = regexp.MustCompile(`\bPT((?:\d+H)?(?:\d+M)?[\d.]+S)\b`)
)

// respellDurations gives durations the spelling that [duration] reads.
func respellDurations(line string) string {
	if strings.Contains(line, "PT") {
		line = isoDuration.ReplaceAllStringFunc(line, func(d string) string { return strings.ToLower(d[2:]) })
	}
	if hasLineNumber(line) && !hasDate.MatchString(line) {
		line = clockDuration.ReplaceAllString(line, "$1$2${4}h$3${5}m${6}s")
	}
	return line
}

var hasDate = regexp.MustCompile(`\d[-/]\d\d[-/]\d|[AP]M\b|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b`)

func withoutDurations(s string) string {
	if !hasAny(outline(s), "0n|0u|0µ|0m|0s|0 n|0 u|0 µ|0 m|0 s") {
		return s
	}
	return duration.ReplaceAllString(s, anyDuration)
}

// amount returns the size of a number, or of a duration in seconds, and the wildcard for its kind.
func amount(value string) (size float64, wildcard string) {
	m := wholeDuration.FindStringSubmatch(value)
	if m == nil {
		size, err := strconv.ParseFloat(strings.ReplaceAll(value, ",", ""), 64)
		if err != nil || math.IsNaN(size) || math.IsInf(size, 0) {
			return 0, ""
		}
		return size, anyNumber
	}
	number := func(s string) float64 {
		n, _ := strconv.ParseFloat(strings.Replace(s, ",", ".", 1), 64) // A part that is missing is zero.
		return n
	}
	return 3600*number(m[1]) + 60*number(m[2]) + number(m[3])*secondsIn(m[4]), anyDuration
}

func secondsIn(unit string) float64 {
	switch {
	case unit == "ns":
		return 1e-9
	case unit == "us", unit == "µs":
		return 1e-6
	case unit == "ms", strings.HasPrefix(unit, "milli"):
		return 1e-3
	case strings.HasPrefix(unit, "min"):
		return 60
	}
	return 1
}

// span is the least and the greatest value that were seen, as they were spelled.
type span struct{ low, high string }

func parseSpan(s string) span {
	low, high, found := strings.Cut(s, "..")
	if !found {
		high = low
	}
	return span{strings.TrimSpace(low), strings.TrimSpace(high)}
}

func (s span) String() string {
	if s.low == s.high {
		return s.low
	}
	return s.low + ".." + s.high
}

// wildcard returns the one for the span's kind, or "" if it is no range of numbers or of durations.
func (s span) wildcard() string {
	low, kind := amount(s.low)
	if high, other := amount(s.high); other != kind || high < low {
		return ""
	}
	return kind
}

// with returns the span that also holds the value, which is of its kind.
func (s span) with(value string) span {
	size, _ := amount(value)
	if low, _ := amount(s.low); size < low {
		s.low = value
	}
	if high, _ := amount(s.high); size > high {
		s.high = value
	}
	return s
}

// nearFactor is how many times greater or smaller than those that were seen a value may be.
const nearFactor = 3

// limits returns the least and the greatest value that are near the span. Statuses
// are no amounts, so those of one class stay in it: 404 is far from 500 to 503.
func (s span) limits() (least, greatest float64) {
	low, _ := amount(s.low)
	high, _ := amount(s.high)
	if status.MatchString(s.low) && status.MatchString(s.high) && s.low[0] == s.high[0] {
		class := math.Floor(low/100) * 100
		return class, class + 99
	}
	return min(low/nearFactor, low*nearFactor), max(high/nearFactor, high*nearFactor)
}

// status is a number that may be an HTTP error's.
var status = regexp.MustCompile(`^(?:4[0-2]|50)\d$`)

func (s span) near(value string) bool {
	size, _ := amount(value)
	least, greatest := s.limits()
	return size >= least && size <= greatest
}

// describe says which values are near the span.
func (s span) describe() string {
	spell := func(size float64) string {
		if s.wildcard() == anyDuration {
			return time.Duration(size * float64(time.Second)).Round(time.Microsecond).String()
		}
		return strconv.FormatFloat(math.Round(size*100)/100, 'f', -1, 64)
	}
	least, greatest := s.limits()
	return fmt.Sprintf("%s is from %s to %s (seen: %s)", s.wildcard(), spell(least), spell(greatest), s)
}
