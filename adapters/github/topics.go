package github

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/adapters/render"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

const (
	flakeKind, defectKind = "flake", "defect"

	// defectAge is how long a verdict on the main branch can still open an issue.
	defectAge = 7 * 24 * time.Hour
	// retiredAge is how long a test must go unrun, while others run, to count as removed.
	retiredAge = 30 * 24 * time.Hour
	testsShown = 10
)

// subject is what an issue is about. It is kept in the issue, so that it outlives any store.
type subject struct {
	Kind    string `json:"kind"`
	Project string `json:"project,omitempty"`
	// Keys stand for the tests, whatever their variant or subtest. The tests of one
	// cause change over time, so any key in common makes two subjects one.
	Keys []string `json:"keys"`
	// Tests are the first few, whose histories tell when it is gone.
	Tests []evidence.Test `json:"tests"`
}

func (t *tracker) newSubject(kind string, tests []evidence.Test) subject {
	const maxKeys = 200
	s, room := subject{Kind: kind, Project: t.options.Project}, 4000
	for _, test := range tests {
		parent, _, _ := strings.Cut(test.Name, "/")
		if kind == defectKind || strings.Contains(parent, " ") { // A slash in a sentence marks no subtest.
			parent = test.Name
		}
		if key := record.Digest(test.Suite, parent)[:12]; len(s.Keys) < maxKeys && !slices.Contains(s.Keys, key) {
			s.Keys = append(s.Keys, key)
		}
		if room -= len(test.String()); room >= 0 && len(s.Tests) < testsShown && !slices.Contains(s.Tests, test) {
			s.Tests = append(s.Tests, test)
		}
	}
	return s
}

// renamed returns the subject with the names that its tests have got since the given time.
func (t *tracker) renamed(s subject, since time.Time) subject {
	for i, test := range s.Tests {
		if now := t.renames.Current(test, since); now != test {
			s.Tests[i] = now
			s.Keys = append(s.Keys, t.newSubject(s.Kind, []evidence.Test{now}).Keys...)
		}
	}
	return s
}

func (s subject) overlaps(other subject) bool {
	shared := func(key string) bool { return slices.Contains(other.Keys, key) }
	return s.Kind == other.Kind && slices.ContainsFunc(s.Keys, shared)
}

func (s subject) marker() string {
	data, _ := json.Marshal(s) // Strings always encode.
	return marker("issue", base64.StdEncoding.EncodeToString(data))
}

func parseSubject(body string) (s subject, ok bool) {
	value, ok := marked(body, "issue")
	data, err := base64.StdEncoding.DecodeString(value)
	return s, ok && err == nil && json.Unmarshal(data, &s) == nil
}

// topic is something that may deserve an issue.
type topic struct {
	subject            subject
	title, body        string
	owner, ownerCommit string
	// hits are the runs that it failed, oldest first.
	hits []*evidence.RunInfo
	// minor is too small to open an issue, though one that is open is kept current.
	minor bool
}

func (t *tracker) flakeTopic(f insight.Flake) topic {
	tests := f.Tests
	if len(tests) == 0 {
		tests = []evidence.Test{f.Test}
	}
	s := t.newSubject(flakeKind, tests)
	var body strings.Builder
	body.WriteString(s.marker() + "This fails now and then, with no change to explain it.\n\n")
	body.WriteString(testList(tests, f.Message))
	fmt.Fprintf(&body, "\n| Impact | Share of all flakes | Builds | Commits | Branches | People | Time lost |\n"+
		"|--:|--:|--:|--:|--:|--:|--:|\n"+
		"| %.1f | %.0f%% | %d | %d | %d | %d | %s |\n\n",
		f.Score, 100*f.Share, f.Builds, f.Commits, f.Branches, f.People, time.Duration(f.Seconds)*time.Second)
	if len(f.Runs) > 0 {
		fmt.Fprintf(&body, "- Last seen %s.\n", sighting(f.Runs[len(f.Runs)-1]))
	}
	if f.Owner != "" {
		fmt.Fprintf(&body, "- Suggested owner: %s. %s\n", escape.Code(f.Owner, nameLimit), escape.Prose(f.Reason, 500))
	}
	if d := f.Diagnosis; d != nil {
		fmt.Fprintf(&body, "\n**Cause:** %s. %s\n\n%s", escape.Code(string(d.Cause), nameLimit),
			escape.Prose(d.Fix, 500), bullets(d.Reasons))
		body.WriteString(render.ReproduceSection(d.Command))
	}
	body.WriteString("\nflakewarden rewrites this text, and closes the issue once enough runs have passed.\n")
	return topic{s, title("Flaky test", tests), body.String(), f.Owner, f.Commit, f.Runs, f.Score < t.options.MinImpact}
}

// title needs little escaping: GitHub shows a title as text, but for code spans.
func title(kind string, tests []evidence.Test) string {
	name := escape.Inert(strings.ReplaceAll(text.Line(tests[0].String(), 180), "`", "'"))
	if len(tests) > 1 {
		return fmt.Sprintf("%s: `%s` and %d more", kind, name, len(tests)-1)
	}
	return kind + ": `" + name + "`"
}

func testList(tests []evidence.Test, message string) string {
	var out strings.Builder
	for _, test := range tests[:min(len(tests), testsShown)] {
		fmt.Fprintf(&out, "- %s\n", escape.Code(test.String(), nameLimit))
	}
	if more := len(tests) - testsShown; more > 0 {
		fmt.Fprintf(&out, "- and %d more\n", more)
	}
	if message != "" {
		out.WriteString("\n" + escape.Fence(message, "text", 1000))
	}
	return out.String()
}

func sighting(run *evidence.RunInfo) string {
	said := fmt.Sprintf("on %s in run %s", run.Time.UTC().Format(time.DateOnly), escape.Code(run.ID, nameLimit))
	if run.Commit != "" {
		said += ", at " + escape.Code(text.ShortCommit(run.Commit), nameLimit)
	}
	return said
}

// defects returns a topic for each cause of the real defects that still fail on the main branch.
func (t *tracker) defects(ctx context.Context, e *flakewarden.Engine) ([]topic, error) {
	assessments, err := e.Assessments(ctx, []string{t.options.Project})
	if err != nil {
		return nil, err
	}
	var verdicts []evidence.Verdict
	seen := map[evidence.Test]bool{}
	for _, a := range slices.Backward(assessments) {
		if !history.IsMain(a.Branch, t.options.MainBranch) || t.config.Now().Sub(a.Time) > defectAge {
			continue
		}
		for _, v := range a.Verdicts {
			broken := v.Label == evidence.RealDefect || v.Cause == evidence.OutsideChange
			if !seen[v.Test()] && broken && !v.FollowsSubtests {
				verdicts = append(verdicts, v)
			}
			seen[v.Test()] = true
		}
	}
	var topics []topic
	for _, group := range render.Breakages(verdicts) {
		var tests []evidence.Test
		for _, v := range group {
			tests = append(tests, v.Test())
		}
		histories, err := t.histories(ctx, tests)
		if err != nil {
			return nil, err
		}
		for i, h := range histories {
			if hits := t.failingOnMain(h); len(hits) > 0 {
				topics = append(topics, t.defectTopic(group[i], tests[i:], hits))
				break
			}
		}
	}
	return topics, nil
}

func (t *tracker) defectTopic(v evidence.Verdict, tests []evidence.Test, hits []*evidence.RunInfo) topic {
	s, first := t.newSubject(defectKind, tests), hits[0]
	about := topic{subject: s, title: title("Broken on the main branch", tests), owner: v.Owner, hits: hits}
	what := "A real defect fails"
	switch {
	case v.Unexplained():
		what = "An unexplained failure came"
	case v.Cause == evidence.OutsideChange:
		what = "A change outside the repository broke tests"
	default: // Only evidence makes it the author's.
		about.owner, about.ownerCommit = first.Author, first.Commit
	}
	about.body = fmt.Sprintf("%s%s on %s, first %s.\n\n%s\n**Why:**\n\n%s\n"+
		"flakewarden rewrites this text, and closes the issue once the branch passes.\n",
		s.marker(), what, escape.Code(cmp.Or(first.Branch, "the main branch"), nameLimit), sighting(first),
		testList(tests, v.Message), bullets(v.Reasons)+render.ReproduceSection(v.Reproduce))
	return about
}

// histories returns what can be believed of the tests.
func (t *tracker) histories(ctx context.Context, tests []evidence.Test) ([]evidence.History, error) {
	q := evidence.HistoryQuery{Project: t.options.Project, Tests: tests, Until: t.config.Now(), Limit: history.LongWindow}
	histories, err := history.Read(ctx, t.store, q)
	for i, h := range histories {
		histories[i] = history.Trusted(h)
	}
	return histories, err
}

// failingOnMain returns the main branch's runs since the test last passed there, oldest first.
func (t *tracker) failingOnMain(h evidence.History) (hits []*evidence.RunInfo) {
	for _, o := range h {
		switch {
		case !history.IsMain(o.Run.Branch, t.options.MainBranch):
		case o.Failed():
			hits = append(hits, o.Run)
		case o.Passed():
			hits = nil
		}
	}
	return hits
}

// gone says how history shows that the subject's failure has stopped, or returns "".
func (t *tracker) gone(ctx context.Context, s subject) (why string, err error) {
	histories, err := t.histories(ctx, s.Tests)
	if err != nil {
		return "", err
	}
	onMain := func(o evidence.Observation) bool { return history.IsMain(o.Run.Branch, t.options.MainBranch) }
	var newest time.Time
	query := evidence.RunQuery{
		Projects: []string{t.options.Project}, Until: t.config.Now(), Limit: 1, FailedTestsOnly: true,
	}
	for run, err := range t.store.Runs(ctx, query) {
		if err != nil {
			return "", err
		}
		newest = run.Time
	}
	for i, h := range histories {
		var reason string
		switch failing := t.failingOnMain(h); {
		case len(h) == 0: // A lost store is no fix.
		case newest.Sub(h[len(h)-1].Run.Time) > retiredAge && s.Tests[i].Name != "":
			reason = "it has not run for 30 days."
		case s.Tests[i].Name == "" && len(failing) > 0:
			reason, err = t.suiteRan(ctx, s.Tests[i], failing[len(failing)-1])
		case len(failing) > 0:
		case s.Kind == flakeKind:
			reason = t.stoppedFlaking(s.Tests[i], h)
		case slices.ContainsFunc(h, onMain):
			reason = "it passes on the main branch again."
		}
		if reason == "" {
			return "", err
		}
		why = cmp.Or(why, reason)
	}
	return why, nil
}

// stoppedFlaking asks for so many passes that a test which still flaked as before would seldom get them.
func (t *tracker) stoppedFlaking(test evidence.Test, h evidence.History) string {
	flaked := history.Track{Test: test, History: h}.Flaked(t.options.MainBranch)
	after := 0
	if len(flaked) > 0 {
		after = 1 + slices.IndexFunc(h, func(o evidence.Observation) bool { return o.Run == flaked[len(flaked)-1].Run })
	}
	passes := 0
	for _, o := range h[after:] {
		if !o.Failed() && o.Passed() {
			passes++
		}
	}
	if passes < history.PassesNeeded(history.FlakeRate(h[:after], t.options.MainBranch, evidence.Signature{}).Share()) {
		return ""
	}
	return fmt.Sprintf("it has passed %s since it last flaked, which makes a fix 95%% certain.", text.Count(passes, "run"))
}

// suiteRan stands in for the pass that a suite's own failure, such as its build's, never gets.
func (t *tracker) suiteRan(ctx context.Context, suite evidence.Test, failed *evidence.RunInfo) (string, error) {
	query := evidence.RunQuery{Projects: []string{t.options.Project}, Since: failed.Time.Add(time.Millisecond)}
	for run, err := range t.store.Runs(ctx, query) {
		if err != nil {
			return "", err
		}
		passed := func(r evidence.Result) bool {
			return r.Suite == suite.Suite && r.Variant == suite.Variant && r.Outcome == evidence.Pass
		}
		if !run.Untrusted && history.IsMain(run.Branch, t.options.MainBranch) && slices.ContainsFunc(run.Results, passed) {
			return "the suite runs on the main branch again.", nil
		}
	}
	return "", nil
}
