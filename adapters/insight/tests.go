package insight

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// TestRecord counts a test's failures, under its present name.
type TestRecord struct {
	Match
	// Failures counts the runs in which it had a failed attempt.
	Failures   int       `json:"failures"`
	LastFailed time.Time `json:"last_failed,omitzero"`
	// Message is the start of what it said then.
	Message string `json:"message,omitempty"`
	// Messages has the first 2,000 bytes of a message for each way in which it has failed, the latest first.
	Messages []string `json:"-"`
	// FormerNames are the other names under which it has failed.
	FormerNames []evidence.Test `json:"former_names,omitempty"`
}

// Tests returns each test that ever failed, those that failed most first.
func Tests(ctx context.Context, store flakewarden.Store, opts Options) ([]TestRecord, error) {
	records, err := ask(ctx, store, opts, func(all []*summary) (records []TestRecord, _ error) {
		for _, s := range all {
			failed, err := s.failedTests(ctx)
			if err != nil {
				return nil, err
			}
			records = slices.Grow(records, len(failed))
			for _, t := range failed {
				records = append(records, t.record(s.project))
			}
		}
		return records, nil
	})
	slices.SortFunc(records, func(a, b TestRecord) int {
		return cmp.Or(cmp.Compare(b.Failures, a.Failures), compareMatches(a.Match, b.Match))
	})
	return records, err
}

// failedTest is an entry in the list of all tests that have failed.
type failedTest struct {
	Test   evidence.Test
	Former []evidence.Test
	// Failures counts the runs, and Latest has the IDs of the last few, oldest first.
	Failures int
	Latest   []string
	Last     time.Time
	Ways     ways
}

// latestFailures bounds [failedTest.Latest].
const latestFailures = 25

func (t failedTest) record(project string) TestRecord {
	r := TestRecord{Match: Match{project, t.Test}, Failures: t.Failures, LastFailed: t.Last, FormerNames: t.Former}
	slices.SortStableFunc(t.Ways, func(a, b way) int { return a.Last.Compare(b.Last) })
	for _, w := range slices.Backward(t.Ways) {
		r.Messages = append(r.Messages, w.Message)
	}
	if len(r.Messages) > 0 {
		r.Message = text.Head(r.Messages[0], 300)
	}
	return r
}

// failedList builds the list, in the order of the tests' first failures.
type failedList struct {
	tests []failedTest
	place map[evidence.Test]int
}

func newFailedList(tests []failedTest) *failedList {
	l := &failedList{tests, make(map[evidence.Test]int, len(tests))}
	for i, t := range tests {
		l.place[t.Test] = i
	}
	return l
}

// add takes in a test's later failures.
func (l *failedList) add(later failedTest) {
	i, listed := l.place[later.Test]
	if !listed {
		l.place[later.Test], l.tests = len(l.tests), append(l.tests, later)
		return
	}
	t := &l.tests[i]
	t.Failures, t.Last, t.Ways = t.Failures+later.Failures, later.Last, t.Ways.join(later.Ways)
	t.Latest = append(t.Latest, later.Latest...)
	t.Latest = t.Latest[max(len(t.Latest)-latestFailures, 0):]
	for _, name := range later.Former {
		if !slices.Contains(t.Former, name) {
			t.Former = append(t.Former, name)
		}
	}
}

func (l *failedList) addRuns(runs []*readRun) []failedTest {
	for _, run := range runs {
		for _, s := range run.failed {
			t := failedTest{Test: s.test, Failures: 1, Latest: []string{run.ID}, Last: run.Time}
			t.Ways = t.Ways.with(s, run.info, func(message string) string { return message })
			if s.ranAs != s.test {
				t.Former = []evidence.Test{s.ranAs}
			}
			l.add(t)
		}
	}
	return l.tests
}

func (u *update) putFailedTests(ctx context.Context) error {
	u.shelf.put(recentPart, newFailedList(nil).addRuns(u.runs[u.settling:]))
	if u.settling == 0 {
		return nil
	}
	var settled []failedTest
	err := u.shelf.get(ctx, settledPart, &settled)
	u.shelf.put(settledPart, newFailedList(settled).addRuns(u.runs[:u.settling]))
	return err
}

func (s *summary) failedTests(ctx context.Context) ([]failedTest, error) {
	var settled, recent []failedTest
	if err := s.shelf.get(ctx, settledPart, &settled); err != nil {
		return nil, err
	}
	if err := s.shelf.get(ctx, recentPart, &recent); err != nil {
		return nil, err
	}
	all := newFailedList(settled)
	for _, t := range recent {
		all.add(t)
	}
	return all.tests, nil
}
