package symptom

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// Sign returns the signature of a failed attempt, which covers each of its [Faults].
// It is zero if one of them is generic.
func Sign(r evidence.Result) evidence.Signature {
	var exact, loose []string
	for _, f := range Faults(r) {
		if f.Generic() {
			return evidence.Signature{}
		}
		s := f.Signature()
		exact, loose = append(exact, s.Exact), append(loose, s.Loose)
	}
	return evidence.Signature{Exact: digestOfSet(exact), Loose: digestOfSet(loose)}
}

// digestOfSet ignores order and repeats, and leaves a lone digest as it is.
func digestOfSet(digests []string) string {
	slices.Sort(digests)
	if digests = slices.Compact(digests); len(digests) == 1 {
		return digests[0]
	}
	return shortDigest(digests...)
}

// Signature returns the signature that an attempt with only this fault has.
func (f Fault) Signature() evidence.Signature {
	frames := strings.Join(f.frames, "\n")
	exact := []string{withoutDurations(strings.Join(f.lines, "\n")), f.origin, frames}
	loose := []string{skeleton(withoutDurations(f.headline())), f.causeType, frames}
	if f.assertion != "" || f.step != "" {
		exact = append(exact, f.assertion, f.step)
	}
	// The assertion is known only with a checkout, so history goes by it only where nothing else places the failure.
	if f.step != "" {
		loose = append(loose, f.step)
	} else if !f.named && isGeneric(f.lines) {
		loose = append(loose, f.assertion)
	}
	return evidence.Signature{Exact: shortDigest(exact...), Loose: shortDigest(loose...)}
}

// key is equal for faults that are the same in every part.
func (f Fault) key() string {
	return strings.Join(append(f.describe(), f.assertion, f.origin), "\n")
}

func (f Fault) describe() []string {
	lines := slices.Clone(f.lines)
	if f.step != "" {
		lines = append(lines, f.step)
	}
	for _, frame := range f.frames {
		lines = append(lines, "at "+frame)
	}
	return lines
}

// Describe returns the failure as its signature sees it: the message with what
// varies masked, its root cause and the top frames.
func Describe(message, stack string) string {
	r := evidence.Result{Message: message, Stack: stack}
	parts := split(r)
	parts[0].brief = len(parts) == 1 // Its assertion would only tell it from another.
	var lines []string
	for _, f := range faultsOf(r, parts) {
		lines = append(lines, f.describe()...)
	}
	return withoutDurations(strings.Join(lines, "\n"))
}

// Headline returns the error itself in one line, without the logs and frames around it.
func Headline(message string) string {
	const enough = 100 // A short first line, such as "Not equal:", leaves the point to the next.
	var said []string
	length := 0
	for _, line := range readStatement(WithoutLogs(evidence.Result{Message: message})).lines {
		if length >= enough {
			break
		}
		said, length = append(said, strings.Fields(line)...), length+len(line)
	}
	return strings.Join(said, " ")
}

func shortDigest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

var (
	leadingType = regexp.MustCompile(`^[\w.$]+(?:Exception|Error)\b`)
	anyValue    = regexp.MustCompile(`"[^"]*"|<[^<>]*>|\[[^\[\]]*\]|\S*/\S*/\S*|-?\d+(?:[.,]\d+)?`)
)

// skeletonWords is how much of a message names the error; what follows is mostly data.
const skeletonWords = 12

// skeleton returns the start of a masked line, without its values.
func skeleton(line string) string {
	words := strings.Fields(anyValue.ReplaceAllString(line, "_"))
	return strings.Join(words[:min(len(words), skeletonWords)], " ")
}
