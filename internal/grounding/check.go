package grounding

import (
	"errors"
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Check says how a judgement is malformed, if it is: it needs a label and a
// reason, and may cite only the facts that it was given.
func Check(j evidence.Judgement, given []evidence.Fact) error {
	if !j.Label.Valid() {
		return fmt.Errorf("%q is not a label", j.Label)
	}
	if !slices.ContainsFunc(j.Reasons, func(reason string) bool { return text.Line(reason, 100) != "" }) {
		return errors.New("it gave no reason")
	}
	for _, id := range j.Citations {
		if !slices.ContainsFunc(given, func(f evidence.Fact) bool { return f.ID == id }) {
			return fmt.Errorf("it cited %q, which it was not given", id)
		}
	}
	return nil
}
