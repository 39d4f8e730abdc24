package history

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
	for _, o := range Fresh(evidence.History{
		seen("first", "a", uploaded), seen("again", "a", uploaded), seen("next commit", "b", uploaded),
		seen("named", "b", named), seen("same name", "b", named),
		seen("cached", "c", evidence.Attempt{Outcome: evidence.Pass, Cached: true}), seen("skipped", "d", evidence.Attempt{Outcome: evidence.Skip}),
	}) {
		kept = append(kept, o.Run.ID)
	}
	assert.Equal(t, []string{"first", "next commit", "named", "same name"}, kept)
}
