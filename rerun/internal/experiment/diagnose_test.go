package experiment

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

var today = time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC)

// attempt is what a simulated test can see.
type attempt struct {
	Condition
	n int
	// draw returns a value from a source of chance, or from one that cannot be pinned. perProcess is drawn once.
	draw       func(source evidence.Cause) float64
	perProcess float64
}

func (a attempt) after(name string) bool {
	return a.Whole && name < "t30" || slices.Contains(a.With, evidence.Test{Suite: "s", Name: name})
}

// model is a bench whose test fails when a function says so. It comes in the middle of 60 others.
type model struct {
	fails   func(attempt) bool
	dice    *rand.Rand
	attempt time.Duration
	// left counts the runs down to an error, if it is above zero.
	left int
}

var errStop = errors.New("stop")

func (m *model) Run(_ context.Context, c Condition) (s Sample, err error) {
	if m.left--; m.left == 0 {
		return s, errStop
	}
	seeded := func(seed int) float64 { return rand.New(rand.NewPCG(uint64(seed), 7)).Float64() }
	a := attempt{Condition: c, perProcess: m.dice.Float64()}
	if c.Pin == evidence.Unordered {
		a.perProcess = seeded(c.Seed)
	}
	a.draw = func(source evidence.Cause) float64 {
		if source == c.Pin {
			return seeded(c.Seed + a.n)
		}
		return m.dice.Float64()
	}
	for a.n = 0; a.n < max(c.Times, 1); a.n++ {
		s.Failed = append(s.Failed, m.fails(a))
	}
	s.Took = 300*time.Millisecond + time.Duration(a.n)*max(m.attempt, 100*time.Microsecond)
	return s, nil
}

func (m *model) diagnose(t *testing.T) Finding {
	subject := Subject{
		Test: evidence.Test{Suite: "s", Name: "victim"}, Now: today,
		Sources: []evidence.Cause{evidence.Random, evidence.Unordered, evidence.Clock},
	}
	for i := range 60 {
		subject.Others = append(subject.Others, evidence.Test{Suite: "s", Name: fmt.Sprintf("t%02d", i)})
	}
	subject.Before = subject.Others[:30]
	subject.Whole, _ = m.Run(t.Context(), Condition{Whole: true})
	return Diagnose(t.Context(), m, subject, func(string, ...any) {})
}

func TestEachCauseIsFoundAndNoOtherIsClaimed(t *testing.T) {
	const other evidence.Cause = "other"
	for name, c := range map[string]struct {
		fails    func(attempt) bool
		cause    evidence.Cause
		culprits string
	}{
		"an earlier polluter": {func(a attempt) bool { return a.after("t07") }, evidence.Polluter, "[s t07]"},
		"a later polluter":    {func(a attempt) bool { return a.after("t51") }, evidence.Polluter, "[s t51]"},
		"two together":        {func(a attempt) bool { return a.after("t03") && a.after("t44") }, evidence.Polluter, "[s t03 s t44]"},
		"with a cleaner":      {func(a attempt) bool { return a.after("t40") && !a.after("t41") }, evidence.Polluter, "[s t40]"},
		"and itself":          {func(a attempt) bool { return a.after("t40") || a.n > 0 }, evidence.Polluter, "[s t40]"},
		"needs set-up":        {func(a attempt) bool { return !a.after("t12") }, evidence.NeedsSetup, "[s t12]"},
		"second run":          {func(a attempt) bool { return a.n > 0 }, evidence.SecondRun, "[]"},
		"seventh run":         {func(a attempt) bool { return a.n >= 6 }, evidence.SecondRun, "[]"},
		"every other run":     {func(a attempt) bool { return a.n%2 == 1 }, evidence.SecondRun, "[]"},
		"a fixed seed": {func(a attempt) bool {
			return a.Pin == evidence.Random && a.draw(a.Pin) < 0.1 || a.Pin != evidence.Random && a.n%10 == 5
		}, evidence.Random, "[]"},
		"often random":      {func(a attempt) bool { return a.draw(evidence.Random) < 0.7 }, evidence.Random, "[]"},
		"seldom random":     {func(a attempt) bool { return a.draw(evidence.Random) < 0.002 }, evidence.Random, "[]"},
		"a map":             {func(a attempt) bool { return a.draw(evidence.Unordered) < 0.2 }, evidence.Unordered, "[]"},
		"a hash seed":       {func(a attempt) bool { return a.perProcess < 0.3 }, evidence.Unordered, "[]"},
		"an instant":        {func(a attempt) bool { return a.draw(evidence.Clock) < 0.05 }, evidence.Clock, "[]"},
		"west of UTC":       {func(a attempt) bool { return a.Zone == "Pacific/Pago_Pago" }, evidence.TimeZone, "[]"},
		"all zones but one": {func(a attempt) bool { return a.Zone != "Europe/Berlin" }, evidence.TimeZone, "[]"},
		"on Sundays":        {func(a attempt) bool { return !a.At.IsZero() && a.At.Weekday() == time.Sunday }, evidence.Clock, "[]"},
		"since last year":   {func(a attempt) bool { return a.At.IsZero() || a.At.Year() > 2025 }, evidence.Clock, "[]"},
		"any moved clock":   {func(a attempt) bool { return !a.At.IsZero() }, evidence.Unknown, "[]"},
		"under load":        {func(a attempt) bool { return a.Busy && a.draw(other) < 0.8 }, evidence.Load, "[]"},
		"seldom under load": {func(a attempt) bool { return a.Busy && a.draw(other) < 0.05 }, evidence.Load, "[]"},
		"always":            {func(attempt) bool { return true }, evidence.Always, "[]"},
		"a race":            {func(a attempt) bool { return a.draw(other) < 0.3 }, evidence.Unknown, "[]"},
		"a rare race":       {func(a attempt) bool { return a.draw(other) < 0.02 }, evidence.Unknown, "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			const tries = 40
			right, wrong := 0, 0
			for seed := range uint64(tries) {
				found := (&model{fails: c.fails, dice: rand.New(rand.NewPCG(seed, 1))}).diagnose(t)
				if found.Reproduced && found.Cause == c.cause && fmt.Sprint(found.Culprits) == c.culprits {
					right++
				} else if found.Cause != evidence.Unknown {
					wrong++
					t.Log(found.Cause, found.Reason)
				}
			}
			assert.GreaterOrEqual(t, right, tries*9/10)
			assert.LessOrEqual(t, wrong, tries/20)
		})
	}
}

func TestASlowTestIsRepeatedOnlyAsOftenAsThereIsTimeFor(t *testing.T) {
	most := 0
	m := &model{dice: rand.New(rand.NewPCG(1, 1)), attempt: 100 * time.Millisecond, fails: func(a attempt) bool {
		most = max(most, a.Times)
		return a.perProcess < 0.1
	}}
	assert.Equal(t, evidence.Unordered, m.diagnose(t).Cause)
	assert.LessOrEqual(t, most, 50)
}

func TestASoundTestHasNoCause(t *testing.T) {
	found := (&model{fails: func(attempt) bool { return false }, dice: rand.New(rand.NewPCG(1, 1))}).diagnose(t)
	assert.False(t, found.Reproduced)
	assert.Equal(t, evidence.Unknown, found.Cause)
	assert.Empty(t, found.Lines)
	assert.Regexp(t, `^It passed all \d+ runs`, found.Reason)
}

func TestASearchThatIsCutShortGivesWhatItKnowsAndClaimsNoMore(t *testing.T) {
	smallest := 61
	for left := 2; ; left++ {
		m := &model{fails: func(a attempt) bool { return a.after("t51") }, dice: rand.New(rand.NewPCG(1, 1)), left: left}
		found := m.diagnose(t)
		if found.Stopped == nil {
			require.Equal(t, 1, smallest)
			return
		}
		require.ErrorIs(t, found.Stopped, errStop)
		assert.Equal(t, evidence.Unknown, found.Cause)
		if found.Reproduced {
			line := found.Lines[len(found.Lines)-1]
			assert.True(t, m.fails(attempt{Condition: line}))
			assert.LessOrEqual(t, len(line.With), smallest)
			smallest = len(line.With)
		}
	}
}

func TestShrinkLeavesJustWhatIsNeeded(t *testing.T) {
	dice := rand.New(rand.NewPCG(2, 2))
	for range 200 {
		items := dice.Perm(1 + dice.IntN(50))
		needed := slices.DeleteFunc(slices.Clone(items), func(n int) bool { return n > dice.IntN(4) && n != 0 })
		got := shrink(items, func(some []int) bool {
			return !slices.ContainsFunc(needed, func(n int) bool { return !slices.Contains(some, n) })
		})
		assert.Equal(t, needed, got)
	}
}

func TestComparingRatesSeldomBlamesAnOldFlake(t *testing.T) {
	const tries = 1000
	dice := rand.New(rand.NewPCG(3, 3))
	at := func(rate float64) Trial {
		return func(context.Context) (bool, error) { return dice.Float64() < rate, nil }
	}
	blamed := func(here, base float64) (share float64) {
		runs := 0
		for range tries {
			with, without, err := CompareRates(t.Context(), at(here), at(base))
			require.NoError(t, err)
			if runs += with.Runs + without.Runs; history.FailsMore(with, without) {
				share += 1.0 / tries
			}
		}
		t.Logf("%v here and %v at the base: %.3f blamed, in %d runs", here, base, share, runs/tries)
		return share
	}
	for _, rate := range []float64{0.01, 0.1, 0.3, 0.5} {
		assert.LessOrEqual(t, blamed(rate, rate), 0.015)
	}
	assert.Greater(t, blamed(0.5, 0), 0.99)
	assert.Greater(t, blamed(0.25, 0), 0.9)
	assert.Greater(t, blamed(0.5, 0.05), 0.9)
}
