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
