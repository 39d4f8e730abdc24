package experiment

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// A step tries one thing, and reports whether that has ended the search.
type step func(*search, context.Context) bool

// Diagnose looks for a condition that decides whether the test fails. It varies one
// thing at a time, the cheapest first, and stops at the first that a control bears out.
func Diagnose(ctx context.Context, bench Bench, subject Subject, sayf func(string, ...any)) Finding {
	return newSearch(bench, subject, sayf).take(ctx,
		(*search).asItFailed, (*search).repeated, (*search).likelyOrders, (*search).zones, (*search).manyTimes,
		(*search).someOrders, (*search).manyProcesses, (*search).dates, (*search).load, (*search).moreOrders,
		(*search).wholeCommand,
	)
}

// Order is [Diagnose] for a test that is suspected of failing in one order, [Subject.AsItFailed]. It tries no more.
func Order(ctx context.Context, bench Bench, subject Subject, sayf func(string, ...any)) Finding {
	return newSearch(bench, subject, sayf).take(ctx, (*search).failingOrder, (*search).missingSetup)
}

// Stress is the cheap part of [Diagnose], for a test that is not known to fail: alone, and repeated.
func Stress(ctx context.Context, bench Bench, subject Subject, sayf func(string, ...any)) Finding {
	return newSearch(bench, subject, sayf).take(ctx, (*search).ownOrder, (*search).stress)
}

// Reproduce is [Stress] for one who needs only a cheap way to make the test fail, and not its cause.
func Reproduce(ctx context.Context, bench Bench, subject Subject, sayf func(string, ...any)) Finding {
	s := newSearch(bench, subject, sayf)
	s.hasty = true
	return s.take(ctx, (*search).ownOrder, (*search).stress)
}

func (s *search) take(ctx context.Context, steps ...step) Finding {
	const firstControls = 2
	if !s.runControl(ctx) && !s.stopped() {
		s.control = Condition{Whole: true} // It cannot be picked out.
	}
	s.runControlUpTo(ctx, firstControls)
	for _, step := range steps {
		if s.steady.Runs == 0 || s.controlIsMixed() {
			break
		}
		if step(s, ctx) {
			return s.found
		}
	}
	s.concludeWithoutCause(ctx)
	return s.found
}

func (s *search) concludeWithoutCause(ctx context.Context) {
	const leastForAlways = 5
	if s.steady.Failures > 0 {
		s.runControlUpTo(ctx, leastForAlways)
	}
	control := comparison{Condition: s.control, Tally: s.steady, failure: s.found.Failure}
	switch {
	case s.controlIsMixed():
		if !s.bySource(ctx) {
			s.worseUnderLoad(ctx)
		}
	case s.steady.Failures >= leastForAlways && !s.passed && !s.stopped():
		s.settle(evidence.Always, control)
		s.found.Reason = fmt.Sprintf("It failed all %s, whatever was varied.", text.Count(s.runs, "run"))
	case s.steady.Failures > 0:
		s.settle(evidence.Unknown, control)
		s.found.Reason = fmt.Sprintf("It failed %s, and nothing was shown to make it pass.", control)
	case !s.found.Reproduced:
		s.found.Reason = fmt.Sprintf("It passed all %s.", text.Count(s.runs, "run"))
	case s.found.Reason == "":
		s.found.Reason = fmt.Sprintf("It failed %s, but too seldom for a control to show why.", s.found.Repeat)
	}
}

// try runs a condition and, if the outcome is not the control's, puts that to the test.
func (s *search) try(ctx context.Context, cause evidence.Cause, c Condition) bool {
	return !s.controlIsMixed() && s.differs(s.run(ctx, c)) && s.claim(ctx, cause, c)
}

// claim gives the cause, if a control bears it out.
func (s *search) claim(ctx context.Context, cause evidence.Cause, c Condition) bool {
	trial, differs := s.confirm(ctx, c, Sample.Fails)
	if differs {
		s.conclude(cause, trial)
	}
	return differs
}

// vary returns the control with one thing changed.
func (s *search) vary(change func(*Condition)) Condition {
	c := s.control
	change(&c)
	return c
}

// asItFailed starts from what history holds.
func (s *search) asItFailed(ctx context.Context) bool {
	const recent = 10 * time.Minute
	if s.failingOrder(ctx) {
		return true
	}
	// Moving the clock is slow, so it comes early only where history points to it.
	return !s.AsItFailed.At.IsZero() && s.Now.Sub(s.AsItFailed.At) > recent && s.tryDate(ctx, s.AsItFailed.At)
}

// zones are far from UTC on both sides, off the hour, and with summer time.
func (s *search) zones(ctx context.Context) bool {
	zones := []string{"Pacific/Kiritimati", "Pacific/Pago_Pago", "America/St_Johns", "Europe/Berlin", "UTC"}
	return slices.ContainsFunc(zones, func(zone string) bool {
		return s.try(ctx, evidence.TimeZone, s.vary(func(c *Condition) { c.Zone = zone }))
	})
}

func (s *search) dates(ctx context.Context) bool {
	return slices.ContainsFunc(awkwardDates(s.Now, s.FailedAt), func(at time.Time) bool { return s.tryDate(ctx, at) })
}

func (s *search) tryDate(ctx context.Context, at time.Time) bool {
	on := func(at time.Time) Condition { return s.vary(func(c *Condition) { c.At = at }) }
	if s.clockHarms || s.controlIsMixed() || !s.differs(s.run(ctx, on(at))) {
		return false
	}
	// What moves the clock can break a test by itself, so it is tried with the true time too.
	if s.clockHarms = s.differs(s.run(ctx, on(s.Now))); s.clockHarms {
		s.found.Untried = append(s.found.Untried, "other dates, since any moving of the clock changes its outcome")
		return false
	}
	return s.claim(ctx, evidence.Clock, on(at))
}

// awkwardDates returns moments that between them cover each part of a day, a week and a
// month, both halves of a year, a leap day, and the past. All but the last are near, since
// certificates and the like run out.
func awkwardDates(now, failedAt time.Time) (dates []time.Time) {
	if !failedAt.IsZero() {
		dates = append(dates, failedAt)
	}
	now = now.UTC()
	next := func(hour, minute int, fits func(time.Time) bool) {
		day := time.Date(now.Year(), now.Month(), now.Day()+1, hour, minute, 0, 0, time.UTC)
		for !fits(day) {
			day = day.AddDate(0, 0, 1)
		}
		dates = append(dates, day)
	}
	next(23, 40, func(t time.Time) bool { return t.Weekday() == time.Saturday })
	next(0, 20, func(t time.Time) bool { return t.Weekday() == time.Sunday })
	next(12, 10, func(t time.Time) bool { return t.Weekday() == time.Wednesday && t.Day() > 12 && t.Day() < 25 })
	next(6, 30, func(t time.Time) bool { return t.Day() == 1 })
	next(18, 0, func(t time.Time) bool { return t.Day() == 31 && t.Month() == time.March })
	next(15, 0, func(t time.Time) bool { return t.Day() == 31 && t.Month() == time.December })
	next(9, 0, func(t time.Time) bool { return t.Day() == 15 && t.Month() == time.July })
	next(3, 0, func(t time.Time) bool { return t.Day() == 29 && t.Month() == time.February })
	return append(dates, now.AddDate(0, -13, -3).Truncate(time.Hour))
}

// load seldom fails a test every time, so each run is a batch if the test can be repeated.
func (s *search) load(ctx context.Context) bool {
	const slowdown = 4
	if s.batch > 0 && !s.controlFails() {
		control, steady := s.control, s.steady
		defer func() { s.control, s.steady = control, steady }()
		s.control.Times, s.steady = min(s.batch, s.affordable(largestBatch)/slowdown, 5*firstBatch), evidence.Tally{}
		if !s.runControl(ctx) || s.controlFails() {
			return false
		}
	}
	for _, c := range []struct{ oneCPU, busy bool }{{true, false}, {false, true}, {true, true}, {true, true}} {
		loaded := s.vary(func(v *Condition) { v.OneCPU, v.Busy = c.oneCPU, c.busy })
		if (!c.busy || !s.controlFails()) && s.try(ctx, evidence.Load, loaded) {
			return true
		}
	}
	return false
}

// wholeCommand is for a failure that needs more than the tests which can be picked out.
func (s *search) wholeCommand(ctx context.Context) bool {
	const tries = 3
	for range tries {
		if !s.control.Whole && !s.controlFails() && s.try(ctx, evidence.Unknown, Condition{Whole: true}) {
			return true
		}
	}
	return false
}
