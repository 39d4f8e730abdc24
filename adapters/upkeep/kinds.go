package upkeep

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

// perishableKinds returns the kinds of record that pruning drops by their time.
// It keeps every other, known or not: what people said and decided is among them.
func perishableKinds() []string {
	return []string{record.Assessment, record.Proved, record.Page, record.RepairReply, record.GitHubRun, record.Vector}
}

// isLocal reports whether a record means something only in its own store, which makes it as it needs it.
func isLocal(r evidence.Record) bool {
	local := []string{record.Failing, record.StandIns, record.Vector, record.Feed, record.Changes, record.Summary}
	return slices.Contains(local, kindOf(r))
}

func kindOf(r evidence.Record) string {
	kind, _, _ := strings.Cut(r.Key, "/")
	return kind
}

// projectKeyOf returns the project's part of the key, for a record of a kind that has one.
func projectKeyOf(r evidence.Record) string { return strings.SplitAfter(r.Key, "/")[1] }

// common holds the fields by which records of any kind are compared.
type common struct {
	Time time.Time `json:"time"`
	// Decided is when a person last changed a record whose Time means something else.
	Decided time.Time `json:"decided"`
	// Counts and Status are an assessment's, and Label is a precedent's.
	Counts evidence.Counts    `json:"counts"`
	Status flakewarden.Status `json:"status"`
	Label  evidence.Label     `json:"label"`
}

func (c common) changed() time.Time { return cmp.Or(c.Decided, c.Time) }

// gravity settles what time does not: doubt is a defect.
func (c common) gravity() int {
	switch {
	case c.Status == flakewarden.Red, c.Label == evidence.RealDefect:
		return 2
	case c.Status == flakewarden.Retryable:
		return 1
	}
	return 0
}

// commonOf returns zeros for a record without the fields, such as an embedding program's own.
func commonOf(r evidence.Record) common {
	c, _ := record.Decode[common](r)
	return c
}

// supersedes says which of two copies that differ stands. It is a total order,
// so that the order of merging does not matter.
func supersedes(a, b evidence.Record) bool {
	x, y := commonOf(a), commonOf(b)
	return cmp.Or(
		cmp.Compare(x.Counts.Attempts, y.Counts.Attempts),
		x.changed().Compare(y.changed()),
		cmp.Compare(x.gravity(), y.gravity()),
		bytes.Compare(a.Value, b.Value),
	) > 0
}
