package precedent

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// A Resigner makes the precedents that an older release stored anew, from the failures
// that they name. Show it the store's runs, and then ask it for the records.
type Resigner struct {
	others     []evidence.Record
	precedents []*keyed
	outdated   map[runKey][]*keyed
}

// runKey has the project as it is in a record's key.
type runKey struct{ project, id string }

// keyed is a stored precedent. Its record has no value once the precedent has changed.
type keyed struct {
	evidence.Precedent
	kind   string
	record evidence.Record
}

// NewResigner takes a store's records, of any kind.
func NewResigner(records []evidence.Record) (*Resigner, error) {
	r := &Resigner{outdated: map[runKey][]*keyed{}}
	for _, stored := range records {
		kind, rest, _ := strings.Cut(stored.Key, "/")
		if kind != record.Confirmed && kind != record.Proved {
			r.others = append(r.others, stored)
			continue
		}
		p, err := record.Decode[evidence.Precedent](stored)
		if err != nil {
			return nil, err
		}
		k := &keyed{p, kind, stored}
		r.precedents = append(r.precedents, k)
		if p.SignedFrom == "" {
			project, _, _ := strings.Cut(rest, "/")
			run := runKey{project + "/", p.Run}
			r.outdated[run] = append(r.outdated[run], k)
		}
	}
	return r, nil
}

// Read takes a run, or its failed tests, with the signatures that were stored. It does not change it.
func (r *Resigner) Read(run *evidence.Run) {
	for _, k := range r.outdated[runKey{record.Key(run.Project), run.ID}] {
		at := slices.IndexFunc(run.Results, func(r evidence.Result) bool {
			return r.Outcome == evidence.Fail && r.Test == k.Test && r.Signature == k.Signature
		})
		if at < 0 {
			continue
		}
		failure := run.Results[at]
		failure.Signature = symptom.Sign(failure)
		k.Signature, k.SignedFrom, k.Text = failure.Signature, signedFrom(failure), Text(failure, run)
		k.record = evidence.Record{Key: confirmedKey(run.Project, k.Precedent)}
		if k.kind == record.Proved {
			k.record.Key = provedKey(run.Project, k.Test, k.Signature, k.Branch)
		}
	}
}

// Records returns the records that the store should have. A precedent whose failure was not
// among the runs is as it was. Of those that are now of one failure, the latest stands.
func (r *Resigner) Records() ([]evidence.Record, error) {
	latest := map[string]*keyed{}
	for _, k := range r.precedents {
		if k.kind == record.Proved && k.Signature.Exact == "" {
			continue // It now proves nothing.
		}
		if held := latest[k.record.Key]; held == nil || compareWords(k.Precedent, held.Precedent) > 0 {
			latest[k.record.Key] = k
		}
	}
	records := slices.Clip(r.others)
	for _, key := range slices.Sorted(maps.Keys(latest)) {
		k := latest[key]
		if k.record.Value == nil {
			var err error
			if k.record, err = record.Encode(key, 0, k.Precedent); err != nil {
				return nil, err
			}
		}
		records = append(records, k.record)
	}
	return records, nil
}

// compareWords orders precedents by time. At one instant, doubt is a defect.
func compareWords(p, q evidence.Precedent) int {
	gravity := func(p evidence.Precedent) int {
		if p.Label == evidence.RealDefect {
			return 1
		}
		return 0
	}
	return cmp.Or(p.Time.Compare(q.Time), cmp.Compare(gravity(p), gravity(q)))
}
