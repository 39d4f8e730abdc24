// Package insight answers questions about what a store knows:
//
//   - [Top]: which flakes hurt most, and whose they are;
//   - [Explain]: what one test has done;
//   - [Find] and its like: which test or failure a name means;
//   - [List]: how each run went, and which tests have failed;
//   - [Pending]: which proposals wait for a person, by cause and impact;
//   - [Quarantines]: which quarantines are in force.
//
// It writes nothing. All text in its answers is untrusted. Package checkout asks
// the same questions with a repository's own store, settings and owners.
package insight

import (
	"time"

	"github.com/flakewarden/flakewarden/adapters/owners"
)

// Options narrows and completes an answer.
type Options struct {
	// Projects are those that [Top] ranks and [Pending] covers, or nil for all.
	Projects []string
	// MainBranch is the projects' main branch. The default is main or master.
	MainBranch string
	// Limit keeps only that many flakes. Zero keeps all.
	Limit int
	// Owners, if set, suggests an owner for each flake that is kept, and for a story's test.
	Owners *owners.Finder
	// Now is the clock. The default is [time.Now].
	Now func() time.Time
}
