// Package retried writes the attribute by which a Go test that passes tells of an attempt
// that failed. Package internal/parse reads it. It imports only the standard library.
package retried

import (
	"encoding/json"
	"fmt"
	"sync/atomic"
)

// longest keeps an attribute within the longest line that `go test -json` takes whole.
const longest = 3000

// written numbers the attributes of the process, as one test may be retried in several
// places. gotestsum keeps one value for each key, and sorts by key.
var written atomic.Int64

// Attr returns the attribute for a failed attempt.
func Attr(message, stack string, seconds float64) (key, value string) {
	key = fmt.Sprintf("flakewarden.retried.%06d", written.Add(1))
	for {
		data, _ := json.Marshal(struct { // Strings and a duration always encode.
			Message string  `json:"message"`
			Stack   string  `json:"stack,omitempty"`
			Seconds float64 `json:"seconds"`
		}{message, stack, seconds})
		switch {
		case len(data) <= longest:
			return key, string(data)
		case stack != "":
			stack = stack[:len(stack)/2]
		default:
			message = message[:len(message)/2]
		}
	}
}
