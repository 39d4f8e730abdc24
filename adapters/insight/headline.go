package insight

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

// Limits on an error, and on what is added to tell it from another.
const maxError, maxDetail = 240, 120

// errorOf prefers the pattern, which is what a person would approve.
func errorOf(p route.Proposal, r evidence.Result) string {
	said := cmp.Or(p.Pattern.Text, r.Message, r.Stack)
	return text.Line(cmp.Or(symptom.Headline(said), said), maxError)
}

// tellApart gives a detail to the proposals of one test whose errors read alike: the line that fewest of them share.
func tellApart(subjects []*subject) {
	type reading struct {
		kind  route.Kind
		test  evidence.Test
		error string
	}
	alike := map[reading][]*subject{}
	for _, s := range subjects {
		if s.Change == nil { // Changes differ by their files.
			key := reading{s.Kind, s.Test, s.Error}
			alike[key] = append(alike[key], s)
		}
	}
	for _, rivals := range alike {
		if len(rivals) == 1 {
			continue
		}
		lines, sharedBy := make([][]string, len(rivals)), counter{}
		for i, s := range rivals {
			lines[i] = strings.Split(cmp.Or(s.Covers(), symptom.Describe(s.failure.Message, s.failure.Stack)), "\n")
			for _, line := range slices.Compact(slices.Sorted(slices.Values(lines[i]))) {
				sharedBy.add(line)
			}
		}
		details := counter{}
		for i, s := range rivals {
			rarest := slices.MinFunc(lines[i], func(a, b string) int { return cmp.Compare(sharedBy[a], sharedBy[b]) })
			if sharedBy[rarest] < len(rivals) {
				s.Detail = difference(rarest, lines[(i+1)%len(lines)])
			}
			details.add(s.Detail)
		}
		for _, s := range rivals {
			if s.Detail == "" || details[s.Detail] > 1 {
				s.Detail = strings.TrimSpace(s.Detail + " (signature " + text.Line(s.Signature, maxDetail) + ")")
			}
		}
	}
}

// difference returns the line, or of a long one the part in which it departs from the nearest of others.
func difference(line string, others []string) string {
	const lead = 20
	if len(line) > maxDetail {
		shared := 0
		for _, other := range others {
			n := 0
			for n < min(len(line), len(other)) && line[n] == other[n] {
				n++
			}
			shared = max(shared, n)
		}
		if shared > lead {
			line = "…" + strings.ToValidUTF8(line[shared-lead:], "")
		}
	}
	return text.Line(line, maxDetail)
}
