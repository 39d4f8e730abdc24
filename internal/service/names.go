package service

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/intake"
	"github.com/flakewarden/flakewarden/internal/record"
)

// A service's tests have its path as their variant. A store may hold their history and quarantines from
// before that was so, under plain names. The first service to run such a suite keeps its plain name.

// known is the record of a service, or of the root.
type known struct {
	// Plain are the suites that keep their plain names, and Named those that have the service's variant.
	Plain []string `json:"plain,omitempty"`
	Named []string `json:"named,omitempty"`
	// Since is when the root's own tests first ran beside services. Later plain history is the root's.
	Since time.Time `json:"since,omitzero"`
}

func key(project, service string) string { return record.Key(record.Service, project, service) }

// Variant returns what the service's tests have in front of their own variants: its path, unless they keep plain names.
func Variant(ctx context.Context, store evidence.Records, project, service string) (string, error) {
	if service == "" || service == OfRoot {
		return "", nil
	}
	k, _, err := record.Get[known](ctx, store, key(project, service))
	if len(k.Plain) > 0 {
		return "", err
	}
	return service, err
}

// Name returns the run with each test under its service's variant. It changes the run's results
// in place. Of returns the service of a report or, given "", that of the run's experiments.
func Name(
	ctx context.Context, store history.Store, run evidence.Run, of func(report string) string, now time.Time,
) (evidence.Run, error) {
	// A few tests of a suite are enough to show whether it has history.
	const samples = 10
	byService := map[string]map[string][]evidence.Test{}
	for i := range run.Results {
		r := &run.Results[i]
		service := of(r.Report)
		if service == "" {
			continue
		}
		if byService[service] == nil {
			byService[service] = map[string][]evidence.Test{}
		}
		if suites := byService[service]; service != OfRoot && len(suites[r.Suite]) < samples {
			suites[r.Suite] = append(suites[r.Suite], r.Test)
		}
	}
	named := map[[2]string]bool{}
	for _, service := range slices.Sorted(maps.Keys(byService)) {
		k, err := claim(ctx, store, &run, service, byService[service], now)
		if err != nil {
			return run, fmt.Errorf("name the tests of the service %q: %w", service, err)
		}
		for _, suite := range k.Named {
			named[[2]string{service, suite}] = true
		}
	}
	if len(named) > 0 {
		intake.EditTests(&run, func(t *evidence.Test, report string) {
			if service := of(report); named[[2]string{service, t.Suite}] {
				t.Variant = intake.JoinVariants(service, t.Variant)
			}
		})
	}
	return run, nil
}

// claim returns the service's record, once that has each of the suites.
func claim(
	ctx context.Context, store history.Store, run *evidence.Run, service string,
	suites map[string][]evidence.Test, now time.Time,
) (k known, err error) {
	err = record.Update(ctx, store, key(run.Project, service), func(stored *known, exists bool) (bool, error) {
		fresh := maps.Clone(suites)
		for _, suite := range slices.Concat(stored.Plain, stored.Named) {
			delete(fresh, suite)
		}
		var err error
		switch {
		case service == OfRoot && !exists:
			stored.Since = now.UTC()
		case len(fresh) > 0:
			err = stored.add(ctx, store, run, fresh)
		}
		k = *stored
		return !run.Untrusted && (!exists || len(fresh) > 0), err
	})
	return k, err
}

// add decides the names of suites that the service has not run before.
func (k *known) add(
	ctx context.Context, store history.Store, run *evidence.Run, suites map[string][]evidence.Test,
) error {
	all, err := record.List[known](ctx, store, record.Key(record.Service, run.Project))
	if err != nil {
		return err
	}
	q := evidence.HistoryQuery{Project: run.Project, Limit: 1}
	taken := map[string]bool{}
	for _, other := range all {
		for _, suite := range other.Plain {
			taken[suite] = true
		}
		if !other.Since.IsZero() {
			q.Until = other.Since.Add(-time.Millisecond)
		}
	}
	for suite, tests := range suites {
		for _, test := range tests {
			if test.Variant = intake.JoinVariants(run.Variant, test.Variant); !taken[suite] {
				q.Tests = append(q.Tests, intake.Test(test))
			}
		}
	}
	histories, err := history.Read(ctx, store, q)
	hasHistory := map[string]bool{}
	for i, h := range histories {
		hasHistory[q.Tests[i].Suite] = hasHistory[q.Tests[i].Suite] || len(h) > 0
	}
	for _, suite := range slices.Sorted(maps.Keys(suites)) {
		if hasHistory[suite] {
			k.Plain = append(k.Plain, suite)
		} else {
			k.Named = append(k.Named, suite)
		}
	}
	return err
}
