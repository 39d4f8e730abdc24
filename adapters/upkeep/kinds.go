package upkeep

import (
	"bytes"
	"cmp"
	"errors"
	"reflect"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/route"
)

// The kinds of record that need more than the general rules.
const (
	proposalKind   = "proposal"
	assessmentKind = "assessment"
)

// perishableKinds returns the kinds of record that pruning drops by their time.
// It keeps every other, known or not: what people said and decided is among them.
func perishableKinds() []string {
	return []string{assessmentKind, "proved", "page", "repair-reply", "github-run"}
}

// common holds the fields by which records of any kind are compared.
type common struct {
	Time   time.Time       `json:"time"`
	Counts evidence.Counts `json:"counts"`
}

// commonOf returns zeros for a record without the fields, such as an embedding program's own.
func commonOf(r evidence.Record) common {
	c, _ := record.Decode[common](r)
	return c
}

// supersedes says which of two copies that differ stands. It is a total order,
// so that the order of merging does not matter.
func supersedes(a, b evidence.Record) (bool, error) {
	if strings.HasPrefix(a.Key, record.Key(proposalKind)) {
		p, errA := record.Decode[route.Proposal](a)
		q, errB := record.Decode[route.Proposal](b)
		if err := errors.Join(errA, errB); err != nil {
			return false, err
		}
		return !reflect.DeepEqual(route.Merge(p, q), q), nil
	}
	x, y := commonOf(a), commonOf(b)
	return cmp.Or(cmp.Compare(x.Counts.Attempts, y.Counts.Attempts), x.Time.Compare(y.Time), bytes.Compare(a.Value, b.Value)) > 0, nil
}
