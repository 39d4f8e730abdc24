package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/flakewarden/flakewarden/adapters/ci"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/adapters/quarantinefile"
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
	filed, err := c.baseQuarantines(ctx)
	if err != nil {
		return nil, err
	}
	if project := c.settings.Project; project != nil {
		filed = slices.DeleteFunc(filed, func(q route.Quarantine) bool { return q.Project != *project })
	}
	return insight.Quarantines(ctx, e.Queue(), c.Projects(), filed)
}

const lackedBase = "which this clone lacks; fetch it with " +
	"'git fetch --depth=1 origin +BASE:refs/remotes/origin/BASE', where BASE is its name"

// baseQuarantines returns the quarantines in the base branch's file. What cannot
// be read does not apply, and is worth a note but not the triage.
func (c *Checkout) baseQuarantines(ctx context.Context) ([]route.Quarantine, error) {
	const unread = "no quarantine in " + quarantinefile.Name + " applies: it is read from the base branch"
	quarantines, err := quarantinefile.ReadBase(ctx, c.ciOptions())
	noCheckout, noBase := errors.Is(err, ci.ErrNoCheckout), errors.Is(err, ci.ErrNoBase)
	switch {
	case err == nil, ctx.Err() != nil:
	case (noCheckout || noBase) && !c.hasQuarantineFile(ctx): // The team does not use one.
	case noCheckout:
		c.notef("%s, and this is not a git checkout", unread)
	case noBase:
		c.notef("%s, %s", unread, lackedBase)
	default:
		c.notef("on the base branch, %v", err)
	}
	return quarantines, ctx.Err()
}

func (c *Checkout) hasQuarantineFile(ctx context.Context) bool {
	_, err := os.Lstat(filepath.Join(c.Root(ctx), quarantinefile.Name))
	return err == nil
}

// WriteQuarantineFile adds the store's approved quarantines to the file in the
// repository's root, drops those that have expired or that the store has ended, and
// returns how many it now holds. It commits nothing, and leaves a faulty file as it is.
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
	inForce, err := insight.Quarantines(ctx, e.Queue(), c.Projects(), filed)
	if err != nil {
		return 0, err
	}
	var kept []route.Quarantine
	for _, q := range inForce {
		kept = append(kept, q.Quarantine)
	}
	var content bytes.Buffer
	if err := quarantinefile.Write(&content, kept); err != nil {
		return 0, err
	}
	return len(kept), root.WriteFile(quarantinefile.Name, content.Bytes(), 0o644)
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
