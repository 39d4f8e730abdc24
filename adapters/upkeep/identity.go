package upkeep

import (
	"context"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/intake"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

// Import is [flakewarden.Engine.Record] for a run that another store may have exported.
// Where one ID was used for two commits, it finds the run under the ID that it has here.
func Import(ctx context.Context, into *flakewarden.Engine, run evidence.Run) error {
	if err := findTwin(ctx, into.Store(), &run); err != nil {
		return err
	}
	return into.Record(ctx, run)
}

// findTwin gives the run the ID of its copy in the store, if that is its other one. Of two
// commits with one ID, each store leaves the ID to the one that it got first, and
// calls the other "ID@commit". Without this, stores that meet would count each run twice.
func findTwin(ctx context.Context, store flakewarden.Store, run *evidence.Run) error {
	if run.ID == "" || run.Commit == "" {
		return nil
	}
	suffix := "@" + text.ShortCommit(run.Commit)
	other, apart := strings.CutSuffix(run.ID, suffix)
	if !apart {
		other = run.ID + suffix
	}
	twin, found, err := find(ctx, store, runKey{run.Project, other}, true)
	if found && other != "" && twin.Commit != "" && !twin.OfOtherCommit(run) {
		run.ID = other
	}
	return err
}

// identify gives the run the ID that it has, or is to have, in the store.
func identify(ctx context.Context, store flakewarden.Store, run *evidence.Run) error {
	if err := findTwin(ctx, store, run); err != nil {
		return err
	}
	return intake.KeepApart(ctx, store, run)
}

// newIDs holds the IDs of the runs that have another in the store than in a source.
// The project in its keys is in the form that a record's key has.
type newIDs map[runKey]string

// follow makes the records that name such a run name it by its new ID.
func (ids newIDs) follow(records []evidence.Record) error {
	if len(ids) == 0 {
		return nil
	}
	for i := range records {
		r := &records[i]
		kind, rest, _ := strings.Cut(r.Key, "/")
		project, _, _ := strings.Cut(rest, "/")
		rename := func(run *string) {
			if id, ok := ids[runKey{project + "/", *run}]; ok {
				*run = id
			}
		}
		var err error
		switch kind {
		case record.Assessment:
			err = edit(r, func(a *flakewarden.Assessment) {
				rename(&a.Run)
				r.Key = record.Key(record.Assessment, a.Project, a.Run)
			})
		case record.Confirmed, record.Word, record.Proved:
			err = edit(r, func(p *evidence.Precedent) { rename(&p.Run) })
		case record.Proposal:
			err = edit(r, func(p *route.Proposal) { rename(&p.LastSeen.Run) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// edit lets change alter the record's value.
func edit[T any](r *evidence.Record, change func(*T)) error {
	value, err := record.Decode[T](*r)
	if err != nil {
		return err
	}
	change(&value)
	*r, err = record.Encode(r.Key, 0, value)
	return err
}
