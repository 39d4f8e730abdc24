package redact

import "strings"

// looksRandom tells a generated value from words, however they are joined or numbered.
func looksRandom(s string) bool {
	if len(s) < 10 || strings.ContainsAny(s, " \t\n") || strings.Contains(s, "://") {
		return false
	}
	// A switch is where a number, or a piece too short for a word, meets another piece.
	var letters, numerals, capitals, inWords, switches int
	for i := 0; i < len(s); {
		piece := pieceAt(s, i)
		switch {
		case isDigit(s[i]):
			numerals += len(piece)
		case isLetter(s[i]):
			letters += len(piece)
			capitals += len(piece) - len(strings.TrimLeft(piece, upperCase))
			if isPronounceable(piece) {
				inWords += len(piece)
			}
		}
		if isAlphanumeric(s[i]) && isAlphanumeric(byteAt(s, i-1)) && (isDigit(s[i]) || isDigit(s[i-1]) || len(piece) < 3) {
			switches++
		}
		i += len(piece)
	}
	size := letters + numerals
	unpronounceable := switches >= 3 && inWords*3 < letters*2
	choppy := switches >= 5 && switches*5 >= size
	bothCases := size >= 20 && switches >= 4 && min(capitals, letters-capitals)*3 > letters
	return letters >= 3 && size >= 10 && (unpronounceable || choppy || bothCases)
}

// pieceAt returns the word, the capitals, the number or the other byte at i.
func pieceAt(s string, i int) string {
	end := i + 1
	switch {
	case isDigit(s[i]):
		for isDigit(byteAt(s, end)) {
			end++
		}
	case isUpper(s[i]) && !isLower(byteAt(s, end)):
		for isUpper(byteAt(s, end)) && !isLower(byteAt(s, end+1)) {
			end++
		}
	case isLetter(s[i]):
		for isLower(byteAt(s, end)) {
			end++
		}
	}
	return s[i:end]
}

func isPronounceable(word string) bool {
	vowels := 0
	for i := range len(word) {
		if isOneOf(word[i]|0x20, "aeiouy") {
			vowels++
		}
	}
	return len(word) >= 3 && vowels*5 >= len(word)
}

// isMixed reports whether s is one word with digits or symbols in it, as a password that a person chose is.
func isMixed(s string) bool {
	return len(s) >= 6 && !strings.ContainsAny(s, " \t\n") &&
		strings.ContainsAny(s, lowerCase+upperCase) && strings.ContainsAny(s[1:], digits+"!@#$%^&*")
}

// isIdentifier reports whether s reads as the name of a variable, a field, a file or a resource.
func isIdentifier(s string) bool {
	return isVariable(s) || strings.ContainsAny(s, "-_./:") && consistsOf(s, lowerCase+digits+"-_./:") ||
		consistsOf(s, lowerCase+digits) && kindOfEnding(strings.TrimRight(s, digits)) != notSecret && len(s) < 10
}

func isSmallNumber(s string) bool { return len(s) < 4 && consistsOf(s, digits+"-.") }

var placeholders = setOf(`null nil none undefined true false yes no empty required optional missing invalid expired
	incorrect mismatch unset unknown string str bytes secure masked hidden redacted filtered eof %s %v %q %d %w`)

// isPlaceholder reports whether value only stands for a secret, or for the lack of one.
func isPlaceholder(value string) bool {
	switch {
	case value == "", strings.HasPrefix(value, redacted), strings.HasPrefix(value, redacted[1:]):
		return true
	case len(value) > longestWord:
		return false
	case value[0] == '<' && !isMixed(value), strings.HasPrefix(value, "${"), strings.HasPrefix(value, "{{"):
		return true
	case value[0] == '$' && (consistsOf(value[1:], lowerCase+upperCase+"_(") || isVariable("_"+value[1:])):
		return true
	case strings.HasPrefix(value, "0x") && len(value) <= 18: // a pointer
		return consistsOf(value[2:], digits+"abcdef,.")
	}
	return consistsOf(value, "*x.$?[]{}()-•") || placeholders[strings.ToLower(strings.Trim(value, ".["))]
}

var complaints = setOf(`required must should cannot can't not too invalid incorrect missing expired blank least`)

// isComplaint tells what a form's validation says about a password from a passphrase.
func isComplaint(value string) bool {
	if len(value) > longestWord || !strings.Contains(value, " ") {
		return false
	}
	for word := range strings.FieldsSeq(strings.ToLower(value)) {
		if complaints[strings.Trim(word, ".,!")] {
			return true
		}
	}
	return false
}
