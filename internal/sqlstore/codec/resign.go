package codec

import (
	"github.com/flakewarden/flakewarden/evidence"
)

// Resign packs a stored run again after the signatures of its failures have changed. The
// run is as [Packer.Details] gave it, with its gaps filled. It returns the details, and those of
// the slices that have a failure; the summary, the order and the long texts stay as they are.
func (p *Packer) Resign(
	summary *Summary, run *evidence.Run, parts []Slice, names func(block int) (Names, error),
) (details []byte, changed []Slice, err error) {
	labels := &labeller{indexes: map[string]int{}}
	for i := range len(summary.tokens) + 1 {
		labels.indexes[summary.label(i)] = i
	}
	results := make([]*evidence.Result, len(run.Results))
	signatures := map[evidence.Test][]evidence.Signature{} // of each test's failed attempts, in order
	for i := range run.Results {
		r := &run.Results[i]
		if results[i] = r; r.Outcome == evidence.Fail {
			signatures[r.Test] = append(signatures[r.Test], r.Signature)
		}
	}
	for _, part := range parts {
		if !hasFailure(part.Data) {
			continue
		}
		block, err := names(part.Block)
		if err != nil {
			return nil, nil, err
		}
		entries, err := summary.entries(part.Data, block)
		if err != nil {
			return nil, nil, err
		}
		for _, e := range entries {
			if r := e.result; r.Outcome == evidence.Fail {
				next := signatures[r.Test]
				if len(next) == 0 {
					return nil, nil, ErrDamaged
				}
				r.Signature, signatures[r.Test] = next[0], next[1:]
			}
		}
		changed = append(changed, Slice{part.Block, packSlice(entries, labels)})
	}
	details, _ = p.packDetails(run, results, labels)
	return details, changed, nil
}

// hasFailure is true of a damaged slice too, so that reading it reports the damage.
func hasFailure(sealed []byte) bool {
	r := unseal(sealed)
	readDurations(&r)
	var s stretch
	for r.more() && s.traits&isFail == 0 {
		s.next(&r)
	}
	return s.traits&isFail != 0 || r.err != nil
}

// entries undoes packSlice.
func (run *Summary) entries(sealed []byte, block Names) ([]entry, error) {
	places := make([]int, len(block))
	for i := range places {
		places[i] = i
	}
	entries := make([]entry, 0, len(block))
	err := run.ReadSlice(sealed, places, func(place int, a *evidence.Attempt) {
		entries = append(entries, entry{place, new(resultOf(block[place].Test, a))})
	})
	return entries, err
}
