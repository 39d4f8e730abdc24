// Package redact takes secrets out of text before it is stored, shown or sent.
//
// Each finder lists the spans of one kind of secret, and knows nothing of escapes: it is run again
// on the text with its escapes undone. What was found in one place then goes wherever it is repeated.
package redact

import (
	"cmp"
	"slices"
	"strings"
)

const redacted = "[REDACTED]"

// Secrets replaces the tokens, passwords and keys in s with "[REDACTED]": those
// that have a well-known shape, and those that a name, header, flag or URL marks
// as secret. Text that merely speaks of tokens and passwords stays as it is.
// Redacting twice changes nothing more, and the time taken is linear in len(s).
func Secrets(s string) string {
	return untilStable(s, func(s string) string { return replace(s, withEchoes(s, find(s))) })
}

// Both is [Secrets] for two texts about one event, such as a failure's message and
// its trace: a secret that one of them names is taken out of the other too.
func Both(a, b string) (string, string) {
	inA, inB, known := find(a), find(b), pieces{}
	if len(inA)+len(inB) == 0 {
		return a, b
	}
	known.add(a, inA)
	known.add(b, inB)
	return Secrets(replace(a, known.echoes(inA, a))), Secrets(replace(b, known.echoes(inB, b)))
}

// Source is [Secrets] for text whose lines have to keep their numbers.
func Source(s string) string {
	return untilStable(s, func(s string) string {
		var parts []span
		for _, secret := range merge(withEchoes(s, find(s))) {
			start := secret.start
			for line := range strings.Lines(secret.in(s)) {
				parts = append(parts, span{start, start + len(strings.TrimRight(line, "\r\n"))})
				start += len(line)
			}
		}
		return replace(s, parts)
	})
}

// untilStable repeats a redaction, since taking out one secret can lay bare another that was run together with it.
func untilStable(s string, redact func(string) string) string {
	const rounds = 6
	for range rounds {
		before := s
		if s = redact(s); s == before {
			return s
		}
	}
	return redacted
}

// A span is a part of a text. One that is empty stands for no secret.
type span struct{ start, end int }

func (p span) in(s string) string { return s[p.start:p.end] }
func (p span) empty() bool        { return p.end <= p.start }

// find returns the secrets in s, in no order. They may overlap.
func find(s string) []span {
	return append(privateKeys(nil, s), throughEscapes(s, func(s string) (found []span) {
		found = shapedTokens(found, s)
		found = addressPasswords(found, s)
		found = shortFlagPasswords(found, s)
		return namedSecrets(found, s)
	})...)
}

// merge sorts the spans, joins those that touch, and drops the empty ones.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := spans[:0]
	for _, p := range spans {
		switch last := len(merged) - 1; {
		case p.empty():
		case last >= 0 && p.start <= merged[last].end:
			merged[last].end = max(merged[last].end, p.end)
		default:
			merged = append(merged, p)
		}
	}
	return merged
}

func replace(s string, secrets []span) string {
	if secrets = merge(secrets); len(secrets) == 0 {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	done := 0
	for _, secret := range secrets {
		b.WriteString(s[done:secret.start])
		b.WriteString(redacted)
		done = secret.end
	}
	b.WriteString(s[done:])
	return b.String()
}
