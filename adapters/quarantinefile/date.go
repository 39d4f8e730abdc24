package quarantinefile

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/flakewarden/flakewarden/internal/text"
)

// date is a time as a person types it. One that cannot be read costs only its own entry.
type date struct {
	at  time.Time
	err error
}

func (d date) IsZero() bool { return d.at.IsZero() }

func (d date) MarshalYAML() (any, error) { return d.at, nil }

func (d *date) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode && strings.TrimSpace(node.Value) == "" {
		return nil
	}
	var err error
	if d.at, err = parseDate(node.Value); err != nil {
		d.err = fmt.Errorf("line %d: %q %w", node.Line, text.Line(node.Value, 60), err)
	}
	return nil
}

var (
	errNoDate    = errors.New("is not a date; write it like 2026-03-01 or 2026-03-01 09:00")
	errShortYear = errors.New("has no year of four digits; write it like 2026-03-01")

	clockPattern = regexp.MustCompile(`(?:t|\bat |\b)(\d{1,2}:\d{1,2}(?::\d{1,2}(?:[.,]\d+)?)?(?: ?[ap]\.?m\b\.?)?|` +
		`\d{1,2} ?[ap]\.?m\b\.?)(?: ?(?:utc|gmt)?([+-]\d{1,2}(?::?\d\d)?)\b(?: [a-z]{3,4}$)?| ?([a-z]{1,5})\b)?`)
	weekday = regexp.MustCompile(`^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*`)
	ordinal = regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b(?: of)?`)
	// yearBeforeZone is how git log ends a date.
	yearBeforeZone = regexp.MustCompile(`(:\d\d) (\d{4}) ([+-]\d{4})$`)
	compactDate    = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)\b`)
	dateField      = regexp.MustCompile(`[^-/., ]+`)
)

// parseDate reads a day, and perhaps a time and a zone. What is left out is the
// start of the day, and UTC, so that the file means the same on every machine.
func parseDate(typed string) (time.Time, error) {
	typed = strings.ToLower(strings.Join(strings.Fields(typed), " "))
	typed = weekday.ReplaceAllString(typed, "")
	typed = yearBeforeZone.ReplaceAllString(typed, "$1 $3 $2")
	var sinceMidnight time.Duration
	if m := clockPattern.FindStringSubmatch(typed); m != nil {
		var err error
		if sinceMidnight, err = parseClock(m[1], m[2], m[3]); err != nil {
			return time.Time{}, err
		}
		typed = strings.Replace(typed, m[0], " ", 1)
	}
	day, err := parseDay(strings.TrimSuffix(typed, " utc"))
	if err != nil {
		return time.Time{}, err
	}
	return day.Add(sinceMidnight), nil
}

func parseDay(typed string) (time.Time, error) {
	typed = ordinal.ReplaceAllString(typed, "$1")
	typed = compactDate.ReplaceAllString(typed, "$1-$2-$3")
	fields := dateField.FindAllString(strings.Replace(typed, "sept ", "sep ", 1), -1)
	if len(fields) != 3 {
		return time.Time{}, errNoDate
	}
	var day time.Time
	for _, layout := range []string{
		"2006 1 2", "2006 Jan 2", "2006 January 2", "2 1 2006", "1 2 2006",
		"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006",
	} {
		reading, err := time.Parse(layout, strings.Join(fields, " "))
		switch {
		case err != nil:
		case day.IsZero(), reading.Equal(day):
			day = reading
		default:
			return time.Time{}, fmt.Errorf("is ambiguous, as the day or the month may come first; write %s or %s",
				day.Format(time.DateOnly), reading.Format(time.DateOnly))
		}
	}
	switch {
	case !day.IsZero():
		return day, nil
	case len(fields[0]) != 4 && len(fields[2]) == 2:
		return time.Time{}, errShortYear
	}
	return time.Time{}, errNoDate
}

// parseClock returns how long after its day's midnight in UTC a time is.
func parseClock(clock, offset, zone string) (time.Duration, error) {
	ahead, err := parseZone(offset, zone)
	if err != nil {
		return 0, err
	}
	clock = strings.NewReplacer(" ", "", ".m.", "m", ".m", "m", "m.", "m").Replace(clock)
	for _, layout := range []string{"15:4:5", "15:4", "3:4:5pm", "3:4pm", "3pm"} {
		if at, err := time.Parse(layout, clock); err == nil {
			return at.Sub(at.Truncate(24*time.Hour)) - ahead, nil
		}
	}
	return 0, errNoDate
}

// parseZone returns how far a zone is ahead of UTC. Other names than UTC's can mean several zones.
func parseZone(offset, name string) (time.Duration, error) {
	if offset == "" {
		if name == "" || name == "z" || name == "utc" || name == "gmt" {
			return 0, nil
		}
		return 0, fmt.Errorf("has the time zone %s; write UTC, or an offset such as +01:00", strings.ToUpper(name))
	}
	digits := strings.ReplaceAll(offset[1:], ":", "")
	if len(digits) <= 2 {
		digits += "00"
	}
	n, _ := strconv.Atoi(digits) // The pattern lets only digits through.
	if n/100 > 23 || n%100 > 59 {
		return 0, errNoDate
	}
	ahead := time.Duration(n/100)*time.Hour + time.Duration(n%100)*time.Minute
	if offset[0] == '-' {
		ahead = -ahead
	}
	return ahead, nil
}
