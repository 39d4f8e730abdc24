package testimony

import "strings"

// phrases is a set of lower-case phrases, indexed by their first byte.
type phrases = *[256][]string

func anyOf(all ...string) phrases {
	var p [256][]string
	for _, phrase := range all {
		p[phrase[0]] = append(p[phrase[0]], phrase)
	}
	return &p
}

// has reports whether one of the phrases starts a word of s, which is in lower case.
func has(s string, p phrases) bool {
	for i := range len(s) {
		if i > 0 && isLetter(s[i-1]) && isLetter(s[i]) {
			continue
		}
		for _, phrase := range p[s[i]] {
			if strings.HasPrefix(s[i:], phrase) {
				return true
			}
		}
	}
	return false
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' }
