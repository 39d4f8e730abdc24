package storetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/flakewarden/flakewarden/evidence"
)

func concurrencyRules() []rule {
	return []rule{
		{"shards that are recorded at once all count", recordsConcurrently},
		{"of writers that race for a record one wins", swapsConcurrently},
		{"a cancelled call fails and changes nothing", obeysCancellation},
	}
}

const writers = 8

func atOnce(do func(writer int) error) []error {
	errs := make([]error, writers)
	var wg sync.WaitGroup
	for i := range writers {
		wg.Go(func() { errs[i] = do(i) })
	}
	wg.Wait()
	return errs
}

func recordsConcurrently(s subject) {
	names := numbered("Test", 0, writers)
	s.must(errors.Join(atOnce(func(i int) error {
		_, shardErr := s.store.Record(s.Context(), shard("shared", names[i], pass(names[i])))
		_, ownErr := s.store.Record(s.Context(), newRun(names[i], 1, fail(names[i])))
		_, readErr := s.store.Histories(s.Context(), evidence.HistoryQuery{Tests: tests(names...)})
		return errors.Join(shardErr, ownErr, readErr)
	})...))
	for i, ids := range s.historyIDs(evidence.HistoryQuery{Tests: tests(names...)}) {
		s.equal("the history of "+names[i], []string{"shared", names[i]}, ids)
	}
}

func swapsConcurrently(s subject) {
	for version := range int64(3) {
		errs := atOnce(func(i int) error {
			batch := []evidence.Record{keyed("a", fmt.Sprint(i), version), keyed("b", fmt.Sprint(i), version)}
			return s.store.Put(s.Context(), batch[i%2], batch[1-i%2])
		})
		winner := slices.Index(errs, nil)
		for i, err := range errs {
			if i != winner {
				s.fails("all but one writer", err, evidence.ErrConflict)
			}
		}
		for _, key := range []string{"a", "b"} {
			s.equal("the winner's record", keyed(key, fmt.Sprint(winner), version+1), s.get(key))
		}
	}
}

func obeysCancellation(s subject) {
	s.record(newRun("1", 1, pass("A")), newRun("2", 2, pass("A")))
	s.put(keyed("k", "one", 0))
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	var last error
	for _, last = range s.store.Runs(ctx, evidence.RunQuery{}) {
		cancel()
	}
	s.fails("Runs, cancelled part of the way", last, context.Canceled)

	_, err := s.store.Record(ctx, newRun("3", 3, pass("A")))
	s.fails("Record", err, context.Canceled)
	_, err = s.store.Histories(ctx, evidence.HistoryQuery{Tests: tests("A")})
	s.fails("Histories", err, context.Canceled)
	_, err = s.store.Get(ctx, "k")
	s.fails("Get", err, context.Canceled)
	_, err = s.store.List(ctx, "")
	s.fails("List", err, context.Canceled)
	s.fails("Put", s.store.Put(ctx, keyed("k", "two", 1)), context.Canceled)

	s.equal("the runs", []string{"1", "2"}, s.runIDs(evidence.RunQuery{}))
	s.equal("the record", keyed("k", "one", 1), s.get("k"))
}
