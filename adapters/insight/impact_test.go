package insight

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

var impactStart = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// track has a run of main a minute for each mark: "." passed, "r" passed on
// retry, and X or Y failed in that way. Each edit then alters each run.
func track(name, marks string, edits ...func(i int, run *evidence.RunInfo)) history.Track {
	t := history.Track{Test: evidence.Test{Suite: "cart", Name: name}}
	for i, mark := range marks {
		run := &evidence.RunInfo{ID: fmt.Sprint(i), Commit: fmt.Sprint("c", i), Branch: "main", Time: impactStart.Add(time.Duration(i) * time.Minute)}
		for _, edit := range edits {
			edit(i, run)
		}
		signature := name + strings.ReplaceAll(string(mark), "r", "X")
		fail := evidence.Attempt{Outcome: evidence.Fail, Signature: evidence.Signature{Exact: signature, Loose: signature}}
		attempts := []evidence.Attempt{fail}
		switch pass := (evidence.Attempt{Outcome: evidence.Pass}); mark {
		case '.':
			attempts[0] = pass
		case 'r':
			attempts = append(attempts, pass)
		}
		t.History = append(t.History, evidence.Observation{Run: run, Attempts: attempts})
	}
	return t
}

func rankImpact(tracks []history.Track, mainBranch string, now time.Time) (impacts []Impact) {
	var pasts []testPast
	for _, t := range tracks {
		p := testPast{Test: t.Test, Past: history.Past{}.Extend(t.History, mainBranch), Ways: ways{{}}}
		p.Judged = make([]judged, len(t.History))
		pasts = append(pasts, p)
	}
	for _, f := range rankFlakes(new(reader).records(pasts), mainBranch, now) {
		impacts = append(impacts, f.Impact)
	}
	return impacts
}

func TestFlakedTellsFlakesFromBreakage(t *testing.T) {
	type run = evidence.RunInfo
	oneCommit := func(_ int, r *run) { r.Commit = "c" }
	labelled := func(t history.Track, label evidence.Label) history.Track {
		t.Labels = map[string]evidence.Label{"1": label}
		return t
	}
	for name, tc := range map[string]struct {
		track history.Track
		want  string
	}{
		"passed on retry":             {track("T", ".r."), "1"},
		"passed on the same commit":   {track("T", "XX.", oneCommit), "0 1"},
		"lone failures":               {track("T", ".X..Y."), "1 4"},
		"one failure, perhaps fixed":  {track("T", "..X.."), ""},
		"broken, then fixed":          {track("T", ".XXXXX.YY."), ""},
		"flaky, then broken alike":    {track("T", ".X.X.XXXXX"), "1 3"},
		"a known flake, twice and on": {track("T", ".r.XX.YY.X"), "1 3 4 9"},
		"broken from outside":         {track("T", "..XXXXX", oneCommit), ""},
		"work on one branch":          {track("T", ".X.X.X.", func(_ int, r *run) { r.Branch = "topic" }), ""},
		"each branch's own mistake":   {track("T", "X.Y.", func(i int, r *run) { r.Branch = fmt.Sprint(i / 2) }), ""},
		"alike on several branches":   {track("T", ".X.X.", func(i int, r *run) { r.Branch = fmt.Sprint(i) }), "1 3"},
		"main broke every branch":     {track("T", ".XXXXX.", func(i int, r *run) { r.Branch = fmt.Sprint(i) }), ""},
		"among many failures":         {track("T", ".X.X.", func(_ int, r *run) { r.Failed = 100 }), ""},
		"a fork's word alone":         {track("T", "rrX.", oneCommit, func(_ int, r *run) { r.Untrusted = true }), ""},
		"a fork hit by a known flake": {track("T", "r.X.", func(i int, r *run) { r.Untrusted = i == 2 }), "0 2"},
		"labelled environment":        {labelled(track("T", "rr."), evidence.Environment), "0"},
		"labelled flaky":              {labelled(track("T", ".X"), evidence.Flaky), "1"},
	} {
		var got []string
		for _, o := range tc.track.Flaked("") {
			got = append(got, o.Run.ID)
		}
		assert.Equal(t, tc.want, strings.Join(got, " "), name)
	}
}

func TestManyPeopleOutweighOnePersonsRetries(t *testing.T) {
	ranked := rankImpact([]history.Track{
		track("TestOne", strings.Repeat("r", 50), func(_ int, r *evidence.RunInfo) { r.Author, r.Commit = "a@example.com", "c" }),
		track("TestMany", "rrr", func(i int, r *evidence.RunInfo) { r.Author = fmt.Sprint(i, "@example.com") }),
	}, "", impactStart)
	require.Len(t, ranked, 2)
	assert.Equal(t, "TestMany", ranked[0].Name)
	assert.Equal(t, []int{50, 1, 1, 1}, []int{ranked[1].Builds, ranked[1].Commits, ranked[1].Branches, ranked[1].People})
}

func TestImpactHalvesInThirtyDaysAndDoublesForTenMinutes(t *testing.T) {
	flake := track("T", "r")
	score := func(days int) float64 {
		return rankImpact([]history.Track{flake}, "", impactStart.AddDate(0, 0, days))[0].Score
	}
	assert.InDelta(t, 1, score(0), 1e-9)
	assert.InDelta(t, 0.5, score(30), 1e-9)
	flake.History[0].Attempts[0].Seconds, flake.History[0].Attempts[1].Seconds = 600, 50
	assert.InDelta(t, 2, score(0), 1e-9)
}

func TestTrend(t *testing.T) {
	daily := func(i int, r *evidence.RunInfo) { r.Time = impactStart.AddDate(0, 0, i) }
	for marks, want := range map[string]Trend{
		"..............r.............": TrendNew,
		"r.............r.r.r.r.r.....": TrendRising,
		"r.r.r.........r.r...........": TrendSteady,
		"r.r.r.r.r.....r.............": TrendFalling,
		"r.r.........................": TrendQuiet,
	} {
		assert.Equal(t, want, rankImpact([]history.Track{track("T", marks, daily)}, "", impactStart.AddDate(0, 0, 27))[0].Trend, marks)
	}
}

func TestOneCauseIsOneEntry(t *testing.T) {
	renamed := func(t history.Track, name, variant string) history.Track {
		t.Test.Name, t.Test.Variant = name, variant
		return t
	}
	unsigned := func(t history.Track) history.Track {
		for _, o := range t.History {
			o.Attempts[0].Signature = evidence.Signature{}
		}
		return t
	}
	var entries []string
	for _, impact := range rankImpact([]history.Track{
		track("TestA", "rrr"), renamed(track("TestA", "r"), "TestAlike", ""), renamed(track("other", "r"), "TestA", "arm"),
		unsigned(track("TestB", "rr")), track("TestB/x", "r."), track("TestB/y", ".r"),
		track("test_c[1]", "r"), track("test_c[2]", "r"),
		unsigned(track("TestD", "r")), unsigned(track("TestE", "r")),
		unsigned(track("TestFixed", ".X.X.")), track("TestFixed/x", ".X..."), track("TestFixed/y", "...X."),
	}, "", impactStart) {
		entries = append(entries, fmt.Sprint(impact.Tests, impact.Builds))
	}
	slices.Sort(entries)
	assert.Equal(t, []string{
		"[cart TestA cart TestA [arm] cart TestAlike] 3", "[cart TestB/x cart TestB/y] 2",
		"[cart TestD] 1", "[cart TestE] 1", "[cart test_c[1] cart test_c[2]] 1",
	}, entries)
}
