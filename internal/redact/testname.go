package redact

import "strings"

// Name is [Secrets] for what identifies a test or a run. Tests of passwords are named after
// their cases, as in "test_login[password=short]", and two that got one name would share a history.
// So it takes out only a token of a well-known shape, and what is random in a value that is marked as secret.
func Name(s string) string {
	return untilStable(s, func(s string) string {
		found := throughEscapes(s, func(s string) []span { return append(shapedTokens(nil, s), randomSecrets(s)...) })
		return replace(s, withEchoes(s, privateKeys(found, s)))
	})
}

// shortestRandom is the length from which a word of a name can be told for a generated one.
const shortestRandom = 12

// randomSecrets finds the random parts of a name that are marked as secret.
func randomSecrets(s string) []span {
	if nextStem(s, 0) < 0 && !strings.Contains(s, "@") && !strings.Contains(s, " -") {
		return nil // Nothing could mark one, as in nearly every name.
	}
	parts := randomParts(s)
	if len(parts) == 0 {
		return nil
	}
	// Go writes a space in a name as an underscore, and pytest joins parameters with a hyphen.
	spaced := []byte(s)
	for _, p := range parts {
		for _, i := range [...]int{p.start - 1, p.end} {
			if isOneOf(byteAt(s, i), "_-") {
				spaced[i] = ' '
			}
		}
	}
	marked := merge(append(find(s), find(string(spaced))...))
	var found []span
	for _, p := range parts {
		for len(marked) > 0 && marked[0].end <= p.start {
			marked = marked[1:]
		}
		if len(marked) > 0 && marked[0].start < p.end {
			found = append(found, span{max(p.start, marked[0].start), min(p.end, marked[0].end)})
		}
	}
	return found
}

// separators end a word of a name, and joiners are those of them that a token can hold too.
const (
	joiners    = "_-/."
	separators = joiners + " \t\n,;:=&@?|\\\"'`()[]{}<>"
)

var isSeparator = func() (set [256]bool) {
	for _, c := range []byte(separators) {
		set[c] = true
	}
	return set
}()

// randomParts returns each long random word, with what is joined to it as far as the next plain word.
func randomParts(s string) (parts []span) {
	part, random := span{}, false
	for start, end := 0, 0; start <= len(s); start = end + 1 {
		for end = start; end < len(s) && !isSeparator[s[end]]; {
			end++
		}
		word := s[start:end]
		isRandom := len(word) >= shortestRandom && looksRandom(word)
		plain := !isRandom && isPlainWord(word)
		if !plain {
			part.end, random = end, random || isRandom
		}
		if plain || !isOneOf(byteAt(s, end), joiners) {
			if random || isUUID(part.in(s)) {
				parts = append(parts, part)
			}
			part, random = span{end + 1, end + 1}, false
		}
	}
	return parts
}

// isPlainWord reports whether the word is one that tells cases apart: "ok", "Denied", "True", "401".
func isPlainWord(word string) bool {
	if word == "" || len(word) < 4 && consistsOf(word, digits) {
		return true
	}
	for i := 0; i < len(word); {
		piece := pieceAt(word, i)
		if !isLetter(piece[0]) || len(piece) < len(word) && len(piece) < 2 {
			return false
		}
		i += len(piece)
	}
	return len(word) != 4 || !consistsOf(word, "abcdef")
}

func isUUID(s string) bool {
	return len(s) == 36 && strings.Count(s, "-") == 4 && consistsOf(strings.ToLower(s), digits+"abcdef-")
}

// inTestName reports whether the secret's name is part of a subtest's name that the text quotes.
func inTestName(s string, n name) bool {
	before := lineBefore(s, n.start)
	word := before[strings.LastIndexAny(before, " \t\"':")+1:]
	return strings.HasPrefix(word, "Test") && strings.Contains(word, "/") ||
		strings.HasPrefix(word, "test") && strings.Count(word, "[") > strings.Count(word, "]")
}
