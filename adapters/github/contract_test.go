package github_test

import (
	"strings"
	"testing"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/parttest"
	"github.com/flakewarden/flakewarden/route"
)

func TestTheReviewerKeepsItsContract(t *testing.T) {
	parttest.Reviewer(t, func(t *testing.T) parttest.People {
		w := newWorld(t)
		commands := func() (found []string) {
			for _, issue := range w.Issues {
				for _, comment := range issue.Comments {
					if command := approveCommand.FindString(comment.Body); command != "" && command != comment.Body {
						found = append(found, command)
					}
				}
			}
			return found
		}
		return parttest.People{
			Now:       w.Now,
			Reviewer:  func() flakewarden.Reviewer { w.connect(); return w.client },
			Questions: func() int { return len(commands()) },
			Answer: func(_ route.Proposal, state route.State) {
				verb := map[route.State]string{route.Approved: "approve", route.Rejected: "reject"}[state]
				w.Comment(w.Issues[0], "reviewer", strings.Replace(commands()[0], "approve", verb, 1))
			},
		}
	})
}
