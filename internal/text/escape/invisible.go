package escape

import (
	"strconv"
	"strings"
	"unicode"
)

// SpelledOut escapes invisible characters. Dropping them would show a reviewer
// something other than what is written.
func SpelledOut(line string) string {
	var b strings.Builder
	for _, r := range line {
		if r == '\t' || unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}
