// Package experiment decides what to try on a test, and what the outcomes show. It
// knows no framework and starts no process: a [Bench] does that.
package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Condition is a way to run the test. The zero value is alone, once, and with nothing else changed.
type Condition struct {
	// Whole is the user's command, with all that it runs. It goes with no With, Times or Pin.
	Whole bool `json:"whole,omitempty"`
	// With are the tests that run before it, or after it if it Leads.
	With  []evidence.Test `json:"with,omitempty"`
	Leads bool            `json:"leads,omitempty"`
	// Shuffle is a seed for a framework that can order With only by one.
	Shuffle int64 `json:"shuffle,omitempty"`
	// Times is how often it runs in the one process, if more than once.
	Times int `json:"times,omitempty"`

	// Pin names a source of chance that is made to follow Seed: [evidence.Random],
	// [evidence.Unordered] or [evidence.Clock]. Each further attempt takes the next seed, where it can.
	Pin  evidence.Cause `json:"pin,omitempty"`
	Seed int            `json:"seed,omitempty"`

	Zone string    `json:"zone,omitempty"`
	At   time.Time `json:"at,omitzero"`
	// OneCPU confines it to one, and Busy has other processes compete for what it has.
	OneCPU bool `json:"one_cpu,omitempty"`
	Busy   bool `json:"busy,omitempty"`

	// Plain asks for the framework's own switches only, which make a shorter line
	// but may not give the condition. Processes, in a line, is how often to start it.
	Plain     bool `json:"-"`
	Processes int  `json:"-"`
}

// String says how the test runs, as the end of a sentence.
func (c Condition) String() string {
	var parts []string
	add := func(given bool, format string, args ...any) {
		if given {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(c.Whole, "in the whole command")
	add(len(c.With) > 0 && !c.Leads, "after %s", c.companions())
	add(len(c.With) > 0 && c.Leads, "before %s", c.companions())
	add(c.Times > 1, "repeated %d times in one process", c.Times)
	add(c.Pin != "", "with seed %d for %s", c.Seed, sourceNames[c.Pin])
	add(c.Zone != "", "in the zone %s", c.Zone)
	add(!c.At.IsZero(), "on %s", c.At.UTC().Format("Monday 2006-01-02 at 15:04 UTC"))
	add(c.OneCPU, "on one CPU")
	add(c.Busy, "under load")
	add(len(parts) == 0, "alone")
	return strings.Join(parts, ", ")
}

var sourceNames = map[evidence.Cause]string{
	evidence.Random: "random values", evidence.Unordered: "the order of maps and sets", evidence.Clock: "the instant",
}

func (c Condition) companions() string {
	const mostNamed = 3
	if len(c.With) > mostNamed {
		return text.Count(len(c.With), "other test")
	}
	var names []string
	for _, test := range c.With {
		names = append(names, test.Name)
	}
	return strings.Join(names, " and ")
}

// Sample is what one process showed.
type Sample struct {
	// Failed has the outcome of each of the test's attempts. It is empty if the test did not run.
	Failed []bool
	// Failure is the first of those that failed.
	Failure evidence.Result
	// Others are the failures of the other tests.
	Others []evidence.Result
	Took   time.Duration
}

// Ran reports whether the test passed or failed.
func (s Sample) Ran() bool { return len(s.Failed) > 0 }

// Fails reports whether any attempt failed.
func (s Sample) Fails() bool { return slices.Contains(s.Failed, true) }

// FailsAs reports whether it failed in that way, as [history.WayOf] has it.
func (s Sample) FailsAs(way string) bool { return s.Fails() && history.WayOf(s.Failure) == way }

// Passes reports whether any attempt passed.
func (s Sample) Passes() bool { return slices.Contains(s.Failed, false) }

// Attempts counts them.
func (s Sample) Attempts() (t evidence.Tally) {
	for _, failed := range s.Failed {
		t.Add(failed)
	}
	return t
}

// ErrUnsupported is a bench's error for a condition that it cannot bring about.
var ErrUnsupported = errors.New("this cannot be varied here")

// A Bench runs one test.
type Bench interface {
	// Run starts one process. Any error but [ErrUnsupported] ends the experiments.
	Run(ctx context.Context, c Condition) (Sample, error)
}

// Subject is what is known of the test beforehand.
type Subject struct {
	Test evidence.Test
	// Whole is a run of the whole command, and Before are the tests that ran before it there.
	Whole  Sample
	Before []evidence.Test
	// Shuffle is that run's seed, if it had a random order.
	Shuffle int64
	// Others are all the tests that can run with it, in their order.
	Others []evidence.Test
	// Sources are those that the bench can pin, the cheapest first.
	Sources []evidence.Cause

	// AsItFailed is the order in which history saw it fail, and FailedAt the time. Each may be zero.
	AsItFailed Condition
	FailedAt   time.Time
	Now        time.Time
}
