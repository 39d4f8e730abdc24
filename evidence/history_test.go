package evidence_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
)

func TestFreshLeavesOutCachedSkippedAndReuploadedResults(t *testing.T) {
	seen := func(id, commit string, a evidence.Attempt) evidence.Observation {
		return evidence.Observation{Run: &evidence.RunInfo{ID: id, Commit: commit}, Attempts: []evidence.Attempt{a}}
	}
	uploaded, named := evidence.Attempt{Outcome: evidence.Pass, Report: evidence.DigestPrefix + "01"}, evidence.Attempt{Outcome: evidence.Pass, Report: "junit.xml"}
	var kept []string
	for _, o := range (evidence.History{
		seen("first", "a", uploaded), seen("again", "a", uploaded), seen("next commit", "b", uploaded),
		seen("named", "b", named), seen("same name", "b", named),
		seen("cached", "c", evidence.Attempt{Outcome: evidence.Pass, Cached: true}), seen("skipped", "d", evidence.Attempt{Outcome: evidence.Skip}),
	}).Fresh() {
		kept = append(kept, o.Run.ID)
	}
	assert.Equal(t, []string{"first", "next commit", "named", "same name"}, kept)
}

func TestMergeKeepsReportsOfOneNameApart(t *testing.T) {
	shard := func(outcome evidence.Outcome) evidence.Run {
		return evidence.Run{ID: "1", Results: []evidence.Result{{Test: evidence.Test{Name: "a"}, Outcome: outcome, Report: "junit.xml"}}}
	}
	failed, passed := shard(evidence.Fail), shard(evidence.Pass)
	one, changed := failed.Merge(passed)
	assert.True(t, changed)
	assert.NotEqual(t, one.Results[0].Report, one.Results[1].Report)

	other, _ := passed.Merge(failed)
	for _, known := range []evidence.Run{failed, passed, one, other} {
		again, changed := one.Merge(known)
		assert.False(t, changed)
		assert.Equal(t, one, again)
	}
}
