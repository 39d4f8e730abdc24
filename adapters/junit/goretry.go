package junit

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
)

// goRetry is a failed attempt that a Go test retried itself, and reported as an attribute.
type goRetry struct {
	key string
	res *evidence.Result
	// holder is the index, among its suite's cases, of the one that it was found in.
	holder     int
	asProperty bool
}

// readCaseProperties reads attributes as gotestsum keeps them, which is apart from anything that a test prints.
func (p *parser) readCaseProperties(s *suite, c *testcase) {
	p.xml.Children(func(name []byte) {
		if string(name) != "property" {
			p.readStray(s, name)
			return
		}
		if key := p.xml.Attr("name"); parse.IsGoRetried(key) {
			p.noteGoRetry(s, parse.GoAttr{Test: c.Name, Key: key, Value: p.xml.Attr("value")}, true)
		}
	})
}

// cutGoRetries takes attributes out of a text, as go-junit-report leaves them there. That
// tool drops the lines that start tests. A text that has one is of a tool that writes properties.
func (p *parser) cutGoRetries(s *suite, text []byte) []byte {
	if !bytes.Contains(text, []byte(parse.GoAttrMark)) {
		return text
	}
	if bytes.HasPrefix(text, []byte("=== RUN ")) || bytes.Contains(text, []byte("\n=== RUN ")) {
		return text
	}
	rest, attrs := parse.CutGoRetries(string(text))
	for _, attr := range attrs {
		p.noteGoRetry(s, attr, false)
	}
	return []byte(rest)
}

func (p *parser) noteGoRetry(s *suite, attr parse.GoAttr, asProperty bool) {
	if !goTestName.MatchString(attr.Test) || p.xml.Stopped() {
		return
	}
	res := parse.GoRetried(evidence.Test{Name: attr.Test}, attr.Value)
	p.retriesSize.Count(res)
	p.xml.Stop(p.retriesSize.Err())
	s.retries = append(s.retries, goRetry{key: attr.Key, res: res, holder: len(s.cases), asProperty: asProperty})
}

// placeGoRetries finds the testcase of each of the suite's retried attempts. It goes by the name in
// the attribute, since go-junit-report gives a parallel test's lines to whichever test started last.
// Under -count, the attempt is of the same round as the testcase that holds it, or else of the first.
func (p *parser) placeGoRetries(s *suite, results []evidence.Result) {
	entries := map[string][]span{}
	rounds := make([]int, len(s.cases)+1) // The last is for the suite's own output.
	for i, c := range s.cases {
		name := results[c.last].Name
		rounds[i] = len(entries[name])
		entries[name] = append(entries[name], c)
	}
	if slices.ContainsFunc(s.retries, func(r goRetry) bool { return r.asProperty }) {
		s.retries = slices.DeleteFunc(s.retries, func(r goRetry) bool { return !r.asProperty })
	}
	slices.SortStableFunc(s.retries, func(a, b goRetry) int { return cmp.Compare(a.key, b.key) })
	for _, r := range s.retries {
		own := entries[r.res.Name]
		if len(own) == 0 {
			continue
		}
		first := own[min(rounds[r.holder], len(own)-1)].first
		r.res.Test = results[first].Test
		p.retriesBefore[first] = append(p.retriesBefore[first], r.res)
	}
}

// withGoRetries puts the attempts that were placed ahead of their testcases' own.
func (p *parser) withGoRetries(results []evidence.Result) []evidence.Result {
	if len(p.retriesBefore) == 0 {
		return results
	}
	all := make([]evidence.Result, 0, len(results)+p.retriesSize.Len())
	for i, res := range results {
		for _, retried := range p.retriesBefore[int32(i)] {
			retried.Namesake = res.Namesake
			all = append(all, *retried)
		}
		all = append(all, res)
	}
	return all
}
