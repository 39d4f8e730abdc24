package record

// The kinds of record that more than one package reads. The names are stored, so they never change.
const (
	Assessment  = "assessment"   // a run's verdicts
	Confirmed   = "confirmed"    // a precedent that a person confirmed
	Word        = "word"         // a confirmed precedent that stays when a later one replaces it
	Proved      = "proved"       // a precedent that a pass on the same commit proved
	Proposal    = "proposal"     // a change that awaits a person, or was decided
	Failing     = "failing"      // the tests whose latest run on the main branch failed
	StandIns    = "stand-ins"    // the suites and hooks that have failed, and the tests that show them to pass
	Findings    = "findings"     // what experiments have shown about a test
	Rename      = "rename"       // a test's change of name
	Page        = "page"         // the page snapshots of a test's last pass
	RepairReply = "repair-reply" // a model's draft of a repair
	GitHubRun   = "github-run"   // a workflow run that was read
	Vector      = "vector"       // what an outside embedder made of a precedent's text
	Flake       = "flake"        // a way in which a test is known to flake
	Service     = "service"      // which of a service's suites have its path as their variant
	Changes     = "changes"      // how far back each change to a project's history reached
	Summary     = "summary"      // what package insight has made of a project's history
	Feed        = "feed"         // the events in the order in which this store gave them out, and their followers
)
