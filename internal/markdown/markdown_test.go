package markdown_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/markdown"
)

func TestAnAssessmentKeepsToItsLimit(t *testing.T) {
	a := &flakewarden.Assessment{Status: flakewarden.Red}
	for i := range 500 {
		a.Verdicts = append(a.Verdicts, evidence.Verdict{Name: fmt.Sprint("Test", i), Label: evidence.RealDefect, Blocking: true, Reasons: []string{"It is new."}})
	}
	out := markdown.Assessment(a, 4000)
	assert.LessOrEqual(t, len(out), 4000)
	assert.Contains(t, out, "Blocked by 500 real defects")
	assert.Contains(t, out, "Left out for length")
}
