package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/adapters/ci"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/adapters/quarantinefile"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

// Quarantines returns those in force for [Checkout.Projects], from the store and
// from the base branch's file, the first to expire first.
func (c *Checkout) Quarantines(ctx context.Context) (_ []insight.Quarantine, err error) {
	e, err := c.OpenHistory(ctx)
	if err != nil {
		return nil, err
	}
	defer e.closeAfter(&err)
	return c.inForce(ctx, e)
}

func (c *Checkout) inForce(ctx context.Context, e *Engine) ([]insight.Quarantine, error) {
	filed, err := c.FiledQuarantines(ctx)
	if err != nil {
		return nil, err
	}
	all, err := insight.Quarantines(ctx, e.Queue(), c.Projects(), filed)
	return slices.DeleteFunc(all, func(q insight.Quarantine) bool { return c.NeverQuarantined(q.Test) }), err
}

// FiledQuarantines returns the entries of the base branch's file for [Checkout.Projects], and those
// that were deleted from it, as [insight.Quarantines] takes them. A file that cannot be read gets a note.
func (c *Checkout) FiledQuarantines(ctx context.Context) ([]route.Quarantine, error) {
	filed, err := c.baseQuarantines(ctx, longestApproval)
	if project := c.settings.Project; project != nil {
		filed = slices.DeleteFunc(filed, func(q route.Quarantine) bool { return q.Project != *project })
	}
	return filed, err
}

// NeverQuarantined reports whether the settings bar the test from quarantine.
func (c *Checkout) NeverQuarantined(test evidence.Test) bool {
	return c.settings.neverQuarantined(test)
}

// How far back git is asked for entries that were deleted from the file. A triage looks at
// little, since that walks the history, and its store remembers the entries that it has seen.
const (
	longestApproval = route.MaxQuietDays * 24 * time.Hour
	recentDeletions = 14 * 24 * time.Hour
)

const lackedBase = "which this clone lacks; fetch it with " +
	"'git fetch --depth=1 origin +BASE:refs/remotes/origin/BASE', where BASE is its name"

// baseQuarantines returns the quarantines in the base branch's file, and those that were deleted from
// it within the given time. What cannot be read does not apply, and is worth a note but not the triage.
func (c *Checkout) baseQuarantines(ctx context.Context, within time.Duration) ([]route.Quarantine, error) {
	const unread = "no quarantine in " + quarantinefile.Name + " applies: it is read from the base branch"
	quarantines, err := quarantinefile.ReadBase(ctx, c.ciOptions())
	if err == nil {
		var deleted []route.Quarantine
		deleted, err = quarantinefile.ReadDeleted(ctx, c.ciOptions(), quarantines, c.options.Now().Add(-within))
		quarantines = append(quarantines, deleted...)
	}
	noCheckout, noBase := errors.Is(err, ci.ErrNoCheckout), errors.Is(err, ci.ErrNoBase)
	stale := errors.Is(err, ci.ErrStaleBase)
	switch {
	case err == nil, ctx.Err() != nil:
	case (noCheckout || noBase || stale) && !c.hasQuarantineFile(ctx): // The team does not use one.
	case noCheckout:
		c.notef("%s, and this is not a git checkout", unread)
	case noBase:
		c.notef("%s, %s", unread, lackedBase)
	case stale:
		c.notef("%s, but %v", unread, err)
	default:
		c.notef("on the base branch, %v", err)
	}
	return quarantines, ctx.Err()
}

func (c *Checkout) hasQuarantineFile(ctx context.Context) bool {
	_, err := os.Lstat(filepath.Join(c.Root(ctx), quarantinefile.Name))
	return err == nil
}

// ExtendQuarantine approves anew the quarantine whose ID is id or starts with it, so that its term
// starts again. It may be one that has lapsed. Days is a fixed term, or zero for the terms that it had.
func (c *Checkout) ExtendQuarantine(
	ctx context.Context, id string, days int, by, why string,
) (_ route.Proposal, err error) {
	e, err := c.Open(ctx)
	if err != nil {
		return route.Proposal{}, err
	}
	defer e.closeAfter(&err)
	lapsed, err := e.Queue().Lapsed(ctx, c.Projects())
	if err != nil {
		return route.Proposal{}, err
	}
	q, err := c.findQuarantine(ctx, e, id, lapsed)
	if err != nil {
		return route.Proposal{}, err
	}
	return e.Queue().Extend(ctx, q.Quarantine, days, by, why)
}

// EndQuarantine ends the quarantine in force whose ID is id or starts with it, and returns it.
func (c *Checkout) EndQuarantine(ctx context.Context, id, by, why string) (_ insight.Quarantine, err error) {
	e, err := c.Open(ctx)
	if err != nil {
		return insight.Quarantine{}, err
	}
	defer e.closeAfter(&err)
	q, err := c.findQuarantine(ctx, e, id, nil)
	if err != nil {
		return q, err
	}
	return q, e.Queue().End(ctx, q.Quarantine, by, why)
}

// findQuarantine looks among those in force, and then among the others.
func (c *Checkout) findQuarantine(
	ctx context.Context, e *Engine, id string, others []route.Quarantine,
) (insight.Quarantine, error) {
	const shortest = 4
	all, err := c.inForce(ctx, e)
	if err != nil {
		return insight.Quarantine{}, err
	}
	for _, q := range others {
		all = append(all, insight.Quarantine{ID: q.ID(), Quarantine: q, Source: "store"})
	}
	id = strings.ToLower(strings.TrimSpace(id))
	all = slices.DeleteFunc(all, func(q insight.Quarantine) bool { return !strings.HasPrefix(q.ID, id) })
	switch {
	case len(all) == 0:
		return insight.Quarantine{}, fmt.Errorf(
			"a quarantine %q in force was %w; 'flakewarden quarantine list' shows the ids", id, evidence.ErrNotFound)
	case len(id) < shortest || slices.ContainsFunc(all, func(q insight.Quarantine) bool { return q.ID != all[0].ID }):
		return insight.Quarantine{}, fmt.Errorf("quarantine %q: %w", id, route.ErrAmbiguous)
	}
	return all[0], nil
}
