package history

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// NewFlake reports whether the test failed in a way in which it has not flaked before. Off the
// main branch, the change's own earlier runs do not count: it would make its flake an old one.
func NewFlake(c *evidence.Case) bool {
	h := c.History
	if !c.Summary.OnMain {
		h = elsewhere(c)
	}
	return slices.ContainsFunc(c.Failures(), func(failure evidence.Result) bool {
		return len(flakedAlike(h, c.MainBranch, failure.Signature)) == 0
	})
}

// flakedAlike returns the runs in which the test flaked in that way or, for a failure with no signature, in any.
func flakedAlike(h evidence.History, mainBranch string, signature evidence.Signature) evidence.History {
	return keep(Track{History: h}.Flaked(mainBranch), func(o evidence.Observation) bool {
		return signature.Loose == "" || failedAlike(o, signature)
	})
}

// Flake is the record of a way in which a test flakes. It is written once.
type Flake struct {
	Project string `json:"project,omitempty"`
	evidence.Test
	// Way is the loose signature.
	Way string `json:"way"`
	// Time is when it became known, and Run the one that Message is from.
	Time    time.Time `json:"time"`
	Run     string    `json:"run"`
	Message string    `json:"message,omitempty"`
}

// NoteFlakes records each way of flaking that a run's recoveries are the first to show.
func NoteFlakes(ctx context.Context, store Store, recoveries []Recovery, mainBranch string, now time.Time) error {
	return record.Retry(ctx, func() error {
		unknown, err := unknownFlakes(ctx, store, recoveries)
		if err != nil || len(unknown) == 0 {
			return err
		}
		q := evidence.HistoryQuery{Project: unknown[0].Run.Project, Limit: LongWindow}
		for _, r := range unknown {
			q.Tests = append(q.Tests, r.Test)
		}
		histories, err := Read(ctx, store, q)
		if err != nil {
			return err
		}
		writes := make([]evidence.Record, len(unknown))
		for i, r := range unknown {
			f := Flake{
				Project: q.Project, Test: r.Test, Way: r.Signature.Loose, Run: r.Run.ID, Message: text.Line(r.Message, 300),
				Time: cmp.Or(flakedBefore(r, histories[i], mainBranch), now).UTC(),
			}
			if writes[i], err = record.Encode(flakeKey(r), 0, f); err != nil {
				return err
			}
		}
		return store.Put(ctx, writes...)
	})
}

func flakeKey(r Recovery) string {
	return record.Key(record.Flake, r.Run.Project, record.Digest(r.Suite, r.Name, r.Variant, r.Signature.Loose))
}

// unknownFlakes returns a recovery for each way that has no record. A race is no flake,
// and nor is the failure of a parent that only follows its subtests.
func unknownFlakes(ctx context.Context, store Store, recoveries []Recovery) (unknown []Recovery, err error) {
	parents, seen := map[evidence.Test]bool{}, map[string]bool{}
	for _, r := range recoveries {
		for parent, ok := r.Parent(); ok; parent, ok = parent.Parent() {
			parents[parent] = true
		}
	}
	for _, r := range recoveries {
		key := flakeKey(r)
		if seen[key] || symptom.Race(r.Result) || parents[r.Test] && r.Message+r.Stack == "" {
			continue
		}
		seen[key] = true
		if _, version, err := record.Get[Flake](ctx, store, key); err != nil {
			return nil, err
		} else if version == 0 {
			unknown = append(unknown, r)
		}
	}
	return unknown, nil
}

// flakedBefore returns when the test first flaked so, if that was before this
// failure, as it may be for a renamed test or in an upgraded store. Otherwise it is zero.
func flakedBefore(r Recovery, h evidence.History, mainBranch string) time.Time {
	earlier := flakedAlike(Trusted(h), mainBranch, r.Signature)
	if len(earlier) == 0 || !earlier[0].Run.Time.Before(r.Run.Time) {
		return time.Time{}
	}
	return earlier[0].Run.Time
}
