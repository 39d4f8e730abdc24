package text

import (
	"slices"
	"strings"
)

// Search is the words that a person looks for. The zero value finds everything.
type Search []string

// NewSearch returns the search for what was typed.
func NewSearch(typed string) Search { return strings.Fields(strings.ToLower(typed)) }

// Finds reports whether each word is in one of the fields, in any letter case.
func (s Search) Finds(fields ...string) bool { return len(s) == 0 || s.FindsIn(Searchable(fields...)) }

// FindsIn is Finds for what [Searchable] has prepared.
func (s Search) FindsIn(searchable string) bool {
	return !slices.ContainsFunc(s, func(word string) bool { return !strings.Contains(searchable, word) })
}

// Searchable returns the fields as one line, for text that is searched many times.
func Searchable(fields ...string) string {
	return strings.ReplaceAll(strings.ToLower(strings.Join(fields, " ")), "\n", " ")
}
