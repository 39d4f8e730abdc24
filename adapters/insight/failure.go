package insight

import (
	"context"
	"fmt"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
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

// LastAttempt returns the latest failed attempt of the test that now has the name, alone
// or in full, in the project's runs of that variant. It is named as its runner would name it,
// without the run's variant, and so can be run again. If there is none, found is false.
func LastAttempt(
	ctx context.Context, store flakewarden.Store, project, variant, name string,
) (last evidence.Result, found bool, err error) {
	renames, err := history.LoadRenames(ctx, store, project)
	if err != nil {
		return last, false, err
	}
	for run, err := range store.Runs(ctx, evidence.RunQuery{Projects: []string{project}, FailedTestsOnly: true}) {
		if err != nil {
			return last, false, err
		}
		if run.Variant != variant {
			continue
		}
		for _, r := range run.Results {
			r.Test = renames.Current(r.Test, run.Time)
			own, inVariant := strings.CutPrefix(r.Variant, variant)
			r.Variant = strings.TrimPrefix(own, "/")
			switch {
			case !inVariant, r.Outcome != evidence.Fail, r.Name != name && r.String() != name:
				continue
			case found && r.Test != last.Test:
				const several = "%q names several tests; give one in full, such as %q or %q"
				return last, false, fmt.Errorf(several, name, last.String(), r.String())
			}
			last, found = r, true
		}
	}
	return last, found, nil
}
