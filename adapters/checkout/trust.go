package checkout

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/internal/history"
)

// trusted returns the settings in force, given those of the work tree's file. A change
// cannot excuse itself, so off the main branch all but the owners are the base branch's.
func (c *Checkout) trusted(ctx context.Context, file Settings) (Settings, error) {
	wanted := c.options.outrank(file)
	if c.options.TrustWorkTree {
		return wanted, nil
	}
	reader := newBaseReader(c.options, c.options.outrank(Settings{}).MainBranch, file.MainBranch)
	base, err := reader.read(ctx)
	why := "settings are read from the base branch, so a change to them counts once it is merged"
	switch {
	case errors.Is(err, errNoChange):
		return wanted, ctx.Err()
	case errors.Is(err, errNoBase):
		base, why = reader.cautious(ctx, file), "settings are read from the base branch, "+lackedBase+
			"; if this is the main branch, say so with --main-branch"
	case err != nil:
		base, why = reader.cautious(ctx, file), "the base branch's settings cannot be read: "+err.Error()
	}
	base.Owners = file.Owners
	used := c.options.outrank(base)
	if keys := differences(wanted, used); len(keys) > 0 && ctx.Err() == nil {
		c.notef("not using the work tree's %s: %s", strings.Join(keys, ", "), why)
	}
	return used, ctx.Err()
}

// cautious stands in for a base that cannot be read. Of the work tree's settings it
// keeps where history is, and what is stricter than the defaults.
func (b *baseReader) cautious(ctx context.Context, file Settings) Settings {
	defaults := history.Defaults()
	s := Settings{
		Project:         file.Project,
		QuarantineDays:  file.QuarantineDays,
		NeverQuarantine: file.NeverQuarantine,
		FailOnFlake:     file.FailOnFlake,
		Thresholds: Thresholds{
			MaxNewFailures: atMost(file.Thresholds.MaxNewFailures, defaults.MaxNewFailures),
			SteadyRuns:     atMost(file.Thresholds.SteadyRuns, defaults.SteadyRuns),
		},
	}
	// A store that came with the change could hold any approval.
	if file.DB != "" && (isAddress(file.DB) || !b.committed(ctx, inDir(b.options.Dir, file.DB))) {
		s.DB = file.DB
	}
	main := file.MainBranch
	notOwn := b.branch != "" && main != b.branch
	if notOwn && (b.defaultBranch == "" || main == b.defaultBranch || main == b.job.Base) {
		s.MainBranch = main
	}
	return s
}

// atMost returns zero, which stands for the default, in place of a number above that.
func atMost(n, byDefault int) int {
	if n > byDefault {
		return 0
	}
	return n
}

// differences returns the keys that differ. It leaves out their values, which may hold a password.
func differences(a, b Settings) (keys []string) {
	note := func(key string, differs bool) {
		if differs {
			keys = append(keys, key)
		}
	}
	note("db", a.DB != b.DB)
	note("project", *cmp.Or(a.Project, new("")) != *cmp.Or(b.Project, new("")))
	note("main_branch", a.MainBranch != b.MainBranch)
	note("repeated_names_are_retries", a.RepeatedNamesAreRetries != b.RepeatedNamesAreRetries)
	note("thresholds", a.Thresholds != b.Thresholds)
	note("quarantine_days", a.QuarantineDays != b.QuarantineDays)
	note("never_quarantine", !slices.Equal(a.NeverQuarantine, b.NeverQuarantine))
	note("fail_on_flake", a.FailOnFlake != b.FailOnFlake)
	note("model", a.Model != b.Model)
	return keys
}
