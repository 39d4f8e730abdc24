package precedent

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// signedFrom returns the [evidence.Precedent.SignedFrom] of a failure that is signed today.
func signedFrom(failure evidence.Result) string {
	if len(failure.Source) > 0 {
		return "source"
	}
	return "output"
}

// defectByWording reports whether a person called this failure of the test a defect, where
// signatures cannot tell because they were made in different ways. It errs toward yes:
// a later word on the failure outranks the precedent.
func defectByWording(failure evidence.Result, p evidence.Precedent) bool {
	if p.Label != evidence.RealDefect || p.Test != failure.Test || p.SignedFrom == signedFrom(failure) {
		return false
	}
	output := evidence.Result{Message: failure.Message, Stack: failure.Stack}
	if p.Signature == (evidence.Signature{}) && saysLittle(output) {
		return true
	}
	wanted := opening(p.Text)
	if len(wanted) == 0 {
		return p.Signature != evidence.Signature{}
	}
	said := strings.Split(strings.ToLower(failure.Message+"\n"+failure.Stack), "\n")
	return !slices.ContainsFunc(wanted, func(words []string) bool {
		return !slices.ContainsFunc(said, func(line string) bool { return hasInOrder(line, words) })
	})
}

func saysLittle(r evidence.Result) bool { return symptom.Sign(r) == evidence.Signature{} }

var (
	// afterError starts the lines of a precedent's text that are frames or context.
	afterError = regexp.MustCompile(`^(?:at|page:|log:|commit:) `)
	// varying is a value, a mask or a word that was cut short.
	varying = regexp.MustCompile(`"[^"]*"|<[^<>]*>|\[[^\[\]]*\]|\S*/\S*/\S*|\S*…`)
)

// openingLength is how many words and values name an error; what follows is mostly data.
const openingLength = 12

// opening returns the words of each line of a precedent's text, up to the first line that says something.
func opening(text string) (lines [][]string) {
	room := openingLength
	for line := range strings.SplitSeq(text, "\n") {
		if afterError.MatchString(line) {
			break
		}
		fields := strings.Fields(varying.ReplaceAllString(strings.ToLower(line), "_"))
		fields = fields[:min(len(fields), room)]
		room -= len(fields)
		words := strings.FieldsFunc(strings.Join(fields, " "), func(r rune) bool { return !unicode.IsLetter(r) })
		if len(words) > 0 {
			lines = append(lines, words)
		}
		if !saysLittle(evidence.Result{Message: line}) {
			break
		}
	}
	return lines
}

func hasInOrder(line string, words []string) bool {
	for _, word := range words {
		var found bool
		if _, line, found = strings.Cut(line, word); !found {
			return false
		}
	}
	return true
}
