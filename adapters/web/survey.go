package web

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

// survey is what takes a pass over the whole history to know. It is shared between
// requests, and never changed once it is taken.
type survey struct {
	projects []string
	flakes   []insight.Flake
	// runs is newest first, and tests has those that failed most first.
	runs  []insight.Run
	tests []insight.TestRecord
	// basis is a digest of what the ranking rests on, as far as that is cheap to read.
	basis string
}

// assessment returns nil for a run that has none.
func (d *Dashboard) assessment(ctx context.Context, project, run string) (*flakewarden.Assessment, error) {
	a, err := d.engine.Assessment(ctx, project, run)
	if errors.Is(err, evidence.ErrNotFound) {
		return nil, nil
	}
	return a, err
}

func (d *Dashboard) takeSurvey(ctx context.Context, projects []string) (*survey, error) {
	var ranking *insight.Ranking
	s := &survey{}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		options := insight.Options{Projects: projects, MainBranch: d.options.MainBranch, Now: d.options.Now}
		ranking, err = insight.Top(ctx, d.engine.Store(), options)
		return err
	})
	group.Go(func() (err error) {
		s.tests, s.basis, err = d.list(ctx, projects)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	s.flakes, s.runs = ranking.Flakes, ranking.Runs
	slices.Reverse(s.runs)
	seen := map[string]bool{}
	for _, run := range s.runs {
		seen[run.Project] = true
	}
	s.projects = slices.Sorted(maps.Keys(seen))
	return s, nil
}

// list returns a survey's tests and basis, at a fraction of the ranking's cost.
func (d *Dashboard) list(ctx context.Context, projects []string) (tests []insight.TestRecord, basis string, err error) {
	listing, err := insight.List(ctx, d.engine.Store(), projects)
	if err != nil {
		return nil, "", err
	}
	digest := sha256.New()
	fmt.Fprint(digest, listing.Runs)
	for _, kind := range []string{record.Confirmed, record.Rename} {
		records, err := d.engine.Store().List(ctx, record.Key(kind))
		if err != nil {
			return nil, "", err
		}
		fmt.Fprint(digest, records)
	}
	return listing.Tests, string(digest.Sum(nil)), nil
}
