package insight

import (
	"context"
	"fmt"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/intake"
)

// FindFailure returns the one failed test that has the name, alone, as "SUITE NAME" or in
// full, and the latest run in which it failed: what [flakewarden.Feedback] is about. If
// runID is not empty, only that run is searched. Tests have the names that they ran as.
func FindFailure(
	ctx context.Context, store flakewarden.Store, projects []string, name, runID string,
) (match Match, inRun string, err error) {
	found := false
	for run, err := range store.Runs(ctx, evidence.RunQuery{Projects: projects, ID: runID, FailedTestsOnly: true}) {
		if err != nil {
			return Match{}, "", err
		}
		for _, test := range run.Failed() {
			switch {
			case name != test.Name && name != test.String() && name != test.Suite+" "+test.Name:
				continue
			case found && run.Project != match.Project:
				const several = "%q failed in the projects %q and %q; choose with --project"
				return Match{}, "", fmt.Errorf(several, name, match.Project, run.Project)
			case found && test != match.Test:
				return Match{}, "", fmt.Errorf("%q fits both %q and %q; give one of those", name, match.Test, test)
			}
			found, match, inRun = true, Match{run.Project, test}, run.ID
		}
	}
	if !found {
		const none = "no failure of %q is recorded; give the name as triage prints it, and check --db and --run-id"
		return Match{}, "", fmt.Errorf(none, name)
	}
	return match, inRun, nil
}

// LastFailure is a test's latest failure, in the run that had it.
type LastFailure struct {
	// Result is named as the test's runner would name it now, without the run's variant or the part.
	evidence.Result
	// Run has the results of the failed tests alone.
	Run evidence.Run
	// Attempts are all that the test had there.
	Attempts []evidence.Result
}

// FindLastFailure returns that of the test which now has the name, in the project's trusted
// runs of that variant. Part, such as a service, narrows it to the tests whose own variants
// start so. It returns nil if there is none.
func FindLastFailure(
	ctx context.Context, store flakewarden.Store, project, variant, part, name string,
) (last *LastFailure, err error) {
	renames, err := history.LoadRenames(ctx, store, project)
	if err != nil {
		return nil, err
	}
	for run, err := range store.Runs(ctx, evidence.RunQuery{Projects: []string{project}, FailedTestsOnly: true}) {
		if err != nil {
			return nil, err
		}
		if run.Variant != variant || run.Untrusted {
			continue
		}
		for _, r := range run.Results {
			ranAs := r.Test
			r.Test = renames.Current(r.Test, run.Time)
			own, inVariant := cutVariant(r.Variant, intake.JoinVariants(variant, part))
			r.Variant = own
			switch {
			case !inVariant, r.Outcome != evidence.Fail, !r.IsNamed(name):
				continue
			case last != nil && r.Test != last.Test:
				const several = "%q names several tests; give one in full, such as %q or %q"
				return nil, fmt.Errorf(several, name, last.String(), r.String())
			}
			last = &LastFailure{Result: r, Run: run, Attempts: history.Attempts(&run, []evidence.Test{ranAs})[ranAs]}
		}
	}
	return last, nil
}

// cutVariant undoes [intake.JoinVariants].
func cutVariant(variant, outer string) (inner string, found bool) {
	if outer == "" || variant == outer {
		return strings.TrimPrefix(variant, outer), true
	}
	return strings.CutPrefix(variant, outer+"/")
}
