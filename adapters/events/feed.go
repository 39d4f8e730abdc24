package events

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

// Feed is the events of an engine's store, in one order for all readers. It keeps that
// order in the store. It is safe for concurrent use, also from several processes.
type Feed struct {
	// Engine is required.
	Engine *flakewarden.Engine
	// Projects is nil for every project.
	Projects []string
	// Now is the clock. The default is [time.Now].
	Now func() time.Time
}

// ErrCursor means that a cursor is not from this store, as it now is.
var ErrCursor = errors.New("the store has no such cursor; if it was replaced, " +
	"read from the start, and tell the events that were handled by their IDs")

// After returns the events that follow the one with that cursor or, if it is empty, all.
func (f Feed) After(ctx context.Context, cursor string) ([]Event, error) {
	if f.Engine == nil {
		return nil, errors.New("a feed needs an engine")
	}
	var all []Event
	err := record.Retry(ctx, func() (err error) {
		all, err = f.update(ctx)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the events: %w", err)
	}
	at := slices.IndexFunc(all, func(e Event) bool { return e.Cursor == cursor })
	if at < 0 && cursor != "" {
		return nil, fmt.Errorf("%q: %w", cursor, ErrCursor)
	}
	return slices.DeleteFunc(all[at+1:], func(e Event) bool {
		return f.Projects != nil && !slices.Contains(f.Projects, e.Project)
	}), nil
}

// update appends what has no place yet, and returns the whole feed. Each place is
// a new key, so of two processes that append at once, one meets a conflict.
func (f Feed) update(ctx context.Context) ([]Event, error) {
	store := f.Engine.Store()
	feed, err := record.List[Event](ctx, store, record.Key(record.Feed, "events"))
	if err != nil {
		return nil, err
	}
	happened, err := f.happened(ctx)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(happened, func(a, b Event) int { return a.At.Compare(b.At) })
	placed, last := map[string]bool{}, ""
	for _, e := range feed {
		placed[e.ID], last = true, e.Cursor
	}
	var writes []evidence.Record
	for _, e := range happened {
		if placed[e.ID] {
			continue
		}
		// A cursor stands for all that comes before it, so one of a store that was rolled back is not mistaken.
		place := fmt.Sprintf("%09d", len(feed)+1)
		e.Cursor = place + "-" + record.Digest(last, e.ID)[:8]
		r, err := record.Encode(record.Key(record.Feed, "events", place), 0, e)
		if err != nil {
			return nil, err
		}
		feed, writes, placed[e.ID], last = append(feed, e), append(writes, r), true, e.Cursor
	}
	if len(writes) == 0 {
		return feed, nil
	}
	return feed, store.Put(ctx, writes...)
}

func (f Feed) now() time.Time {
	if f.Now == nil {
		return time.Now()
	}
	return f.Now()
}

// catchUp is how far back a new follower starts, so that years of history do not flood it.
const catchUp = 24 * time.Hour

// follower is the record of how far one has come.
type follower struct {
	Cursor string `json:"cursor"`
	// Since leaves out the events from before the follower's start.
	Since time.Time `json:"since"`
}

// Follow calls handle for each event that the follower of that name has not handled, in order, and
// keeps its cursor in the store. Call it as often as you like. A new follower starts a day back.
//
// It stops at handle's first error, and the next call starts with that event. So each event comes at
// least once: again after a crash, or if two processes follow under one name. Its ID tells.
func (f Feed) Follow(ctx context.Context, name string, handle func(context.Context, Event) error) error {
	if f.Engine == nil || name == "" {
		return errors.New("following needs an engine, and a name for the follower")
	}
	key := record.Key(record.Feed, "followers", record.Digest(append([]string{name}, f.Projects...)...))
	start, err := f.advance(ctx, key, "")
	if err != nil {
		return err
	}
	events, err := f.After(ctx, start.Cursor)
	if err != nil {
		return err
	}
	at := start
	for _, e := range events {
		if e.Cursor <= at.Cursor || e.At.Before(start.Since) {
			continue
		}
		if err := handle(ctx, e); err != nil {
			return fmt.Errorf("handle event %s: %w", e.ID, err)
		}
		if at, err = f.advance(ctx, key, e.Cursor); err != nil {
			return err
		}
	}
	return nil
}

// advance moves a follower on to the cursor, unless it is further already, and returns where it is.
func (f Feed) advance(ctx context.Context, key, cursor string) (at follower, err error) {
	err = record.Update(ctx, f.Engine.Store(), key, func(stored *follower, exists bool) (bool, error) {
		if !exists {
			stored.Since = f.now().Add(-catchUp).UTC()
		}
		moves := cursor > stored.Cursor
		if moves {
			stored.Cursor = cursor
		}
		at = *stored
		return moves || !exists, nil
	})
	if err != nil {
		return at, fmt.Errorf("keep the follower's cursor: %w", err)
	}
	return at, nil
}
