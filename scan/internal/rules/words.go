package rules

import (
	"slices"
	"strings"
	"unicode"
)

// wordsOf splits camelCase, snake_case or prose into lower-case words.
func wordsOf(text string) []string {
	var spaced strings.Builder
	var last rune
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' })
}

// among reports whether word is in a list that is separated by spaces.
func among(list, word string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}

// hasWord reports whether text has one of the words in a list.
func hasWord(text, list string) bool {
	return slices.ContainsFunc(wordsOf(text), func(word string) bool { return among(list, word) })
}
