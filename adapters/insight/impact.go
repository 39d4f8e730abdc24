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

	// These count what it hit, without decay. People counts known authors.
	Builds   int `json:"builds"`
	Commits  int `json:"commits"`
	Branches int `json:"branches"`
	People   int `json:"people"`
	// Seconds is the test time that it wasted: every attempt but the one pass that was needed.
	Seconds float64 `json:"seconds"`

	// Runs are the latest ten builds that it hit, oldest first.
	Runs []*evidence.RunInfo `json:"-"`
}

// rankedFlake is a flake as a summary keeps it.
type rankedFlake struct {
	Impact    Impact
	FirstSeen time.Time
	// Cause is the one that its verdicts name most often.
	Cause evidence.Cause
	// Message is what its test said in Run, when it last failed in its usual way.
	Message, Run string
	Onset        history.Onset
}

// rankFlakes returns the flakes among one project's tests, highest impact
// first. Ages are measured from now, for which the time of the newest run suits.
func rankFlakes(records []*testRecord, mainBranch string, now time.Time) (flakes []rankedFlake) {
	for _, group := range cause.Group(flakyTests(records), flakyTest.ties) {
		hits := hitsOf(group)
		usual, _ := group[0].record.Ways.trusted(group[0].signature)
		flakes = append(flakes, rankedFlake{
			Impact: measure(group, mainBranch, now), FirstSeen: hits[0].Run.Time, Cause: commonestCause(hits),
			Message: usual.Message, Run: usual.Run, Onset: group[0].record.Onset,
		})
	}
	slices.SortFunc(flakes, func(a, b rankedFlake) int {
		return cmp.Or(cmp.Compare(b.Impact.Score, a.Impact.Score), a.Impact.Compare(b.Impact.Test))
	})
	return flakes
}

// flakyTest is a test with the runs in which it flaked.
type flakyTest struct {
	record    *testRecord
	flaked    []*failure
	signature string
}

// flakyTests returns those that flaked most first.
func flakyTests(records []*testRecord) (tests []flakyTest) {
	for _, t := range records {
		if hits := t.hits(time.Time{}); len(hits) > 0 {
			signature := commonest(hits, func(f *failure) string { return f.Signatures[0].Exact })
			tests = append(tests, flakyTest{t, hits, signature})
		}
	}
	slices.SortFunc(tests, func(a, b flakyTest) int {
		return cmp.Or(cmp.Compare(len(b.flaked), len(a.flaked)), a.record.Test.Compare(b.record.Test))
	})
	return tests
}

// commonest prefers the latest among equals.
func commonest[T comparable](failures []*failure, valueOf func(*failure) T) (best T) {
	counts := map[T]int{}
	for _, f := range failures {
		value := valueOf(f)
		if counts[value]++; counts[value] >= counts[best] {
			best = value
		}
	}
	return best
}

func commonestCause(failures []*failure) evidence.Cause {
	named := slices.DeleteFunc(slices.Clone(failures), func(f *failure) bool { return f.Cause == "" })
	return commonest(named, func(f *failure) evidence.Cause { return f.Cause })
}

func (t flakyTest) ties() []any {
	if t.signature == "" {
		return []any{cause.Family(t.record.Test)}
	}
	return []any{cause.Family(t.record.Test), t.signature}
}

// hitsOf returns the group's flakes, oldest first.
func hitsOf(group []flakyTest) (hits []*failure) {
	for _, t := range group {
		hits = append(hits, t.flaked...)
	}
	if len(group) > 1 {
		slices.SortStableFunc(hits, func(a, b *failure) int { return a.Run.Time.Compare(b.Run.Time) })
	}
	return hits
}

func measure(group []flakyTest, mainBranch string, now time.Time) Impact {
	const latestHits = 10
	impact := Impact{Test: group[0].record.Test, Signature: group[0].signature}
	for _, t := range group {
		impact.Tests = append(impact.Tests, t.record.Test)
	}
	hits := hitsOf(group)
	var runs []*evidence.RunInfo
	lost := make(map[string]float64, len(hits)) // seconds, by run
	for _, f := range hits {
		if _, seen := lost[f.Run.ID]; !seen {
			runs = append(runs, &f.Run)
		}
		lost[f.Run.ID] += f.Seconds
	}

	commits, branches, people, victims := make(counter, len(runs)), counter{}, counter{}, counter{}
	for _, run := range slices.Backward(runs) {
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
	impact.Builds, impact.Commits = len(runs), len(commits)
	impact.Branches, impact.People = len(branches), len(people)
	impact.Seconds = roundSeconds(impact.Seconds)
	impact.Trend, impact.Runs = trendOf(runs, now), runs[max(len(runs)-latestHits, 0):]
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
