package evidence

// Summary is what a test's history says about one failure. The engine works it
// out once, so that every part goes by the same numbers.
//
// A test fails outright in a run if it fails and never passes there. "Elsewhere"
// is the history that is not this change's own: on a branch, that of other
// branches; on the main branch, that of other commits.
type Summary struct {
	// FailedAttempts counts the test's failed attempts in this run.
	FailedAttempts int
	// Passed is whether it also passed in this run, and PassedOnRetry whether a
	// true retry made up for every failed attempt. Only the second excuses a failure.
	Passed, PassedOnRetry bool
	// PassedNarrowed is whether it took a [Narrowed] retry to make up for them all.
	PassedNarrowed bool
	// PassedAlone is whether it failed every retry among the other tests, and passed
	// only in the last stage, without them, on the same host.
	PassedAlone bool
	// Lost counts the tests that ran before and that this failure kept from running, and
	// FirstLost is one of them. In a run with many failures, only those that could be excused have it.
	Lost      int
	FirstLost Test

	// OnMain is whether the run is of the main branch. An unnamed branch counts as that.
	OnMain bool
	// CommitPasses counts earlier runs of this very commit in which the test passed,
	// and CommitFailures those in which it failed outright since the last of them.
	CommitPasses, CommitFailures int
	// ProvedOnCommit is whether it passed on this commit, and has not failed steadily since.
	ProvedOnCommit bool
	// BrokenOutside is whether it was sound on this commit, and has failed steadily on it since.
	BrokenOutside bool
	// PassedAtBase is whether it passed when it was run, for this run, where the change left the main branch.
	PassedAtBase bool

	// Streak counts the outright failures in a row on this branch just before this run.
	// MainStreak is the same for the main branch, and ElsewhereStreak for all of elsewhere.
	Streak, MainStreak, ElsewhereStreak int
	// Steady is whether Streak and this run are too long for a flake. SteadyOnMain is
	// the same for MainStreak, if that fails in this way.
	Steady, SteadyOnMain bool
	// PassingElsewhere is whether the latest run elsewhere passed, after Streak began.
	PassingElsewhere bool
	// MainFailsAlike is whether the last run of MainStreak failed in this way.
	MainFailsAlike bool
	// FirstMainFailure starts MainStreak, and LastMainPass is the main branch's
	// latest run that passed. Each is nil if there is none.
	FirstMainFailure, LastMainPass *RunInfo

	// Runs counts the runs elsewhere, Failures those with a failed attempt, and Alike
	// those that failed in this way.
	Runs, Failures, Alike int
	// RecentRuns counts the latest runs elsewhere, up to 20, and RecentFailures those that failed outright.
	RecentRuns, RecentFailures int
	// SoundRuns counts the runs elsewhere with no failure, since the main branch last had one.
	// Here alone a cached pass counts: it stands for a steady run of unchanged code.
	SoundRuns int
	// OwnFailures counts this change's own earlier runs with a failed attempt.
	OwnFailures int

	// Recoveries counts the separate occasions elsewhere on which the test failed in
	// this way and got over it. Proved counts those with a pass on the same commit;
	// in the rest a later commit passed, which may have been a fix.
	Recoveries, Proved int
	// ProvedOnBranch is whether one was on an earlier commit of this very branch. That counts
	// only where the branch is over 30 days old, as a release's is, and only for the label.
	ProvedOnBranch bool
	// LastRecovery is the last failing run of the latest of them, or nil.
	LastRecovery *RunInfo
	// Familiar is whether those are enough to know the failure as a flake: one that is proved,
	// one lone failure on the main branch, or any two.
	Familiar bool
	// CameAndWent is whether they are also enough for a narrowed pass to excuse it: one
	// proved or two on the main branch, with these very values or with varying ones.
	CameAndWent bool
	// Relanded is whether it failed in this way only under an earlier copy of this change.
	Relanded bool
	// Objection says why earlier flakes cannot speak for this failure, however familiar
	// it is. It is empty if they can.
	Objection string
}
