package evidence

import "slices"

// Pattern is one failure as a quarantine covers it, in a form that a person can read.
// What varies by itself, such as an id or a port, is masked. Everything else must be
// the same, but for the wildcards in Text.
type Pattern struct {
	// Text is what the failure says. In it, <n> stands for a number, <duration> for a
	// length of time, <i> for the number in a name such as "node-2", <text> for a short
	// quoted value, and a last line of <more> for whatever follows.
	Text string `json:"text"`
	// Seen has the range of the values seen so far for each <n> and <duration>, in
	// order, such as "206..8173" or "104ms". A value far outside it is another failure.
	Seen []string `json:"seen,omitempty"`
	// At names the innermost functions or files of the project's own code, innermost first.
	At []string `json:"at,omitempty"`
	// Assertion is the text of the test's line that failed, where that is known.
	Assertion string `json:"assertion,omitempty"`
	// Step is the locator that the test waited for, or the step that it was in.
	Step string `json:"step,omitempty"`
}

// IsZero reports whether p describes no failure, and so covers none.
func (p Pattern) IsZero() bool { return p.Equal(Pattern{}) }

// Equal reports whether p and q are the same in every part.
func (p Pattern) Equal(q Pattern) bool {
	return p.Text == q.Text && slices.Equal(p.Seen, q.Seen) && p.SamePlace(q)
}

// SamePlace reports whether p and q are failures of one assertion.
func (p Pattern) SamePlace(q Pattern) bool {
	return slices.Equal(p.At, q.At) && p.Assertion == q.Assertion && p.Step == q.Step
}
