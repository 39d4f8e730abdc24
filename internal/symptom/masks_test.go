package symptom

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestNoMaskIsSkippedForALineThatItMatches(t *testing.T) {
	for _, m := range masks {
		matches := rapid.StringMatching(m.pattern.String())
		for seed := range 300 {
			// Case folding also takes "ſ" for "s", which no tool prints.
			if line := matches.Example(seed); !strings.Contains(line, "ſ") {
				require.True(t, hasAny(outline(line), m.needs), "%q matches %s", line, m.pattern)
			}
		}
	}
}
