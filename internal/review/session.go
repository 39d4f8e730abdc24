package review

import (
	"context"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/judge"
	"github.com/flakewarden/flakewarden/route"
)

// Session is a coordinator's work on one run. It reads the quarantines once, and only if they are needed.
type Session struct {
	*Coordinator
	// Refused is the first plan that no router may make. The work goes on without it.
	Refused error

	run *evidence.Run
	now time.Time

	file     []route.Quarantine
	fileRead bool
	// live has the quarantines in force by test, and resolved those of some tests with their patterns.
	live, resolved map[evidence.Test][]route.Quarantine
	// inQueue is set for the tests that have one which is not only in the file.
	inQueue map[evidence.Test]bool
}

// Begin starts the work on a run.
func (co *Coordinator) Begin(run *evidence.Run) *Session {
	return &Session{Coordinator: co, run: run, now: co.Now(), resolved: map[evidence.Test][]route.Quarantine{}}
}

// filed returns the project's quarantines that are kept outside the queue: nil if they are unknown.
func (s *Session) filed(ctx context.Context) []route.Quarantine {
	if !s.fileRead {
		otherProject := func(q route.Quarantine) bool { return q.Project != s.run.Project }
		s.file, s.fileRead = slices.DeleteFunc(s.readFile(ctx), otherProject), true
	}
	return s.file
}

func (co *Coordinator) readFile(ctx context.Context) []route.Quarantine {
	if co.Filed == nil {
		return nil
	}
	filed, err := co.Filed(ctx)
	if err != nil {
		co.Logger.WarnContext(ctx, "some quarantines could not be read, and do not apply", "error", err)
	}
	return slices.Clone(filed)
}

// load reads the quarantines in force.
func (s *Session) load(ctx context.Context) error {
	if s.live != nil {
		return nil
	}
	approved, filed, err := s.Queue.InForce(ctx, []string{s.run.Project}, s.filed(ctx))
	if err != nil {
		return err
	}
	s.live, s.inQueue = map[evidence.Test][]route.Quarantine{}, map[evidence.Test]bool{}
	for i, q := range append(approved, filed...) {
		s.live[q.Test] = append(s.live[q.Test], q)
		s.inQueue[q.Test] = s.inQueue[q.Test] || i < len(approved)
	}
	return nil
}

// inForce returns the test's quarantines, one for each pattern.
func (s *Session) inForce(ctx context.Context, test evidence.Test) ([]route.Quarantine, error) {
	if err := s.load(ctx); err != nil {
		return nil, err
	}
	found, done := s.resolved[test]
	if done || len(s.live[test]) == 0 {
		return found, nil
	}
	found, err := WithPatterns(ctx, s.Store, s.live[test])
	s.resolved[test] = found
	return found, err
}

// Quarantines returns what the judge needs to know of them, for each test that failed. It writes nothing.
func (s *Session) Quarantines(
	ctx context.Context, cases []*evidence.Case,
) (map[evidence.Test]judge.Quarantines, error) {
	found := map[evidence.Test]judge.Quarantines{}
	var tests []evidence.Test
	for _, c := range cases {
		inForce, err := s.inForce(ctx, c.Test)
		if err != nil {
			return nil, err
		}
		if never := s.never(c.Test); never || len(inForce) > 0 {
			found[c.Test] = judge.Quarantines{InForce: inForce, Never: never}
		}
		if len(inForce) > 0 {
			tests = append(tests, c.Test)
		}
	}
	histories, err := s.histories(ctx, tests, history.LongWindow)
	if err != nil {
		return nil, err
	}
	for i, test := range tests {
		q := found[test]
		q.History = histories[i]
		found[test] = q
	}
	return found, ctx.Err()
}

// histories returns the history of each test, up to and with the run if that is recorded.
func (s *Session) histories(ctx context.Context, tests []evidence.Test, limit int) ([]evidence.History, error) {
	q := evidence.HistoryQuery{Project: s.run.Project, Tests: tests, Until: s.run.Time, Limit: limit}
	histories, err := history.Read(ctx, s.Store, q)
	for i, h := range histories {
		histories[i] = history.FreshOrFailing(h)
	}
	return histories, err
}

func (co *Coordinator) never(test evidence.Test) bool { return co.Never != nil && co.Never(test) }
