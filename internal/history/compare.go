package history

import (
	"math"

	"github.com/flakewarden/flakewarden/evidence"
)

// byChance is how seldom equal rates may look so different for the difference to be believed.
// An experiment looks again after every few runs, so it is stricter than the usual one in twenty.
const byChance = 0.01

// FailsMore reports whether the first tally's rate is the higher, beyond chance, by Fisher's exact test.
func FailsMore(a, b evidence.Tally) bool {
	failures, chance := a.Failures+b.Failures, 0.0
	for k := a.Failures; k <= min(failures, a.Runs); k++ {
		chance += math.Exp(logChoose(a.Runs, k) + logChoose(b.Runs, failures-k) - logChoose(a.Runs+b.Runs, failures))
	}
	return chance < byChance
}

func logChoose(n, k int) float64 {
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}

// LeastRate returns a rate that the tally makes it safe to count on: the low end of Wilson's 95% interval.
func LeastRate(t evidence.Tally) float64 {
	if t.Failures == 0 {
		return 0
	}
	const z = 1.96
	n, p := float64(t.Runs), t.Share()
	return (p + z*z/(2*n) - z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))) / (1 + z*z/n)
}

// RunsToFail returns how many runs it takes for a test with that rate to fail, with that chance.
func RunsToFail(rate, chance float64) int {
	return max(int(math.Ceil(math.Log1p(-chance)/math.Log1p(-rate)-1e-9)), 1)
}

// ChanceToFail is the reverse: how likely a test with that rate is to fail in so many runs.
func ChanceToFail(rate float64, runs int) float64 { return 1 - math.Pow(1-rate, float64(runs)) }
