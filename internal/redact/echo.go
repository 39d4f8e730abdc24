package redact

import "strings"

// withEchoes adds the places where s repeats one of its secrets.
func withEchoes(s string, secrets []span) []span {
	if len(secrets) == 0 {
		return nil
	}
	known := pieces{}
	known.add(s, secrets)
	return known.echoes(secrets, s)
}

// pieces holds every stretch of pieceSize bytes of some secrets, by which even a part of one is known again.
type pieces map[string]bool

const pieceSize = 8

// add takes only random secrets: "postgres" may be a password too, and has other uses.
func (known pieces) add(s string, secrets []span) {
	for _, secret := range secrets {
		if secret.empty() {
			continue
		}
		if value := secret.in(s); looksRandom(value) && !strings.Contains(value, redacted) {
			for i := range len(value) - pieceSize + 1 {
				known[value[i:i+pieceSize]] = true
			}
		}
	}
}

// echoes finds the known secrets where no name is beside them, as in a diff, and where an ellipsis shortens them.
func (known pieces) echoes(found []span, s string) []span {
	for i := 0; len(known) > 0 && i+pieceSize <= len(s); i++ {
		if !known[s[i:i+pieceSize]] {
			continue
		}
		start := i
		for i+pieceSize < len(s) && known[s[i+1:i+1+pieceSize]] {
			i++
		}
		end := i + pieceSize
		if looksRandom(s[start:end]) || strings.HasSuffix(s[:start], "...") || strings.HasPrefix(s[end:], "...") {
			found = append(found, span{start, end})
		}
	}
	return found
}
