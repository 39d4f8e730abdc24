package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/adapters/quarantinefile"
	"github.com/flakewarden/flakewarden/internal/review"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

// WriteQuarantineFile adds the store's approved quarantines to the file in the
// repository's root, drops those that have expired or that the store has ended, gives
// each its pattern, and returns how many it now holds. It commits nothing, and leaves a faulty file as it is.
func (c *Checkout) WriteQuarantineFile(ctx context.Context) (written int, err error) {
	e, err := c.OpenHistory(ctx)
	if err != nil {
		return 0, err
	}
	defer e.closeAfter(&err)
	root, err := os.OpenRoot(c.Root(ctx))
	if err != nil {
		return 0, err
	}
	defer root.Close()
	filed, err := readQuarantineFile(root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("%w\nthe file was left as it is; correct it first", err)
	}
	kept, err := c.toFile(ctx, e, filed)
	if err != nil {
		return 0, err
	}
	unknown := len(slices.DeleteFunc(slices.Clone(kept), func(q route.Quarantine) bool { return !q.Pattern.IsZero() }))
	if unknown > 0 {
		c.notef("this store lacks the failure of %s, which can match only by signature; if one no longer does, "+
			"approve it again with 'flakewarden quarantine add'", text.Count(unknown, "entry"))
	}
	var content bytes.Buffer
	if err := quarantinefile.Write(&content, kept); err != nil {
		return 0, err
	}
	return len(kept), root.WriteFile(quarantinefile.Name, content.Bytes(), 0o644)
}

// toFile returns the entries that still hold, with the store's approvals in place of older ones.
func (c *Checkout) toFile(ctx context.Context, e *Engine, entries []route.Quarantine) ([]route.Quarantine, error) {
	base, err := c.baseQuarantines(ctx, longestApproval)
	if err != nil {
		return nil, err
	}
	approved, _, err := e.Queue().InForce(ctx, c.Projects(), base)
	if err != nil {
		return nil, err
	}
	lapsed, err := e.Queue().Lapsed(ctx, c.Projects())
	if err != nil {
		return nil, err
	}
	var kept []route.Quarantine
	for _, entry := range entries {
		entry, holds, err := e.Queue().Check(ctx, entry)
		if err != nil {
			return nil, err
		}
		same := func(q route.Quarantine) bool { return q.ID() == entry.ID() }
		newer := func(q route.Quarantine) bool { return same(q) && q.ApprovedAt.Sub(entry.ApprovedAt) >= time.Second }
		if slices.ContainsFunc(approved, newer) || !holds && !entry.Ends().Before(c.options.Now()) {
			continue
		}
		approved = slices.DeleteFunc(approved, same) // The entry may have been edited.
		if holds && (entry.Live(c.options.Now()) || !slices.ContainsFunc(lapsed, same)) {
			kept = append(kept, entry)
		}
	}
	return review.WithPatterns(ctx, e.Store(), append(kept, approved...))
}

// CheckQuarantineFile counts the entries of the work tree's file, before it is merged.
// It is an error if there is no file, or if an entry could never be in force.
func (c *Checkout) CheckQuarantineFile(ctx context.Context) (live, expired int, err error) {
	root, err := os.OpenRoot(c.Root(ctx))
	if err != nil {
		return 0, 0, err
	}
	defer root.Close()
	filed, err := readQuarantineFile(root)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, 0, fmt.Errorf("there is no %s; 'flakewarden quarantine write' makes it", quarantinefile.Name)
	} else if err != nil {
		return 0, 0, err
	}
	now := c.options.Now()
	for _, q := range filed {
		switch {
		case !now.Before(q.Expires):
			expired++
		case q.Live(now):
			live++
		default:
			return 0, 0, fmt.Errorf("%s: the approval for %s is dated in the future", quarantinefile.Name, q.Test)
		}
	}
	return live, expired, nil
}

func readQuarantineFile(root *os.Root) ([]route.Quarantine, error) {
	info, err := root.Lstat(quarantinefile.Name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a symbolic link or a folder, not a plain file", quarantinefile.Name)
	}
	data, err := root.ReadFile(quarantinefile.Name)
	if err != nil {
		return nil, err
	}
	return quarantinefile.Read(bytes.NewReader(data))
}
