// Package quarantinefile keeps quarantines in a YAML file in the repository,
// where they are reviewed as code and reach every job without a shared store.
package quarantinefile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/flakewarden/flakewarden/adapters/ci"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

// Name is the file's name. It lives in the repository's root.
const Name = ".flakewarden-quarantine.yaml"

// maxSize holds some ten thousand quarantines.
const maxSize = 8 << 20

const header = `# Flaky failures that do not block the build. Each entry covers one failure of one
# test, and counts only once it is on the base branch. Deleting it there ends it.
# "flakewarden quarantine write" rewrites this file, and keeps no other comment.
`

type file struct {
	Quarantines []entry `yaml:"quarantines"`
}

type entry struct {
	Project    string  `yaml:"project,omitempty"`
	Suite      string  `yaml:"suite"`
	Name       string  `yaml:"name"`
	Variant    string  `yaml:"variant,omitempty"`
	Signature  string  `yaml:"signature"`
	Pattern    pattern `yaml:"pattern,omitempty"`
	Message    string  `yaml:"message,omitempty"`
	Owner      string  `yaml:"owner,omitempty"`
	ApprovedBy string  `yaml:"approved_by"`
	ApprovedAt date    `yaml:"approved_at"`
	Expires    date    `yaml:"expires"`
	QuietDays  int     `yaml:"quiet_days,omitempty"`
	Why        string  `yaml:"why,omitempty"`
	FlakeRate  float64 `yaml:"flake_rate,omitempty"`
	LastRun    string  `yaml:"last_run,omitempty"`
	LastRunAt  date    `yaml:"last_run_at,omitempty"`
}

// pattern is an [evidence.Pattern] as the file spells it.
type pattern struct {
	Text      string   `yaml:"text"`
	Seen      []string `yaml:"seen,omitempty,flow"`
	At        []string `yaml:"at,omitempty"`
	Assertion string   `yaml:"assertion,omitempty"`
	Step      string   `yaml:"step,omitempty"`
}

func (e entry) quarantine() route.Quarantine {
	// A block that is typed by hand ends with a line break.
	e.Pattern.Text, e.Pattern.Assertion = strings.TrimSpace(e.Pattern.Text), strings.TrimSpace(e.Pattern.Assertion)
	return route.Quarantine{
		Project: e.Project, Test: evidence.Test{Suite: e.Suite, Name: e.Name, Variant: e.Variant},
		Signature: e.Signature, Pattern: evidence.Pattern(e.Pattern), Message: redact.Secrets(e.Message), Owner: e.Owner,
		ApprovedBy: e.ApprovedBy, ApprovedAt: e.ApprovedAt.at, Expires: e.Expires.at, QuietDays: e.QuietDays,
		Why:       redact.Secrets(e.Why),
		FlakeRate: e.FlakeRate, LastSeen: route.Sighting{Run: e.LastRun, Time: e.LastRunAt.at},
	}
}

// newEntry rounds what a reader has no use for.
func newEntry(q route.Quarantine) entry {
	return entry{
		Project: q.Project, Suite: q.Suite, Name: q.Name, Variant: q.Variant,
		Signature: q.Signature, Pattern: pattern(q.Pattern), Message: text.Line(redact.Secrets(q.Message), 200),
		Owner: q.Owner, ApprovedBy: q.ApprovedBy, ApprovedAt: date{at: q.ApprovedAt.UTC().Truncate(time.Second)},
		Expires: date{at: q.Expires.UTC().Truncate(time.Second)}, QuietDays: q.QuietDays, Why: redact.Secrets(q.Why),
		FlakeRate: math.Round(q.FlakeRate*1e4) / 1e4, LastRun: q.LastSeen.Run, LastRunAt: date{at: q.LastSeen.Time.UTC()},
	}
}

// Read returns the quarantines in a file, expired ones included. If some entries
// have a date that cannot be read, or break the limits of [route.Quarantine.Validate],
// it returns the others, and an error that names each.
func Read(r io.Reader) ([]route.Quarantine, error) {
	data, err := io.ReadAll(io.LimitReader(text.NewReader(r), maxSize+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Name, err)
	} else if len(data) > maxSize {
		return nil, fmt.Errorf("%s is over %d MiB", Name, maxSize>>20)
	}
	var f file
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&f); err != nil && !errors.Is(err, io.EOF) {
		plain := strings.NewReplacer(
			"not found in type quarantinefile.entry", "is unknown",
			"not found in type quarantinefile.pattern", "is unknown",
			"not found in type quarantinefile.file", "is unknown",
		)
		return nil, fmt.Errorf("%s: %s", Name, plain.Replace(err.Error()))
	}
	quarantines := []route.Quarantine{} // Nil would mean that the file is unknown.
	var faults []error
	for i, e := range f.Quarantines {
		q := e.quarantine()
		if err := cmp.Or(e.ApprovedAt.err, e.Expires.err, e.LastRunAt.err, q.Validate()); err != nil {
			faults = append(faults, fmt.Errorf("%s: entry %d (%s) does not count: %w", Name, i+1, q.Test, err))
			continue
		}
		quarantines = append(quarantines, q)
	}
	return quarantines, errors.Join(faults...)
}

// Write writes a file of the quarantines, sorted so that changes to it are small.
func Write(w io.Writer, quarantines []route.Quarantine) error {
	var f file
	for _, q := range slices.SortedStableFunc(slices.Values(quarantines), compare) {
		f.Quarantines = append(f.Quarantines, newEntry(q))
	}
	if _, err := io.WriteString(w, header); err != nil {
		return err
	}
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	return errors.Join(encoder.Encode(f), encoder.Close())
}

func compare(a, b route.Quarantine) int {
	return cmp.Or(cmp.Compare(a.Project, b.Project), a.Compare(b.Test), cmp.Compare(a.Signature, b.Signature))
}

// ReadBase is [Read] of the file as the base branch has it, so that a change
// cannot approve itself. It never reads the work tree, and reads the checked-out
// commit only on the main branch. A base without the file has no quarantines.
// If the base cannot be read, the error is that of [ci.ReadBase].
func ReadBase(ctx context.Context, options ci.Options) ([]route.Quarantine, error) {
	data, err := ci.ReadBase(ctx, options, Name)
	// A folder that does not exist is no checkout, and not a base without the file.
	if errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ci.ErrNoCheckout) {
		return []route.Quarantine{}, nil
	} else if err != nil {
		return nil, err
	}
	return Read(bytes.NewReader(data))
}

// ReadDeleted returns the entries that were taken out of the base branch's file since the given
// time, as far as the clone's history shows, with [route.Quarantine.Deleted] set. Present is what it has now.
func ReadDeleted(
	ctx context.Context, options ci.Options, present []route.Quarantine, since time.Time,
) ([]route.Quarantine, error) {
	versions, err := ci.ReplacedOnBase(ctx, options, Name, since)
	seen := map[string]bool{}
	for _, q := range present {
		seen[q.ID()] = true
	}
	var deleted []route.Quarantine
	for _, version := range versions {
		entries, _ := Read(bytes.NewReader(version.Content)) // What never counted cannot be ended.
		for _, q := range entries {
			if !seen[q.ID()] {
				q.Deleted = version.Replaced
				deleted, seen[q.ID()] = append(deleted, q), true
			}
		}
	}
	return deleted, err
}
