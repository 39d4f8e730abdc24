// Package insight answers questions about what a store knows:
//
//   - [Top]: which flakes hurt most, and whose they are;
//   - [Explain] and [Profile]: what one test has done;
//   - [Find] and its like: which test or failure a name means;
//   - [Runs] and [Tests]: how each run went, and which tests have failed;
//   - [Pending]: which proposals wait for a person, by cause and impact;
//   - [Quarantines]: which quarantines are in force.
//
// The answers come from summaries that it keeps in the store, so they take no longer as history
// grows. A question first takes in whatever has changed, unless [Refresh] has done so. It writes
// nothing else, and does without where the store cannot be written.
//
// All text in its answers is untrusted. Package checkout asks the same questions with a
// repository's own store, settings and owners.
package insight

import (
	"time"

	"github.com/flakewarden/flakewarden/adapters/owners"
)

// Options narrows and completes an answer.
type Options struct {
	// Projects are those to cover, or nil for all.
	Projects []string
	// MainBranch is the projects' main branch. The default is main or master.
	MainBranch string
	// Days narrows [Top] and [Runs] to that many days, in UTC, up to that of the newest run. Zero takes all.
	Days int
	// Limit keeps only that many flakes. Zero keeps all.
	Limit int
	// Owners, if set, suggests an owner for each flake that is kept, and for a story's test.
	Owners *owners.Finder
	// Now is the clock. The default is [time.Now].
	Now func() time.Time
}

func (o Options) now() time.Time {
	if o.Now == nil {
		return time.Now()
	}
	return o.Now()
}
