package evidence

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Merge returns the run that r and more add up to, and whether it differs from
// r. It is how a store combines the shards of one run. A report that r holds
// already adds nothing; one that only shares its name is renamed, so that its
// attempts are not taken for retries. Neither argument is changed.
func (r Run) Merge(more Run) (merged Run, changed bool) {
	merged = r.mergeDetails(more)
	changed = !reflect.DeepEqual(merged.withoutResults(), r.withoutResults())

	type identity struct{ name, digest string }
	held, taken := map[identity]bool{}, map[string]bool{}
	for _, p := range splitByReport(r.Results) {
		digest := p.digest()
		held[identity{strings.TrimSuffix(p.name, "#"+digest), digest}], taken[p.name] = true, true
	}
	merged.Results = slices.Clip(r.Results)
	for _, p := range splitByReport(more.Results) {
		digest := p.digest()
		name := strings.TrimSuffix(p.name, "#"+digest)
		if held[identity{name, digest}] {
			continue
		}
		if taken[name] {
			name += "#" + digest
		}
		taken[name] = true
		for _, res := range p.results {
			res.Report = name
			merged.Results = append(merged.Results, res)
		}
		merged.AddedUp = merged.AddedUp || len(r.Results) > 0
		changed = true
	}
	return merged, changed
}

// OfOtherCommit reports whether the two runs are known to be of different commits.
// A hash and its abbreviation are one commit. What follows a plus sign, as in
// "+dirty", does not count: shards of one build leave different files behind.
func (r *Run) OfOtherCommit(other *Run) bool {
	const shortestHash = 7
	a, _, _ := strings.Cut(strings.ToLower(r.Commit), "+")
	b, _, _ := strings.Cut(strings.ToLower(other.Commit), "+")
	if len(a) > len(b) {
		a, b = b, a
	}
	abbreviates := len(a) >= shortestHash && strings.HasPrefix(b, a) && strings.Trim(b, "0123456789abcdef") == ""
	return a != "" && a != b && !abbreviates
}

func (r Run) mergeDetails(more Run) Run {
	if r.OfOtherCommit(&more) { // The engine keeps these apart, unless both come at the same instant.
		r.MarkIncomplete(fmt.Sprintf("the commits %s and %s share one run ID", r.Commit, more.Commit))
	}
	if r.Time.IsZero() || !more.Time.IsZero() && more.Time.Before(r.Time) {
		r.Time = more.Time
	}
	r.Commit = cmp.Or(r.Commit, more.Commit)
	r.Branch = cmp.Or(r.Branch, more.Branch)
	r.Author = cmp.Or(r.Author, more.Author)
	r.URL = cmp.Or(r.URL, more.URL)
	if r.Variant != more.Variant {
		r.Variant = "" // Recorded results carry their own.
	}
	r.ChangedFiles = union(r.ChangedFiles, more.ChangedFiles)
	r.CommitMessages = union(r.CommitMessages, more.CommitMessages)
	r.Reports = union(r.Reports, more.Reports)
	r.Log = joinDistinct(r.Log, more.Log, "\n")
	r.MarkIncomplete(more.Incomplete)
	r.Untrusted = r.Untrusted || more.Untrusted
	r.AllowEmpty = r.AllowEmpty || more.AllowEmpty
	r.RanToEnd = r.RanToEnd && more.RanToEnd
	r.AddedUp = r.AddedUp || more.AddedUp
	r.RetryNote = joinDistinct(r.RetryNote, more.RetryNote, " ")
	r.Seed = cmp.Or(r.Seed, more.Seed)
	r.Experiments = slices.Clip(r.Experiments)
	for _, e := range more.Experiments {
		same := func(held Experiment) bool { return held.Test == e.Test && held.Kind == e.Kind }
		if !slices.ContainsFunc(r.Experiments, same) {
			r.Experiments = append(r.Experiments, e)
		}
	}
	r.ExpectedReports = max(r.ExpectedReports, more.ExpectedReports)
	return r
}

func (r Run) withoutResults() Run {
	r.Results = nil
	return r
}

// reportPart is the results that one report brought to a run.
type reportPart struct {
	name    string
	results []Result
}

func splitByReport(results []Result) []*reportPart {
	var parts []*reportPart
	byName := map[string]*reportPart{}
	for _, res := range results {
		p := byName[res.Report]
		if p == nil {
			p = &reportPart{name: res.Report}
			byName[res.Report] = p
			parts = append(parts, p)
		}
		p.results = append(p.results, res)
	}
	return parts
}

// digest covers only what every store keeps, and ignores the order of tests,
// which a store need not keep.
func (p *reportPart) digest() string {
	sorted := make([]*Result, len(p.results))
	for i := range p.results {
		sorted[i] = &p.results[i]
	}
	slices.SortStableFunc(sorted, func(a, b *Result) int { return a.Compare(b.Test) })
	h := sha256.New()
	for _, r := range sorted {
		fmt.Fprintf(h, "%s\x00%s\x00%s\x00%s\x00%d\x00", r.Suite, r.Name, r.Variant, r.Outcome, r.Stage)
		if r.Outcome == Fail {
			fmt.Fprintf(h, "%s\x00%s\x00", r.Message, r.Stack)
		}
	}
	return hex.EncodeToString(h.Sum(nil)[:8])
}

// union keeps a's order, and is nil only if both are.
func union(a, b []string) []string {
	if a == nil {
		return b
	}
	seen := make(map[string]bool, len(a))
	for _, s := range a {
		seen[s] = true
	}
	a = slices.Clip(a)
	for _, s := range b {
		if !seen[s] {
			seen[s] = true
			a = append(a, s)
		}
	}
	return a
}

func joinDistinct(a, b, separator string) string {
	switch {
	case strings.Contains(a, b):
		return a
	case strings.Contains(b, a):
		return b
	}
	return a + separator + b
}
