package insight

import (
	"context"
	"slices"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/owners"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

// Explain returns the test's story, which takes a read of its whole history. If nothing is
// known of the test, the error wraps [evidence.ErrNotFound].
func Explain(
	ctx context.Context, store flakewarden.Store, project string, test evidence.Test, opts Options,
) (*Story, error) {
	return askProject(ctx, store, project, opts, func(s *summary, r *reader) (*Story, error) {
		return s.explain(ctx, r, test, opts.Owners)
	})
}

func (s *summary) explain(ctx context.Context, r *reader, test evidence.Test, finder *owners.Finder) (*Story, error) {
	records, err := s.records(ctx, r, []evidence.Test{test}, 0)
	if err != nil {
		return nil, err
	}
	story, err := r.story(ctx, records[test], finder)
	if err != nil {
		return nil, err
	}
	failures, err := r.events(ctx, story, story.FailedIn)
	if err != nil {
		return nil, err
	}
	byRun := map[string]Event{}
	for _, e := range failures {
		byRun[e.Run] = e
	}
	q := evidence.HistoryQuery{Tests: []evidence.Test{test}}
	return story, r.eachHistory(ctx, q, 1, func(_ evidence.Test, h evidence.History) error {
		for _, o := range history.Fresh(h) {
			e, failed := byRun[o.Run.ID]
			if !failed {
				e = newEvent(o)
			}
			story.Timeline = append(story.Timeline, e)
		}
		return nil
	})
}

// profiledRuns is how many runs a profile counts of a test that the summary does not track.
const profiledRuns = 200

// Profile is [Explain] without the timeline, and takes no longer as history grows.
func Profile(
	ctx context.Context, store flakewarden.Store, project string, test evidence.Test, opts Options,
) (*Story, error) {
	return askProject(ctx, store, project, opts, func(s *summary, r *reader) (*Story, error) {
		return s.profile(ctx, r, test, opts.Owners)
	})
}

func (s *summary) profile(ctx context.Context, r *reader, test evidence.Test, finder *owners.Finder) (*Story, error) {
	records, err := s.records(ctx, r, []evidence.Test{test}, profiledRuns)
	if err != nil {
		return nil, err
	}
	t := records[test]
	if !t.cut {
		return r.story(ctx, t, finder)
	}
	failed, err := s.failedTests(ctx)
	if err != nil {
		return nil, err
	}
	var listed failedTest
	if i := slices.IndexFunc(failed, func(f failedTest) bool { return f.Test == test }); i >= 0 {
		listed = failed[i]
	}
	t.Ways, t.Onset = listed.Ways, history.Onset{}
	story, err := r.story(ctx, t, finder)
	if err != nil {
		return nil, err
	}
	story.Partial, story.FailedIn = true, listed.Latest
	slices.Reverse(story.FailedIn)
	return story, nil
}
