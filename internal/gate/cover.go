package gate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

// Cover is what quarantines say about one failed test. Its zero value is nothing.
type Cover struct {
	// ID is that of the quarantine, if live ones cover every failed attempt and the failure is not steady.
	ID string
	// Steady is set if they would cover it, but the failure has turned steady.
	Steady bool
	// Reason is a sentence on why the test's quarantine does or does not apply.
	Reason string

	// recurrences has the live quarantines whose failure came, whether or not they cover it.
	recurrences []route.Recurrence
}

// steadyWindow is long enough to hold one branch's last runs among those of a busy project.
const steadyWindow = 1000

// Covers returns the cover of each of the failed tests of one run. It writes nothing.
func (g *Gate) Covers(ctx context.Context, cases []*evidence.Case) (map[evidence.Test]Cover, error) {
	if len(cases) == 0 {
		return nil, nil
	}
	run := cases[0].Run
	approved, err := g.approved(ctx, cases)
	if err != nil {
		return nil, err
	}
	var tests []evidence.Test
	cases = slices.DeleteFunc(slices.Clone(cases), func(c *evidence.Case) bool { return len(approved[c.Test]) == 0 })
	for _, c := range cases {
		tests = append(tests, c.Test)
	}
	histories, err := g.histories(ctx, run, tests, steadyWindow)
	if err != nil {
		return nil, err
	}
	now := g.Now()
	covers := make(map[evidence.Test]Cover, len(cases))
	for i, c := range cases {
		covers[c.Test] = cover(c, approved[c.Test], histories[i], now)
	}
	return covers, nil
}

// approved returns the failed tests' quarantines that are live by the clock, the queue's first.
func (g *Gate) approved(ctx context.Context, cases []*evidence.Case) (map[evidence.Test][]route.Quarantine, error) {
	project := cases[0].Run.Project
	approved, filed, err := g.Queue.InForce(ctx, []string{project}, g.filed(ctx, project, cases))
	if err != nil {
		return nil, err
	}
	byTest := map[evidence.Test][]route.Quarantine{}
	for _, q := range slices.Concat(approved, filed) {
		byTest[q.Test] = append(byTest[q.Test], q)
	}
	return byTest, ctx.Err()
}

// filed returns the failed tests' quarantines that are kept outside the queue.
func (g *Gate) filed(ctx context.Context, project string, cases []*evidence.Case) []route.Quarantine {
	if g.Filed == nil {
		return nil
	}
	filed, err := g.Filed(ctx)
	if err != nil {
		g.Logger.WarnContext(ctx, "some quarantines could not be read, and do not apply", "error", err)
	}
	failed := map[evidence.Test]bool{}
	for _, c := range cases {
		failed[c.Test] = true
	}
	return slices.DeleteFunc(slices.Clone(filed), func(q route.Quarantine) bool {
		return q.Project != project || !failed[q.Test]
	})
}

func cover(c *evidence.Case, quarantines []route.Quarantine, h evidence.History, now time.Time) Cover {
	if c.Run.Time.After(now) {
		now = c.Run.Time
	}
	var found Cover
	var gap string
	for _, signature := range signatures(c) {
		same := func(q route.Quarantine) bool { return q.Signature == signature }
		at := slices.IndexFunc(quarantines, func(q route.Quarantine) bool { return same(q) && q.Live(now) })
		if at < 0 {
			gap = fmt.Sprintf("Quarantine %s is for another failure of this test, and does not cover this one.", quarantines[0].ID())
			if at = slices.IndexFunc(quarantines, same); at >= 0 {
				gap = fmt.Sprintf("Quarantine %s expired on %s, before this run.", quarantines[at].ID(), quarantines[at].Expires.Format(time.DateOnly))
			}
			continue
		}
		q := quarantines[at]
		how, onMain := history.TurnedSteady(c, h, approval(q))
		recurrence := route.Recurrence{Quarantine: q}
		if onMain {
			recurrence.Steady = how
		}
		found.recurrences = append(found.recurrences, recurrence)
		if how != "" {
			found.Steady, found.Reason = true, steadyReason(q, how)
		}
	}
	switch {
	case found.Steady:
	case gap != "":
		found.Reason = gap
	case len(found.recurrences) > 0:
		q := found.recurrences[0].Quarantine
		found.ID = q.ID()
		found.Reason = fmt.Sprintf("Quarantine %s covers this exact failure: %s approved it on %s, until %s.",
			found.ID, text.Line(q.ApprovedBy, 200), q.ApprovedAt.Format(time.DateOnly), q.Expires.Format(time.DateOnly))
	}
	return found
}

func steadyReason(q route.Quarantine, how string) string {
	reason := fmt.Sprintf("Quarantine %s does not cover a failure that has turned steady: %s", q.ID(), how)
	if q.FlakeRate > 0 {
		reason += fmt.Sprintf(", against %s of runs when it was approved", percent(q.FlakeRate))
	}
	return reason + "."
}

func approval(q route.Quarantine) history.Approval {
	return history.Approval{Signature: q.Signature, FlakeRate: q.FlakeRate, LastRun: q.LastSeen.Run, LastTime: q.LastSeen.Time}
}
