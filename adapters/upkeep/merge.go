// Package upkeep moves history between stores, and bounds it by age.
package upkeep

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/precedent"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/review"
	"github.com/flakewarden/flakewarden/internal/sqlstore"
)

// MergeOptions are the settings of [Merge].
type MergeOptions struct {
	// Project is given to all that has none. A repository's own store needs no
	// project's name, but its history does in a store that is shared.
	Project string
}

// Merged counts what [Merge] did.
type Merged struct {
	// Runs were new to the store.
	Runs int `json:"runs"`
	// Rejudged runs were spread over several stores, and were judged again as a whole.
	Rejudged int `json:"rejudged"`
	// Records (verdicts, precedents, proposals, the audit trail) were added or changed.
	Records int `json:"records"`
}

// Merge adds all that the stores in from hold to the engine's, and leaves them
// as they are. Their order does not matter, and merging again changes nothing,
// so a merge that failed is simply repeated.
//
// Runs with one ID add up, unless they are of different commits: the one that comes
// second is then called "ID@commit". Of two copies of a proposal, a rename or a person's
// word, the latest decision stands, by its time. Of any other record, the later does.
func Merge(
	ctx context.Context, into *flakewarden.Engine, from []flakewarden.Store, options MergeOptions,
) (Merged, error) {
	m := &merger{project: options.Project, engine: into, store: into.Store(), shared: map[runKey]bool{}}
	var err error
	m.stamps, err = sqlstore.StampsOf(ctx, m.store)
	if err != nil {
		return m.Merged, err
	}
	for _, source := range from {
		if err := m.source(ctx, source); err != nil {
			return m.Merged, err
		}
	}
	if err := m.endConfirmedDefects(ctx); err != nil {
		return m.Merged, err
	}
	for _, key := range m.sharedInOrder {
		if err := m.rejudge(ctx, key); err != nil {
			return m.Merged, err
		}
	}
	return m.Merged, nil
}

type runKey struct{ project, id string }

type merger struct {
	Merged
	project string
	engine  *flakewarden.Engine
	store   flakewarden.Store
	stamps  sqlstore.Stamps // of the runs that the store had at the start
	newIDs  newIDs          // of the source in hand

	shared        map[runKey]bool // the runs that more than one store had
	sharedInOrder []runKey
}

func find(
	ctx context.Context, store flakewarden.Store, key runKey, failedOnly bool,
) (run evidence.Run, found bool, err error) {
	query := evidence.RunQuery{Projects: []string{key.project}, ID: key.id, FailedTestsOnly: failedOnly}
	for run, err = range store.Runs(ctx, query) {
		return run, err == nil, err
	}
	return run, false, nil
}

// source adds one store. One of an older format is not upgraded, but what is taken from it is.
func (m *merger) source(ctx context.Context, source flakewarden.Store) error {
	m.newIDs = newIDs{}
	records, err := source.List(ctx, "")
	if err != nil {
		return err
	}
	precedents, err := precedent.NewResigner(records)
	if err != nil {
		return err
	}
	if err := m.runs(ctx, source, precedents); err != nil {
		return err
	}
	if records, err = precedents.Records(); err != nil {
		return err
	}
	return m.records(ctx, records)
}

func (m *merger) runs(ctx context.Context, source flakewarden.Store, precedents *precedent.Resigner) error {
	stamps, err := sqlstore.StampsOf(ctx, source)
	if err != nil {
		return err
	}
	for run, err := range source.Runs(ctx, evidence.RunQuery{FailedTestsOnly: true}) {
		precedents.Read(&run)
		adopted := run.Project == "" && m.project != ""
		if err == nil && (adopted || !stamps.Same(m.stamps, run.Project, run.ID)) {
			err = m.run(ctx, source, runKey{run.Project, run.ID})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) run(ctx context.Context, source flakewarden.Store, key runKey) error {
	run, found, err := find(ctx, source, key, false)
	if !found {
		return err
	}
	run.Project = cmp.Or(run.Project, m.project)
	if err := identify(ctx, m.store, &run); err != nil {
		return err
	}
	if run.ID != key.id {
		m.newIDs[runKey{record.Key(run.Project), key.id}] = run.ID
	}
	key = runKey{run.Project, run.ID}
	_, held, err := find(ctx, m.store, key, true)
	if err != nil {
		return err
	}
	if !run.Ordered {
		ctx = sqlstore.WithoutOrder(ctx)
	}
	// The engine learns what neither store knew: that a failure in one passed in the other.
	if err := m.engine.Record(review.Copying(ctx), run); err != nil {
		return err
	}
	if !held {
		m.Runs++
	} else if !m.shared[key] {
		m.shared[key], m.sharedInOrder = true, append(m.sharedInOrder, key)
	}
	return nil
}

// rejudge replaces verdicts that cover only part of their run. One shard's could
// call a run green in which another found a defect.
func (m *merger) rejudge(ctx context.Context, key runKey) error {
	a, err := m.engine.Assessment(ctx, key.project, key.id)
	if errors.Is(err, evidence.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	whole, found, err := find(ctx, m.store, key, false)
	if !found || a.Counts == whole.Counts() && strings.Contains(a.Incomplete, whole.Incomplete) {
		return err
	}
	m.Rejudged++
	_, err = m.engine.Triage(ctx, whole)
	return err
}

// batchSize is how many records are written at a time.
const batchSize = 500

// batches never has a key twice in one batch. An adopted record may have taken another's.
func batches(records []evidence.Record) (all [][]evidence.Record) {
	keys := map[string]bool{}
	for _, r := range records {
		if len(keys) == 0 || len(keys) == batchSize || keys[r.Key] {
			all, keys = append(all, nil), map[string]bool{}
		}
		all[len(all)-1], keys[r.Key] = append(all[len(all)-1], r), true
	}
	return all
}

func (m *merger) records(ctx context.Context, all []evidence.Record) error {
	all = slices.DeleteFunc(all, isLocal)
	if m.project != "" {
		if err := adopt(all, m.project); err != nil {
			return err
		}
	}
	if err := m.newIDs.follow(all); err != nil {
		return err
	}
	rest, written, err := m.engine.Queue().Merge(ctx, all)
	m.Records += written
	if err != nil {
		return fmt.Errorf("merge proposals: %w", err)
	}
	for _, batch := range batches(rest) {
		var changes []evidence.Record
		if err := record.Retry(ctx, func() (err error) {
			if changes, err = m.changes(ctx, batch); err != nil {
				return err
			}
			return m.store.Put(ctx, changes...)
		}); err != nil {
			return fmt.Errorf("merge records: %w", err)
		}
		m.Records += len(changes)
		if err := m.noteChanges(ctx, changes); err != nil {
			return fmt.Errorf("merge records: %w", err)
		}
	}
	return nil
}

// noteChanges tells the summaries how far back the records alter each project's history.
func (m *merger) noteChanges(ctx context.Context, records []evidence.Record) error {
	reach := map[string]time.Time{}
	for _, r := range records {
		var since time.Time
		switch kindOf(r) {
		case record.Assessment:
			since = commonOf(r).Time
		case record.Confirmed, record.Word:
			since = history.NoRun()
		case record.Rename:
			since = history.EveryRun()
		default:
			continue
		}
		if known, ok := reach[projectKeyOf(r)]; !ok || since.Before(known) {
			reach[projectKeyOf(r)] = since
		}
	}
	for projectKey, since := range reach {
		if err := history.NoteChange(ctx, m.store, projectKey, since); err != nil {
			return err
		}
	}
	return nil
}

// changes returns those of the records that the store should take.
func (m *merger) changes(ctx context.Context, theirs []evidence.Record) (changes []evidence.Record, err error) {
	for _, r := range theirs {
		ours, err := m.store.Get(ctx, r.Key)
		take := errors.Is(err, evidence.ErrNotFound)
		if err == nil && !bytes.Equal(ours.Value, r.Value) {
			take = supersedes(r, ours)
		}
		if take {
			changes = append(changes, evidence.Record{Key: r.Key, Value: r.Value, Version: ours.Version})
		} else if err != nil {
			return nil, err
		}
	}
	return changes, nil
}
