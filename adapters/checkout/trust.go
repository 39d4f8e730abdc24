package checkout

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/internal/history"
)

// trusted returns the settings in force, given those of the work tree's file. A change
// cannot excuse itself, so off the main branch all but the owners are the base branch's.
func (c *Checkout) trusted(ctx context.Context, file Settings) (Settings, error) {
	if c.options.TrustWorkTree {
		return c.options.outrank(file), nil
	}
	reader := newBaseReader(ctx, c.options, c.options.outrank(Settings{}).MainBranch, file.MainBranch)
	base, why := reader.inForce(ctx, file)
	base.Owners = file.Owners
	used := c.options.outrank(base)
	if keys := differences(c.options.outrank(file), used); len(keys) > 0 && ctx.Err() == nil {
		c.notef("not using the work tree's %s: %s", strings.Join(keys, ", "), why)
	}
	used.MainBranch = cmp.Or(used.MainBranch, reader.declared)
	return used, ctx.Err()
}

// inForce returns the settings that stand for the file's, and why they may differ.
func (b *baseReader) inForce(ctx context.Context, file Settings) (_ Settings, why string) {
	base, err := b.read(ctx)
	switch {
	case errors.Is(err, errNoChange):
		return file, ""
	case errors.Is(err, errNoBase):
		return b.cautious(ctx, file), "settings are read from the base branch, " + lackedBase +
			"; if this is the main branch, say so with --main-branch"
	case err != nil:
		return b.cautious(ctx, file), "the base branch's settings cannot be read: " + err.Error()
	case b.stale != nil:
		return stricter(base, b.cautious(ctx, file)), "settings are read from the base branch, but " + b.stale.Error()
	}
	return base, "settings are read from the base branch, so a change to them counts once it is merged"
}

// stricter adds, to the cautious settings of the work tree, those of a base that may be out of date.
// Either may be the newer, so it keeps the stricter of each, and the base's word on where history is.
func stricter(old, s Settings) Settings {
	s.DB, s.Project = cmp.Or(old.DB, s.DB), cmp.Or(old.Project, s.Project)
	s.MainBranch = cmp.Or(old.MainBranch, s.MainBranch)
	s.QuarantineDays = lower(old.QuarantineDays, s.QuarantineDays)
	limits := strictThresholds(old.Thresholds)
	s.Thresholds.MaxNewFailures = lower(limits.MaxNewFailures, s.Thresholds.MaxNewFailures)
	s.Thresholds.SteadyRuns = lower(limits.SteadyRuns, s.Thresholds.SteadyRuns)
	if s.FailOnFlake == "" || old.FailOnFlake == flakewarden.AnyFlakes {
		s.FailOnFlake = old.FailOnFlake
	}
	for _, glob := range old.NeverQuarantine {
		if !slices.Contains(s.NeverQuarantine, glob) {
			s.NeverQuarantine = append(slices.Clip(s.NeverQuarantine), glob)
		}
	}
	return s
}

// lower takes zero for none.
func lower(a, b int) int { return cmp.Or(min(a, b), a, b) }

// cautious stands in for a base that cannot be read. Of the work tree's settings it
// keeps where history is, and what is stricter than the defaults.
func (b *baseReader) cautious(ctx context.Context, file Settings) Settings {
	s := Settings{
		Project:         file.Project,
		QuarantineDays:  file.QuarantineDays,
		NeverQuarantine: file.NeverQuarantine,
		FailOnFlake:     file.FailOnFlake,
		Thresholds:      strictThresholds(file.Thresholds),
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

// strictThresholds leaves out those that are higher than the defaults.
func strictThresholds(t Thresholds) Thresholds {
	defaults := history.Defaults()
	return Thresholds{
		MaxNewFailures: atMost(t.MaxNewFailures, defaults.MaxNewFailures),
		SteadyRuns:     atMost(t.SteadyRuns, defaults.SteadyRuns),
	}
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
