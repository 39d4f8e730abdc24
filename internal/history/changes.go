package history

import (
	"context"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

// Changes is a project's log of changes to its history: runs, verdicts, people's words and
// renames. It tells whoever has summed that history up what must be read again.
type Changes struct {
	// Count is how many there have been.
	Count int64 `json:"-"`
	// Log is oldest first. An entry also stands for those that were dropped before it.
	Log []change `json:"log"`
}

type change struct {
	Number int64 `json:"n"`
	// Since is the time of the oldest run that it altered, in Unix milliseconds.
	Since int64 `json:"t"`
}

// longestLog keeps the record too small to be compressed, which would cost each run more than it saves.
const longestLog = 24

// EveryRun is the reach of a change that may alter any run.
func EveryRun() time.Time { return time.Time{} }

// NoRun is the reach of a change that alters no run, only what is made of them.
func NoRun() time.Time { return time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC) }

// NoteChange logs that the runs from the given time on may have changed. Call it once the
// change is stored. The project is given as its [record.Key].
func NoteChange(ctx context.Context, store evidence.Records, projectKey string, since time.Time) error {
	key := record.Key(record.Changes) + projectKey
	return record.Retry(ctx, func() error {
		c, version, err := record.Get[Changes](ctx, store, key)
		if err != nil {
			return err
		}
		c.add(change{version + 1, since.UnixMilli()})
		r, err := record.Encode(key, version, c)
		if err != nil {
			return err
		}
		return store.Put(ctx, r)
	})
}

func (c *Changes) add(latest change) {
	c.Log = slices.DeleteFunc(c.Log, func(old change) bool { return old.Since >= latest.Since })
	if len(c.Log) == longestLog { // Old entries grow coarse, which only ever makes a reader go back further.
		for i := range longestLog / 2 {
			c.Log[i] = change{c.Log[2*i+1].Number, c.Log[2*i].Since}
		}
		c.Log = c.Log[:longestLog/2]
	}
	c.Log = append(c.Log, latest)
}

// LoadChanges returns the project's log.
func LoadChanges(ctx context.Context, store evidence.Records, project string) (Changes, error) {
	c, version, err := record.Get[Changes](ctx, store, record.Key(record.Changes, project))
	c.Count = version
	return c, err
}

// Reach reports whether a change after the first seen ones may have altered a run of that time or earlier.
func (c Changes) Reach(seen int64, until time.Time) bool {
	reaches := func(e change) bool { return e.Number > seen && e.Since <= until.UnixMilli() }
	return seen > c.Count || slices.ContainsFunc(c.Log, reaches)
}
