package upkeep

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/route"
)

func TestMergingProposalsRevivesNothing(t *testing.T) {
	soon := time.Date(2026, 3, 15, 9, 0, 0, 0, time.UTC)
	ascending := []route.Proposal{
		{Revision: 1, State: route.Expired},
		{Revision: 1, State: route.Pending},
		{Revision: 1, State: route.Approved, Expires: soon.AddDate(0, 0, 1)},
		{Revision: 1, State: route.Approved, Expires: soon},
		{Revision: 1, State: route.Tripped},
		{Revision: 1, State: route.Rejected},
		{Revision: 1, State: route.Withdrawn},
		{Revision: 2, State: route.Pending},
	}
	for i, loser := range ascending {
		for _, winner := range ascending[i+1:] {
			assert.Negative(t, compareProposals(loser, winner))
			assert.Positive(t, compareProposals(winner, loser))
		}
	}
}
