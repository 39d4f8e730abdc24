package parse

import (
	"encoding/json"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// goRetriedKey is the attribute by which a Go test reports a failed attempt that it retried
// itself. A dot and a number may follow, by which the keys of one process sort in order.
const goRetriedKey = "flakewarden.retried"

// IsGoRetried reports whether a test's attribute of that key is a failed attempt.
func IsGoRetried(key string) bool {
	return key == goRetriedKey || strings.HasPrefix(key, goRetriedKey+".")
}

// GoRetried returns the attempt that such an attribute's value stands for. It is always
// a failure, so that no attribute can make up for one.
func GoRetried(test evidence.Test, value string) *evidence.Result {
	var attempt struct {
		Message, Stack string
		Seconds        float64
	}
	if json.Unmarshal([]byte(value), &attempt) != nil {
		attempt.Message = value
	}
	res := &evidence.Result{Test: test, Outcome: evidence.Fail, Retried: true, Seconds: max(attempt.Seconds, 0)}
	Explain(res, attempt.Message, attempt.Stack)
	return res
}

// GoAttr is an attribute of a Go test.
type GoAttr struct{ Test, Key, Value string }

// GoAttrMark starts the line by which `go test -v` prints an attribute.
const GoAttrMark = "=== ATTR  "

// CutGoRetries takes the lines that report a retried attempt out of what `go test -v` printed.
// They start in the first column, where nothing that a test logs does.
func CutGoRetries(output string) (rest string, attrs []GoAttr) {
	var kept strings.Builder
	for output != "" {
		var line string
		line, output = firstLine(output)
		fields, isAttr := strings.CutPrefix(line, GoAttrMark)
		name, fields, _ := strings.Cut(fields, " ")
		key, value, _ := strings.Cut(fields, " ")
		if !isAttr || !IsGoRetried(key) {
			kept.WriteString(line)
			continue
		}
		value, output = rejoin(value, len(line), output)
		attrs = append(attrs, GoAttr{Test: Name(name), Key: key, Value: value})
	}
	return kept.String(), attrs
}

func firstLine(s string) (line, rest string) {
	end := strings.IndexByte(s, '\n') + 1
	if end == 0 {
		end = len(s)
	}
	return s[:end], s[end:]
}

// rejoin completes a value that ends a line of that length from the lines after it. `go test -json`
// cuts a long line into events of 1 KiB, and go-junit-report takes each for a line of its own.
func rejoin(start string, length int, after string) (value, rest string) {
	const fullPiece, mostPieces = 1020, 4 // A piece ends early rather than within a character.
	start = strings.TrimRight(start, "\r\n")
	value, rest = start, after
	for pieces := 1; !json.Valid([]byte(value)); pieces++ {
		if length < fullPiece || pieces == mostPieces {
			return start, after // The lines may be what the test failed with.
		}
		var piece string
		piece, rest = firstLine(rest)
		value, length = value+strings.TrimRight(piece, "\r\n"), len(piece)
	}
	return value, rest
}
