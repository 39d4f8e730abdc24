package evidence_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
)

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

func TestOnlyRunsOfOneCommitAddUpToAWholeRun(t *testing.T) {
	const hash = "3f786850e387550fdab836ed7e6dc881de23001b"
	for other, differs := range map[string]bool{
		"": false, hash: false, "3F78685": false, hash + "+dirty.9c1": false,
		"3f7": true, "89e6c98": true, hash[:39] + "c": true,
	} {
		merged, _ := evidence.Run{Commit: hash}.Merge(evidence.Run{Commit: other})
		assert.Equal(t, differs, merged.Incomplete != "", other)
	}
	assert.True(t, (&evidence.Run{Commit: "build-41"}).OfOtherCommit(&evidence.Run{Commit: "build-412"}))
}
