package upkeep

import (
	"bytes"
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/route"
)

// perishableKinds returns the kinds of record that pruning drops by their time.
// It keeps every other, known or not: what people said and decided is among them.
func perishableKinds() []string {
	return []string{record.Assessment, record.Proved, record.Page, record.RepairReply, record.GitHubRun}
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
	if strings.HasPrefix(a.Key, record.Key(record.Proposal)) {
		p, errA := record.Decode[route.Proposal](a)
		q, errB := record.Decode[route.Proposal](b)
		if err := errors.Join(errA, errB); err != nil {
			return false, err
		}
		return cmp.Or(compareProposals(p, q), bytes.Compare(a.Value, b.Value)) > 0, nil
	}
	x, y := commonOf(a), commonOf(b)
	order := cmp.Or(
		cmp.Compare(x.Counts.Attempts, y.Counts.Attempts),
		x.Time.Compare(y.Time),
		bytes.Compare(a.Value, b.Value),
	)
	return order > 0, nil
}

// compareProposals orders two stores' copies of a proposal, the one to keep last.
// The later revision wins. Within one, an answer outranks none, and whatever ends
// an approval outranks it, so that merging revives nothing.
func compareProposals(a, b route.Proposal) int {
	expiry := a.Expires.Compare(b.Expires)
	if a.State == route.Approved {
		expiry = -expiry // Of two approvals, the shorter.
	}
	return cmp.Or(
		cmp.Compare(a.Revision, b.Revision),
		cmp.Compare(finality(a), finality(b)),
		cmp.Compare(a.State, b.State),
		expiry,
		a.LastSeen.Time.Compare(b.LastSeen.Time),
	)
}

func finality(p route.Proposal) int {
	switch {
	case p.State == route.Expired && p.Decision.State == "":
		return 0 // The other copy may have seen the failure since.
	case p.State == route.Pending:
		return 1
	case p.State == route.Approved:
		return 2
	case p.State == route.Rejected, p.State == route.Withdrawn:
		return 4
	}
	return 3
}
