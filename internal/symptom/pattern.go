package symptom

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// place returns a pattern with all but the fault's text.
func (f Fault) place() evidence.Pattern {
	p := evidence.Pattern{At: f.frames, Assertion: f.assertion, Step: f.step}
	if f.origin != "" && !slices.Contains(p.At, f.origin) {
		p.At = append([]string{f.origin}, p.At...)
	}
	return p
}

// ElsewhereOnly reports whether the pattern would cover the fault if that were at its place.
func ElsewhereOnly(p evidence.Pattern, f Fault) bool {
	there := f.place()
	there.Text, there.Seen = p.Text, p.Seen
	return !p.SamePlace(there) && Covers(there, f)
}

// Pattern returns the narrowest pattern that covers the fault. Its only wildcards are
// for measured durations, which are never the same twice.
func (f Fault) Pattern() evidence.Pattern { return f.pattern(isLimit) }

// SignedPattern returns the pattern of what the fault's signature stands for, in which no duration is fixed.
func (f Fault) SignedPattern() evidence.Pattern { return f.pattern(func(string) bool { return false }) }

func (f Fault) pattern(fixed func(duration string) bool) evidence.Pattern {
	p := f.place()
	p.Text = duration.ReplaceAllStringFunc(strings.Join(f.lines, "\n"), func(d string) string {
		if fixed(d) {
			return d
		}
		p.Seen = append(p.Seen, d)
		return anyDuration
	})
	return p
}

// Covers reports whether the fault is one that the pattern describes.
func Covers(p evidence.Pattern, f Fault) bool {
	_, fit := Widen(p, f)
	return fit == Covered
}

// Fit is how near a fault is to a pattern. A greater one is nearer.
type Fit int

// The degrees of fit.
const (
	Unlike       Fit = iota // another failure
	OtherDetails            // the same wait ran out, with another state after it
	OtherValues             // the same but for its values
	Covered
)

// Widen returns the narrowest pattern that covers both what p does and the fault, and how
// near the two were. If they are Unlike, or p has it Covered already, that is p itself.
func Widen(p evidence.Pattern, f Fault) (evidence.Pattern, Fit) {
	if f.Generic() || f.Cut || !p.SamePlace(f.place()) || CheckPattern(p) != nil {
		return p, Unlike
	}
	var lines []string
	if p.Text != "" {
		lines = strings.Split(p.Text, "\n")
	}
	said, open := f.lines, len(lines) > 0 && lines[len(lines)-1] == anyLines
	if open {
		lines = lines[:len(lines)-1]
	}
	w := widening{rest: p.Seen, fit: Covered}
	for len(w.lines) < min(len(lines), len(said)) {
		if i := len(w.lines); !w.addLine(lines[i], said[i]) {
			break
		}
	}
	n := len(w.lines)
	whole := n == len(lines) && (open || n == len(said))
	if !whole {
		if f.lumped || !isState(w.lines, slices.Concat(lines[n:], said[n:])) {
			return p, Unlike
		}
		w.fit, w.lines = OtherDetails, w.lines[:keptOfWait(w.lines)]
		w.seen = w.seen[:len(wildcardsOf(strings.Join(w.lines, "\n")))]
	}
	if w.fit == Covered {
		return p, Covered
	}
	if open || !whole {
		w.lines = append(w.lines, anyLines)
	}
	p.Text, p.Seen = strings.Join(w.lines, "\n"), w.seen
	return p, w.fit
}

// keptOfWait returns how many of its lines say which wait ran out, and why.
func keptOfWait(lines []string) int {
	kept := slices.IndexFunc(lines, waiting.MatchString) + 1
	for i, line := range lines {
		if strings.HasPrefix(line, causedBy) || comparison.MatchString(line) {
			kept = max(kept, i+1)
		}
	}
	return kept
}

// isState reports whether the rest only tells how things stood when a wait ran out.
// After any other error, and where it compares values, it is the point of the failure.
func isState(start, rest []string) bool {
	isCause := func(line string) bool { return strings.HasPrefix(line, causedBy) }
	return slices.ContainsFunc(start, waiting.MatchString) && !slices.ContainsFunc(rest, isCause) &&
		!comparison.MatchString(strings.Join(rest, "\n"))
}

// widening is a pattern in the making.
type widening struct {
	lines, seen []string
	// rest holds the old pattern's ranges that are still to come.
	rest []string
	fit  Fit
}

var (
	// quoted is a value in quotes. A longer text is a sentence, and no value.
	quoted = regexp.MustCompile(`\B"[^"\s]{0,80}(?: [^"\s]+){0,2}"\B|\B'[^'\s]{0,80}(?: [^'\s]+){0,2}'\B`)
	// selecting marks a line whose quotes say which element was wanted.
	selecting = regexp.MustCompile(`(?i)selector|locat|element|xpath`)
)

// addLine adds a line that covers the pattern's and the fault's, if they differ only in their values.
func (w *widening) addLine(pattern, said string) bool {
	before := *w
	line, ok := w.numbers(pattern, said)
	if !ok && !selecting.MatchString(pattern) {
		line, ok = w.quotes(pattern, said)
	}
	if !ok {
		*w = before
		return false
	}
	w.lines = append(w.lines, line)
	return true
}

// quotes merges two lines whose quoted values may differ in more than numbers.
func (w *widening) quotes(pattern, said string) (string, bool) {
	ours, theirs := cut(pattern, quoted), cut(said, quoted)
	if len(ours) != len(theirs) {
		return "", false
	}
	for i, piece := range ours {
		merged, ok := w.numbers(piece, theirs[i])
		if isQuote := i%2 == 1; !ok && !isQuote {
			return "", false
		} else if !ok {
			merged = piece[:1] + anyText + piece[:1]
			w.rest = w.rest[len(wildcardsOf(piece)):]
			if merged != piece {
				w.fit = OtherValues
			}
		}
		ours[i] = merged
	}
	return strings.Join(ours, ""), true
}

// numbers merges two texts that differ only in numbers and durations. If they differ in more, it changes nothing.
func (w *widening) numbers(pattern, said string) (string, bool) {
	ours, theirs := cut(pattern, quantityOrWildcard), cut(said, quantityOrWildcard)
	if len(ours) != len(theirs) {
		return "", false
	}
	next := *w
	next.seen = slices.Clip(next.seen)
	for i, piece := range ours {
		if piece == theirs[i] {
			continue
		} else if i%2 == 0 {
			return "", false
		}
		if piece == anyIndex || beforeIndex.MatchString(ours[i-1]) && isIndex(piece) { // It has no size to be far from.
			if !isIndex(theirs[i]) {
				return "", false
			}
			if ours[i] = anyIndex; piece != anyIndex {
				next.fit = OtherValues
			}
			continue
		}
		seen, open := span{piece, piece}, piece == anyNumber || piece == anyDuration
		if open {
			seen, next.rest = parseSpan(next.rest[0]), next.rest[1:]
		}
		if _, kind := amount(theirs[i]); kind == "" || kind != seen.wildcard() {
			return "", false
		}
		if !open || !seen.near(theirs[i]) {
			next.fit = OtherValues
		}
		ours[i], next.seen = seen.wildcard(), append(next.seen, seen.with(theirs[i]).String())
	}
	*w = next
	return strings.Join(ours, ""), true
}

func isIndex(value string) bool { return strings.Trim(value, "0123456789") == "" }

// cut returns the text between the matches and the matches themselves, in turn.
func cut(s string, pattern *regexp.Regexp) []string {
	var pieces []string
	end := 0
	for _, at := range pattern.FindAllStringIndex(s, -1) {
		pieces, end = append(pieces, s[end:at[0]], s[at[0]:at[1]]), at[1]
	}
	return append(pieces, s[end:])
}

var rangedWildcard = regexp.MustCompile(anyNumber + `|` + anyDuration)

func wildcardsOf(text string) []string { return rangedWildcard.FindAllString(text, -1) }

// CheckPattern reports why a pattern, as a person may have written it, could cover nothing or too much.
func CheckPattern(p evidence.Pattern) error {
	wildcards := wildcardsOf(p.Text)
	if len(wildcards) != len(p.Seen) {
		return fmt.Errorf("its pattern has %d of %s and %s, and %d ranges seen; give one for each, such as 10..20",
			len(wildcards), anyNumber, anyDuration, len(p.Seen))
	}
	for i, seen := range p.Seen {
		if parseSpan(seen).wildcard() != wildcards[i] {
			return fmt.Errorf("%q is no range for %s; write it as 10..20, or as 90ms..2s", seen, wildcards[i])
		}
	}
	if strings.HasPrefix(p.Text, anyLines) {
		return fmt.Errorf("its pattern starts with %s, and a quarantine covers one failure, not a test", anyLines)
	}
	return nil
}

// DescribePattern returns the pattern's text, then what each of its values may be, then its place.
func DescribePattern(p evidence.Pattern) string {
	lines := []string{p.Text}
	for _, seen := range p.Seen {
		lines = append(lines, "where "+parseSpan(seen).describe())
	}
	if p.Step != "" {
		lines = append(lines, "in the step "+p.Step)
	}
	for line := range strings.Lines(p.Assertion) {
		lines = append(lines, "asserted by "+strings.TrimSpace(line))
	}
	for _, frame := range p.At {
		lines = append(lines, "at "+frame)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
