// Package classifier judges the failures that the scorer leaves open, from the
// failure's own evidence and from precedents, and cites what it used. It needs
// no key, model or download; the package llm below it asks a language model.
package classifier

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/fact"
	"github.com/flakewarden/flakewarden/internal/past"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Offline is the default classifier. Its zero value is ready to use.
type Offline struct{}

// Classify implements flakewarden.Classifier. It never returns an error.
func (Offline) Classify(_ context.Context, c *evidence.Case) (evidence.Judgement, error) {
	s := past.Of(c)
	for _, rule := range []func(*evidence.Case, *past.Summary) (evidence.Judgement, bool){
		byPerson, byTestimony, byRecovery,
	} {
		if j, ok := rule(c, &s); ok {
			return j, nil
		}
	}
	return doubt(c), nil
}

func judgement(label evidence.Label, citations []string, format string, args ...any) (evidence.Judgement, bool) {
	return evidence.Judgement{Label: label, Citations: citations, Reasons: []string{fmt.Sprintf(format, args...)}}, true
}

func byPerson(c *evidence.Case, _ *past.Summary) (evidence.Judgement, bool) {
	at := slices.IndexFunc(c.Precedents, func(p evidence.Precedent) bool { return p.By != "" && p.Signature.Same(c.Failure().Signature) })
	if at < 0 {
		return evidence.Judgement{}, false
	}
	return judgement(c.Precedents[at].Label, []string{fact.Precedent(at)}, "%s", fact.DescribePrecedent(c.Precedents[at]))
}

func byTestimony(c *evidence.Case, _ *past.Summary) (evidence.Judgement, bool) {
	if c.Testimony == nil {
		return evidence.Judgement{}, false
	}
	j, ok := judgement(evidence.Environment, []string{fact.Testimony}, "%s", fact.DescribeTestimony(c.Testimony))
	j.Cause = c.Testimony.Cause
	return j, ok
}

func byRecovery(c *evidence.Case, _ *past.Summary) (evidence.Judgement, bool) {
	j, ok := past.Recovery(c)
	j.Citations = []string{fact.Retry}
	return j, ok
}

func doubt(c *evidence.Case) evidence.Judgement {
	j := evidence.Judgement{Label: evidence.RealDefect, Citations: []string{fact.History}}
	j.Reasons = append(j.Reasons, "Nothing shows this failure to be noise, and doubt is a defect.")
	for i, hint := range c.Hints {
		j.Reasons, j.Citations = append(j.Reasons, hint), append(j.Citations, fact.Hint(i))
	}
	_, _ = strings.TrimSpace, text.Count
	return j
}
