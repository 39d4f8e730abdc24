package testmanager

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/uipathapi"
)

// ErrUnfinished means that an execution is still running, or that its logs are not listed yet.
var ErrUnfinished = errors.New("it has not finished; try again when it has")

// lookback is how far before the newest execution of the last sync the next one looks for retries.
const lookback = 14 * 24 * time.Hour

// Synced counts what a sync did.
type Synced struct {
	// Executions counts those that had something new, and Attempts their new results.
	Executions int `json:"executions"`
	Attempts   int `json:"attempts"`
	// Unfinished counts the executions that are left for a later sync.
	Unfinished int `json:"unfinished"`
}

// cursor is the span of creation times that whole syncs have covered.
type cursor struct {
	Since time.Time `json:"since"`
	Time  time.Time `json:"time"`
}

// Sync records the executions that are new or were retried since the last sync,
// oldest first, and judges none. A retry overwrites the log in Test Manager, so a
// failure is kept only if a sync or a triage saw it first. After an error, what
// was recorded stays and the next sync goes on from there.
func (p *Project) Sync(ctx context.Context) (synced Synced, err error) {
	s, err := p.begin(ctx)
	if err != nil {
		return synced, err
	}
	covered, version, err := record.Get[cursor](ctx, s.engine.Store(), s.key("cursor"))
	if err != nil {
		return synced, err
	}
	from := p.config.Since
	if version > 0 && !from.Before(covered.Since) {
		from = latest(from, covered.Time.Add(-lookback))
	}
	executions, err := s.executions(ctx, from)
	if err != nil || len(executions) == 0 {
		return synced, err
	}
	for i := range executions {
		if err := s.sync(ctx, &executions[i], &synced); err != nil {
			return synced, fmt.Errorf("execution %s: %w", executions[i].ID, err)
		}
	}
	return synced, record.Update(ctx, s.engine.Store(), s.key("cursor"), func(c *cursor, exists bool) (bool, error) {
		before := *c
		if !exists || from.Before(c.Since) && p.config.Since.Equal(from) || from.After(c.Time) {
			c.Since = from
		}
		c.Time = latest(c.Time, executions[len(executions)-1].Created.Time)
		return *c != before, nil
	})
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func newestFirst() url.Values { return url.Values{"orderby": {"created desc"}} }

// executions returns those created from the given time on, oldest first.
func (s *session) executions(ctx context.Context, from time.Time) ([]execution, error) {
	path := s.path("testexecutions")
	var all []execution
	var malformed error
	err := uipathapi.Pages(ctx, s.reader, path, newestFirst(), func(page []execution) bool {
		for i := range page {
			if malformed = page[i].check(path); malformed != nil {
				return false
			}
		}
		all = append(all, page...)
		// Stop early only where the service has shown that it lists the newest first.
		descending := len(all) > 1 && all[0].Created.After(all[len(all)-1].Created.Time) &&
			slices.IsSortedFunc(all, func(a, b execution) int { return b.Created.Compare(a.Created.Time) })
		return !descending || !all[len(all)-1].Created.Before(from)
	})
	if err := errors.Join(err, malformed); err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(e execution) bool { return e.Created.Before(from) })
	slices.SortStableFunc(all, func(a, b execution) int { return a.Created.Compare(b.Created.Time) })
	return all, nil
}

func (s *session) sync(ctx context.Context, e *execution, synced *Synced) error {
	if !e.over(s.config.Now()) {
		synced.Unfinished++
		return nil
	}
	known, _, err := record.Get[seen](ctx, s.engine.Store(), s.key("execution", e.ID))
	if err != nil || known.Stamp == e.stamp() {
		return err
	}
	o, err := s.observe(ctx, e)
	if err != nil {
		return err
	}
	return s.keep(ctx, o, func() error {
		if len(o.run.Results) == 0 {
			return nil
		}
		if err := s.engine.Record(ctx, o.run); err != nil {
			return err
		}
		synced.Executions++
		synced.Attempts += len(o.run.Results)
		return nil
	})
}

// Triage reads one execution, records what is new in it, and judges the whole.
// Call [Project.Sync] first, so that there is history to judge by.
//
// Test Manager does not know what was tested. The Commit, Branch, Author, URL,
// ChangedFiles, CommitMessages and Log of about say so, and may all be left out.
// The commit is that of the application under test: a pass on it is proof of a flake.
func (p *Project) Triage(ctx context.Context, executionID string, about evidence.Run) (*flakewarden.Assessment, error) {
	if executionID = strings.TrimSpace(executionID); !uuid.MatchString(executionID) {
		return nil, fmt.Errorf("%q is not the ID of an execution; that is the UUID in the address of its page", executionID)
	}
	s, err := p.begin(ctx)
	if err != nil {
		return nil, err
	}
	e, err := s.execution(ctx, strings.ToLower(executionID))
	if err != nil {
		return nil, err
	} else if !e.over(s.config.Now()) {
		return nil, fmt.Errorf("execution %s: %w", e.ID, ErrUnfinished)
	}
	o, err := s.observe(ctx, &e)
	if err != nil {
		return nil, err
	} else if len(o.reports) == 0 && o.Stamp != e.stamp() {
		return nil, fmt.Errorf("execution %s: %w", e.ID, ErrUnfinished)
	}
	run := o.run
	run.Commit, run.Branch, run.Author, run.URL = about.Commit, about.Branch, about.Author, about.URL
	run.ChangedFiles, run.CommitMessages, run.Log = about.ChangedFiles, about.CommitMessages, about.Log
	var assessment *flakewarden.Assessment
	err = s.keep(ctx, o, func() (err error) {
		assessment, err = p.engine.Triage(ctx, run)
		return err
	})
	if err != nil {
		return nil, err
	}
	return assessment, nil
}
