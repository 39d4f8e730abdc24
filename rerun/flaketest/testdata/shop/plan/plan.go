// Package plan lets whoever runs these tests say which of them go wrong.
package plan

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Due counts a call, and reports whether it is to go wrong. $PLAN has NAME=N for the first N calls.
func Due(name string) bool {
	counter := filepath.Join(os.Getenv("CALLS"), name)
	before, _ := os.ReadFile(counter)
	_ = os.WriteFile(counter, append(before, '.'), 0o600)
	for entry := range strings.FieldsSeq(os.Getenv("PLAN")) {
		if times, found := strings.CutPrefix(entry, name+"="); found {
			n, _ := strconv.Atoi(times)
			return len(before) < n
		}
	}
	return false
}
