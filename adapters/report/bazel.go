package report

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/record"
)

// Bazel gives each shard and run of a target a folder. The last attempt is its
// test.xml, and each failed one before that is test_attempts/attempt_N.xml.
var (
	bazelAttempt = regexp.MustCompile(`^(?:(.*)/)?test_attempts/attempt_(\d{1,4})\.xml(?:\.gz)?$`)
	bazelLast    = regexp.MustCompile(`^(?:(.*)/)?test\.xml(?:\.gz)?$`)
	bazelShard   = regexp.MustCompile(`^(.*)shard_(\d{1,4})_of_(\d{1,4})(?:_run_\d+_of_\d+)?$`)
	bazelSample  = regexp.MustCompile(`(?:^|[/_])run_\d+_of_\d+$`)
)

// bazelLogs holds what the paths of Bazel's reports say about them.
type bazelLogs struct {
	last    map[string]string // the digest of each folder's test.xml
	earlier map[string]map[int]attempt
	joined  map[string]string // the digest of the last attempt, by the name that all of them bear
}

// attempt is a report that Bazel set aside. It is kept apart from the others: one with the
// same content is no copy if it is of another attempt, and one of those may have failed for good.
type attempt struct {
	evidence.Run
	digest string
}

func slashed(name string) string { return path.Clean(filepath.ToSlash(name)) }

func isEarlierAttempt(name string) bool { return bazelAttempt.MatchString(slashed(name)) }

// addEarlier keeps the report of an attempt before the last.
func (b *bazelLogs) addEarlier(name, digest string, run evidence.Run) {
	m := bazelAttempt.FindStringSubmatch(slashed(name))
	if b.earlier == nil {
		b.earlier = map[string]map[int]attempt{}
	}
	if b.earlier[m[1]] == nil {
		b.earlier[m[1]] = map[int]attempt{}
	}
	number, _ := strconv.Atoi(m[2])
	for other, taken := b.earlier[m[1]][number]; taken && other.digest != digest; {
		number++ // Two streams were given one name.
		other, taken = b.earlier[m[1]][number]
	}
	b.earlier[m[1]][number] = attempt{run, digest}
}

// noteLast notes the report if its name is that of a last attempt.
func (b *bazelLogs) noteLast(name, digest string) {
	m := bazelLast.FindStringSubmatch(slashed(name))
	if m == nil {
		return
	}
	if b.last == nil {
		b.last = map[string]string{}
	}
	if held, taken := b.last[m[1]]; taken && held != digest {
		digest = "" // Of two streams with one name, neither is known to be the retry.
	}
	b.last[m[1]] = digest
}

// settle adds the earlier attempts to the run, and marks its samples and missing shards.
func (b *bazelLogs) settle(run *evidence.Run) {
	b.markSamples(run)
	b.checkShards(run)
	if len(b.earlier) == 0 {
		return
	}
	b.joined = map[string]string{}
	var losses parse.Losses
	before := b.attemptsByLast(&losses)
	results := make([]evidence.Result, 0, len(run.Results))
	run.Reports = slices.Clone(run.Reports)
	add := func(last string, own []evidence.Result) {
		if attempts := before[last]; len(attempts) > 0 {
			var name string
			own, name = joinAttempts(attempts, last, own, &losses)
			if i := slices.Index(run.Reports, last); i >= 0 {
				run.Reports[i] = name
			}
			b.joined[name] = last
			delete(before, last)
		}
		results = append(results, own...)
	}
	for rest := run.Results; len(rest) > 0; {
		last := rest[0].Report
		end := slices.IndexFunc(rest, func(r evidence.Result) bool { return r.Report != last })
		if end < 0 {
			end = len(rest)
		}
		add(last, rest[:end])
		rest = rest[end:]
	}
	for _, last := range slices.Sorted(maps.Keys(before)) { // These are missing, or have no tests.
		add(last, nil)
	}
	run.Results = results
	run.MarkIncomplete(losses.Summary())
}

// attemptsByLast returns the earlier attempts in order, by the digest of their last. A copy of a folder adds none.
func (b *bazelLogs) attemptsByLast(losses *parse.Losses) map[string][]attempt {
	before, seen := map[string][]attempt{}, map[string]bool{}
	for _, folder := range slices.Sorted(maps.Keys(b.earlier)) {
		last := b.last[folder]
		if last == "" {
			losses.Lose("Bazel made another attempt after those in %s; give its test.xml too",
				path.Join(folder, "test_attempts"))
		}
		var attempts []attempt
		for _, number := range slices.Sorted(maps.Keys(b.earlier[folder])) {
			attempts = append(attempts, b.earlier[folder][number])
		}
		if key := bazelSample.FindString(folder) + jointName(attempts, last); !seen[key] {
			before[last], seen[key] = append(before[last], attempts...), true
		}
	}
	return before
}

// jointName is a digest of all attempts, and is dated if the last is.
func jointName(attempts []attempt, last string) string {
	digests := []string{last}
	for _, a := range attempts {
		digests = append(digests, a.digest)
	}
	name := evidence.DigestPrefix + record.Digest(digests...)[:16]
	if strings.HasSuffix(last, evidence.DatedMark) {
		name += evidence.DatedMark
	}
	return name
}

// joinAttempts makes one report of all attempts. Bazel runs the whole shard again, as it
// was, so a later pass is a true retry.
func joinAttempts(
	attempts []attempt, last string, own []evidence.Result, losses *parse.Losses,
) (joined []evidence.Result, name string) {
	listed, variants := map[evidence.Test]bool{}, map[string]string{}
	for _, res := range own {
		listed[res.Test], variants[res.Suite] = true, res.Variant
	}
	// A test that exits early with status 0 leaves Bazel's stand-in as well.
	ranTests := slices.ContainsFunc(own, ran) && !isStandIn(own)
	passed := ranTests && !slices.ContainsFunc(own, stands)
	var implied []evidence.Result
	for _, a := range attempts {
		madeUp := ranTests
		for _, res := range a.Results {
			res.Retried = res.Outcome == evidence.Fail
			res.Variant = cmp.Or(res.Variant, variants[res.Suite]) // Only the last was given its target framework.
			joined = append(joined, res)
			madeUp = madeUp && (res.Name == "" || listed[res.Test])
			if res.Retried && passed && isStandIn(a.Results) && !listed[res.Test] {
				// The target crashed or timed out before it wrote a report, and has none for its pass.
				implied = append(implied, evidence.Result{Test: res.Test, Outcome: evidence.Pass})
				listed[res.Test] = true
			}
		}
		if a.Incomplete != "" && !madeUp {
			losses.Lose("%s", a.Incomplete)
		}
	}
	joined, name = slices.Concat(joined, own, implied), jointName(attempts, last)
	for i := range joined {
		joined[i].Report = name
		if last == "" { // Attempts of several folders are no retries of each other.
			joined[i].Repeat = cmp.Or(joined[i].Repeat, evidence.Altered)
		}
	}
	return joined, name
}

// isStandIn reports whether the results are those that Bazel writes for a target that wrote none.
func isStandIn(results []evidence.Result) bool {
	if len(results) != 1 || results[0].Name != results[0].Suite {
		return false
	}
	return results[0].Outcome == evidence.Pass || strings.HasPrefix(results[0].Message, "exited with error code ")
}

func stands(res evidence.Result) bool { return res.Outcome == evidence.Fail && !res.Retried }

// markSamples marks the passes of --runs_per_test beside a run that failed for good.
func (b *bazelLogs) markSamples(run *evidence.Run) {
	sampled := map[string]bool{}
	for folder, digest := range b.last {
		if bazelSample.MatchString(folder) {
			sampled[digest] = true
		}
	}
	if len(sampled) == 0 {
		return
	}
	failed := map[evidence.Test]bool{}
	for _, res := range run.Results {
		if sampled[res.Report] && stands(res) {
			failed[res.Test] = true
		}
	}
	for i := range run.Results {
		if res := &run.Results[i]; sampled[res.Report] && failed[res.Test] && res.Outcome == evidence.Pass {
			res.Repeat = evidence.Sample
		}
	}
}

// checkShards expects a report of every shard of a target, unless one report is judged alone.
func (b *bazelLogs) checkShards(run *evidence.Run) {
	if len(b.last) < 2 {
		return
	}
	type target struct {
		folder string
		shards int
	}
	found := map[target]map[string]bool{}
	for folder := range b.last {
		if m := bazelShard.FindStringSubmatch(folder); m != nil {
			t := target{m[1], parse.Total(m[3])}
			if found[t] == nil {
				found[t] = map[string]bool{}
			}
			found[t][m[2]] = true
		}
	}
	for t, shards := range found {
		if missing := t.shards - len(shards); missing > 0 {
			run.ExpectedReports = max(run.ExpectedReports, len(run.Reports)) + missing
		}
	}
}
