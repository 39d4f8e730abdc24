package grounding

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
)

// mostSupplied bounds the facts of a program's own in one case, which must leave a model room for the rest.
const mostSupplied = 20

var (
	validID    = regexp.MustCompile(`^[\w.:/-]{1,64}$`)
	numberedID = regexp.MustCompile(`^(hint|precedent)-\d+$`)
)

// isEngines reports whether the engine gives facts that ID, though a case may lack it.
func isEngines(id string) bool {
	fixed := []string{
		messageID, stackID, domID, commitsID, changesID, logID,
		HistoryID, RetryID, CommitID, recoveriesID, CompanyID, TestimonyID,
	}
	return slices.Contains(fixed, id) || numberedID.MatchString(id)
}

// Supply returns a case's facts with more from a program, redacted. With an error, it adds none of them.
func Supply(facts, more []evidence.Fact) ([]evidence.Fact, error) {
	all := slices.Clone(facts)
	for _, f := range more {
		switch {
		case !validID.MatchString(f.ID):
			return facts, fmt.Errorf("%q is no ID for a fact; use up to 64 letters, digits and . : / - _", f.ID)
		case isEngines(f.ID), slices.ContainsFunc(all, func(other evidence.Fact) bool { return other.ID == f.ID }):
			return facts, fmt.Errorf("the ID %q is taken; give the fact another, such as %q", f.ID, "own-"+f.ID)
		case f.Shows != "" && !f.Shows.Valid():
			return facts, fmt.Errorf("fact %q shows %q; use a label, or leave that empty", f.ID, f.Shows)
		}
		f.Text = text.Head(redact.Secrets(text.Clean(f.Text)), 1500)
		all = append(all, f)
	}
	if n := len(Supplied(all)); n > mostSupplied {
		return facts, fmt.Errorf("there are %d facts, and the limit is %d; give those that bear on the case", n, mostSupplied)
	}
	return all, nil
}

// Supplied returns the facts that are a program's own.
func Supplied(facts []evidence.Fact) []evidence.Fact {
	return slices.DeleteFunc(slices.Clone(facts), func(f evidence.Fact) bool { return isEngines(f.ID) })
}
