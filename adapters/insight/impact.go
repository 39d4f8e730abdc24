package insight

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/cause"
	"github.com/flakewarden/flakewarden/internal/history"
)

const (
	halfLife    = 30 * 24 * time.Hour
	trendWindow = 14 * 24 * time.Hour
	// costlySeconds of lost test time make a build count double.
	costlySeconds = 600
)

// Trend compares the builds that a flake hit in the last 14 days with the 14 before.
type Trend string

// The trends.
const (
	TrendNew     Trend = "new" // it hit none before the last 14 days
	TrendRising  Trend = "rising"
	TrendSteady  Trend = "steady"
	TrendFalling Trend = "falling"
	TrendQuiet   Trend = "quiet" // it hit none in the last 14 days
)

// Impact is the harm that one flake did. The variants of a test, its subtests,
// and tests that mostly fail with one signature are one flake.
type Impact struct {
	// Test is the one that flaked most, and Tests all of them, starting with that.
	evidence.Test
	Tests []evidence.Test `json:"tests"`
	// Signature is the exact signature with which Test flaked most.
	Signature string `json:"signature,omitempty"`

	// Score is about 1 for each person hit today, and halves every 30 days.
	Score float64 `json:"impact"`
	// Share is its part of all flakes' scores, from 0 to 1.
	Share float64 `json:"share"`
	Trend Trend   `json:"trend"`

	// These count what it hit in the whole history. People counts known authors.
	Builds   int `json:"builds"`
	Commits  int `json:"commits"`
	Branches int `json:"branches"`
	People   int `json:"people"`
	// Seconds is the test time that it wasted: every attempt but the one pass that was needed.
	Seconds float64 `json:"seconds"`

	// Runs are the builds that it hit, oldest first.
	Runs []*evidence.RunInfo `json:"-"`
}

// rankImpact returns the flakes among one project's tracks, highest impact
// first. Ages are measured from now, for which the time of the newest run suits.
func rankImpact(tracks []history.Track, mainBranch string, now time.Time) []Impact {
	impacts := []Impact{}
	total := 0.0
	for _, group := range cause.Group(flakyTests(tracks, mainBranch), flakyTest.ties) {
		impact := measure(group, mainBranch, now)
		impacts, total = append(impacts, impact), total+impact.Score
	}
	for i := range impacts {
		impacts[i].Share = impacts[i].Score / max(total, math.SmallestNonzeroFloat64)
	}
	slices.SortFunc(impacts, func(a, b Impact) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.Compare(b.Test)) })
	return impacts
}

// flakyTest is a test with the runs in which it flaked.
type flakyTest struct {
	test      evidence.Test
	flaked    evidence.History
	signature string
}

// flakyTests returns those that flaked most first.
func flakyTests(tracks []history.Track, mainBranch string) []flakyTest {
	type testRun struct {
		test evidence.Test
		run  string
	}
	subtestFailed := map[testRun]bool{}
	for _, t := range tracks {
		for parent, ok := t.Test.Parent(); ok; parent, ok = parent.Parent() {
			for _, o := range t.History {
				if o.Failed() {
					subtestFailed[testRun{parent, o.Run.ID}] = true
				}
			}
		}
	}
	var tests []flakyTest
	for _, t := range tracks {
		flaked := slices.DeleteFunc(t.Flaked(mainBranch), func(o evidence.Observation) bool {
			first, _ := o.Failure()
			return first.Signature.Exact == "" && subtestFailed[testRun{t.Test, o.Run.ID}]
		})
		if len(flaked) > 0 {
			tests = append(tests, flakyTest{t.Test, flaked, commonestSignature(flaked)})
		}
	}
	slices.SortFunc(tests, func(a, b flakyTest) int {
		return cmp.Or(cmp.Compare(len(b.flaked), len(a.flaked)), a.test.Compare(b.test))
	})
	return tests
}

// commonestSignature prefers the latest among equals.
func commonestSignature(h evidence.History) (signature string) {
	counts := map[string]int{}
	for _, o := range h {
		first, _ := o.Failure()
		counts[first.Signature.Exact]++
		if counts[first.Signature.Exact] >= counts[signature] {
			signature = first.Signature.Exact
		}
	}
	return signature
}

func (t flakyTest) ties() []any {
	if t.signature == "" {
		return []any{cause.Family(t.test)}
	}
	return []any{cause.Family(t.test), t.signature}
}

func measure(group []flakyTest, mainBranch string, now time.Time) Impact {
	impact := Impact{Test: group[0].test, Signature: group[0].signature}
	lost := map[string]float64{} // seconds, by run
	for _, t := range group {
		impact.Tests = append(impact.Tests, t.test)
		for _, o := range t.flaked {
			if _, seen := lost[o.Run.ID]; !seen {
				impact.Runs = append(impact.Runs, o.Run)
			}
			lost[o.Run.ID] += lostSeconds(o)
		}
	}
	slices.SortStableFunc(impact.Runs, func(a, b *evidence.RunInfo) int { return a.Time.Compare(b.Time) })

	commits, branches, people, victims := counter{}, counter{}, counter{}, counter{}
	for _, run := range slices.Backward(impact.Runs) {
		author := strings.ToLower(run.Author)
		people.add(author)
		decay := math.Exp2(-max(now.Sub(run.Time).Hours(), 0) / halfLife.Hours())
		weight := decay * (1 + math.Log2(1+lost[run.ID]/costlySeconds))
		if commits.add(run.Commit) > 1 {
			weight /= 2
		}
		branches.add(run.Branch)
		// Where the author is unknown, a branch is one person's work, and so is a commit of main.
		victim := cmp.Or(author, run.Commit, run.ID)
		if !history.IsMain(run.Branch, mainBranch) {
			victim = cmp.Or(author, run.Branch)
		}
		// A person's nth build counts 1/n, so that many people outweigh one person's many retries.
		impact.Score += weight / float64(victims.add(victim))
		impact.Seconds += lost[run.ID]
	}
	impact.Builds, impact.Commits = len(impact.Runs), len(commits)
	impact.Branches, impact.People = len(branches), len(people)
	impact.Seconds = math.Round(impact.Seconds*1000) / 1000
	impact.Trend = trendOf(impact.Runs, now)
	return impact
}

// counter counts known values.
type counter map[string]int

func (c counter) add(value string) int {
	if value == "" {
		return 1
	}
	c[value]++
	return c[value]
}

// lostSeconds is the time of all attempts but the one pass that was needed anyway.
func lostSeconds(o evidence.Observation) (seconds float64) {
	needed := true
	for _, a := range o.Attempts {
		if a.Outcome == evidence.Pass && needed {
			needed = false
		} else {
			seconds += max(a.Seconds, 0)
		}
	}
	return seconds
}

func trendOf(runs []*evidence.RunInfo, now time.Time) Trend {
	var recent, earlier int
	for _, run := range runs {
		if age := now.Sub(run.Time); age < trendWindow {
			recent++
		} else if age < 2*trendWindow {
			earlier++
		}
	}
	// Counts of chance events differ by about the root of their sum.
	noise := math.Sqrt(float64(recent + earlier))
	switch change := float64(recent - earlier); {
	case recent == 0:
		return TrendQuiet
	case recent == len(runs):
		return TrendNew
	case change > noise:
		return TrendRising
	case change < -noise:
		return TrendFalling
	}
	return TrendSteady
}
