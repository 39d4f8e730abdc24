// Package features describes a test as the numbers that the risk model reads.
// docs/scan-model.md says what each one means.
package features

import (
	"math"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/rules"
	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// Extractor makes feature vectors. It is safe for concurrent use.
type Extractor struct {
	// Names names the numbers of a vector, in order.
	Names []string

	rules   []*rules.Rule
	topics  []topic
	counted []counted
	lexicon lexicon
}

// counted is a kind of operation that is counted whether or not a rule objects to it.
type counted struct {
	name  string
	roles syntax.Role
}

// NewExtractor returns an Extractor for the hits of these rules.
func NewExtractor(all []*rules.Rule) *Extractor {
	e := &Extractor{rules: all, topics: topics(), lexicon: newLexicon(), counted: []counted{
		{"sleeps", syntax.Sleep},
		{"clock_reads", syntax.Clock | syntax.Stopwatch | syntax.Since},
		{"timers", syntax.Timer},
		{"deadlines", syntax.Deadline},
		{"fake_clocks", syntax.FakeClock},
		{"polls", syntax.Poll},
		{"assertions", syntax.Assert | syntax.Fail},
		{"expected_errors", syntax.Raises},
		{"random_draws", syntax.Random | syntax.Seed},
		{"cleanups", syntax.Cleanup | syntax.Close},
		{"file_operations", syntax.WriteFile | syntax.TempPath | syntax.JoinPath},
		{"network_calls", syntax.Request | syntax.Listen},
		{"spawns", syntax.Spawn | syntax.Promise},
		{"waits", syntax.Join},
		{"signals", syntax.Signal | syntax.Lock},
		{"parallel_marks", syntax.Parallel},
		{"subtests", syntax.Subtest},
		{"processes", syntax.Process},
		{"mocks", syntax.Mock},
		{"skips", syntax.Skip},
	}}
	blank := vector{naming: true}
	e.describe(&blank, &subject{}, &subject{})
	e.Names = blank.names
	return e
}

// vector collects numbers, or their names.
type vector struct {
	values []float32
	names  []string
	naming bool
}

func (v *vector) add(prefix, name string, value float64) {
	if v.naming {
		v.names = append(v.names, prefix+strings.ReplaceAll(name, "-", "_"))
	}
	v.values = append(v.values, float32(value))
}

// Extract returns a vector for each test of a file, given each one's hits.
func (e *Extractor) Extract(file *syntax.File, hits [][]rules.Hit) [][]float32 {
	c := counter{Extractor: e, tallies: map[*syntax.Node]*tally{}, names: map[string]*name{}}
	subjects := make([]subject, len(file.Tests))
	var whole subject
	lines := make([]int32, len(file.Tests))
	for i, t := range file.Tests {
		lines[i] = t.Node.Line
	}
	slices.Sort(lines)
	for i, t := range file.Tests {
		subjects[i] = c.subject(t, hits[i])
		earlier, _ := slices.BinarySearch(lines, t.Node.Line)
		subjects[i].position = (float64(earlier) + 0.5) / float64(len(lines))
		whole.tests++
		whole.waits += subjects[i].own.waits
		whole.unsteadyNames += subjects[i].unsteadyNames
		whole.distinctCalls += subjects[i].distinctCalls
		whole.findings += float64(len(hits[i]))
		whole.reach.add(&subjects[i].reach)
		whole.own.add(&subjects[i].own)
	}
	vectors := make([][]float32, len(subjects))
	for i := range subjects {
		v := vector{values: make([]float32, 0, len(e.Names))}
		e.describe(&v, &subjects[i], &whole)
		vectors[i] = v.values
	}
	return vectors
}

func (e *Extractor) describe(v *vector, s, file *subject) {
	e.describeHits(v, s.hits)
	for i, c := range e.counted {
		v.add("", c.name, s.reach.roles[i])
	}
	v.add("", "sleep_seconds", s.reach.sleepSeconds)
	v.add("", "shortest_wait_rate", s.reach.waitRate)
	v.add("", "complexity", s.complexity)
	v.add("", "lines", s.lines)
	v.add("", "size", s.own.nodes)
	v.add("", "size_with_helpers", s.reach.nodes)
	v.add("", "helpers", s.helpers)
	v.add("", "calls", s.own.calls)
	v.add("", "distinct_calls", s.distinctCalls)
	v.add("", "bare_calls", s.own.statements)
	v.add("", "loops", s.own.loops)
	v.add("", "open_loops", s.reach.openLoops)
	v.add("", "closures", s.own.closures)
	v.add("", "handlers", s.own.handlers)
	v.add("", "inequalities", s.own.inequalities)
	v.add("", "largest_number", s.own.largest)
	v.add("", "literal_share", s.own.literals/max(s.own.nodes, 1))
	v.add("", "outside_names", s.own.outside)
	v.add("", "outside_share", s.own.outside/max(s.own.nodes, 1))
	v.add("", "addresses", s.own.addresses)
	v.add("", "own_waits", s.own.waits)
	v.add("", "durations", s.own.durations)
	v.add("", "callback_assertions", s.own.callbackChecks)
	v.add("", "assertions_after_waits", s.own.lateChecks)
	v.add("", "comments", s.comments)
	v.add("", "decorators", s.decorators)
	v.add("", "declared_errors", s.declaredErrors)
	v.add("", "longest_wait", s.own.longestWait)
	v.add("", "timing_names", s.own.timingNames)
	v.add("", "rare_names", s.rareNames())
	v.add("", "title_topics", s.titleTopics.among(unsteady))
	v.add("", "title_plain_topics", s.titleTopics.among(plain))
	v.add("", "string_topics", s.own.stringTopics.among(unsteady))
	v.add("", "comment_topics", s.commentTopics.among(unsteady))
	v.add("", "mean_waits", file.waits/max(file.tests, 1))
	v.add("", "mean_unsteady_names", file.unsteadyNames/max(file.tests, 1))
	var diversity float64
	for i, t := range e.topics {
		v.add("words_", t.name, s.reach.topics[i])
		diversity += min(s.own.topics[i], 1)
	}
	for i, t := range e.topics {
		v.add("share_", t.name, s.own.topics[i]/max(s.own.nodes, 1))
	}
	v.add("", "word_diversity", diversity)
	v.add("", "name_length", s.nameLength)
	v.add("", "file_tests", file.tests)
	v.add("", "position", s.position)
	v.add("", "relative_calls", s.distinctCalls*file.tests/max(file.distinctCalls, 1))
	v.add("", "relative_findings", float64(len(s.hits))-file.findings/max(file.tests, 1))
	v.add("", "relative_size", s.own.nodes*file.tests/max(file.own.nodes, 1))
	for i, t := range e.topics {
		v.add("file_", t.name, file.reach.topics[i]/max(file.reach.nodes, 1))
	}
	for _, name := range []string{"go", "python", "java", "javascript"} {
		v.add("language_", name, flag(s.language == name))
	}
}

func (e *Extractor) describeHits(v *vector, hits []rules.Hit) {
	sum := func(value func(rules.Hit) float64) (total float64) {
		for _, h := range hits {
			total += value(h)
		}
		return total
	}
	var kinds, highest float64
	for _, rule := range e.rules {
		count := sum(func(h rules.Hit) float64 { return flag(h.Rule == rule) })
		v.add("rule_", rule.ID, count)
		kinds += min(count, 1)
	}
	for _, category := range []string{rules.Timing, rules.State, rules.Network, rules.Concurrency} {
		v.add("score_", category, sum(func(h rules.Hit) float64 { return flag(h.Rule.Category == category) * h.Weight() }))
	}
	for _, severity := range []string{rules.Low, rules.Medium, rules.Critical} {
		v.add("findings_", severity, sum(func(h rules.Hit) float64 { return flag(h.Severity == severity) }))
	}
	for _, h := range hits {
		highest = max(highest, h.Confidence)
	}
	count := max(float64(len(hits)), 1)
	mean := sum(func(h rules.Hit) float64 { return h.Confidence }) / count
	v.add("", "rule_diversity", kinds)
	v.add("", "confidence_max", highest)
	v.add("", "confidence_mean", mean)
	squares := sum(func(h rules.Hit) float64 { return (h.Confidence - mean) * (h.Confidence - mean) })
	v.add("", "confidence_spread", math.Sqrt(squares/count))
}

func flag(is bool) float64 {
	if is {
		return 1
	}
	return 0
}
