package uipath_test

import (
	"testing"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/parttest"
	"github.com/flakewarden/flakewarden/internal/testutil/uipathtest"
	"github.com/flakewarden/flakewarden/route"
)

func TestTheReviewerKeepsItsContract(t *testing.T) {
	parttest.Reviewer(t, func(t *testing.T) parttest.People {
		fake := uipathtest.New(t)
		return parttest.People{
			Reviewer:  func() flakewarden.Reviewer { return newReviewer(t, fake, "") },
			Questions: func() int { return len(fake.Tasks()) },
			Answer: func(_ route.Proposal, state route.State) {
				action := map[route.State]string{route.Approved: "approve", route.Rejected: "reject"}[state]
				fake.Complete(fake.Tasks()[0], action, approver)
			},
		}
	})
}
