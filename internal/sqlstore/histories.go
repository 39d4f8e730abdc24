package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/sqlstore/codec"
)

// Histories implements flakewarden.Store.
func (s *Store) Histories(ctx context.Context, q evidence.HistoryQuery) ([]evidence.History, error) {
	var search *historySearch
	err := s.read(ctx, func(t *tx) error {
		search = &historySearch{tx: t, limit: q.Limit, until: math.MaxInt64, trails: newByTest[*trail]()}
		if q.Limit <= 0 {
			search.limit = math.MaxInt
		}
		if !q.Until.IsZero() {
			search.until = q.Until.UnixMilli()
		}
		return search.run(q)
	})
	if err != nil {
		return nil, err
	}
	histories := make([]evidence.History, len(q.Tests))
	for i, test := range q.Tests {
		t, _ := search.trails.get(&test)
		histories[i] = t.history(search.limit)
	}
	return histories, nil
}

// position is a run's place in the order of runs.
type position struct{ time, id int64 }

func (p position) compare(q position) int {
	if p.time != q.time {
		return cmp.Compare(p.time, q.time)
	}
	return cmp.Compare(p.id, q.id)
}

type pastRun struct {
	position
	*codec.Summary
}

type sighting struct {
	run      *pastRun
	attempts []evidence.Attempt
}

// trail is what has been found of one test's history.
type trail struct {
	number    int
	sightings []sighting
	spare     []evidence.Attempt // keeps the test's attempts together in memory, for those who walk its history
}

func (t *trail) add(run *pastRun, a *evidence.Attempt) {
	n := len(t.sightings)
	if n > 0 && t.sightings[n-1].run == run {
		t.sightings[n-1].attempts = append(t.sightings[n-1].attempts, *a)
		return
	}
	if len(t.spare) == 0 {
		t.spare = make([]evidence.Attempt, min(max(n, 4), codec.SpanSize))
	}
	t.spare[0] = *a
	t.sightings, t.spare = append(t.sightings, sighting{run, t.spare[:1:1]}), t.spare[1:]
}

// trim keeps the latest sightings, newest first. They nearly always come in that order.
func (t *trail) trim(limit int) {
	slices.SortFunc(t.sightings, func(a, b sighting) int { return b.run.compare(a.run.position) })
	t.sightings = t.sightings[:min(limit, len(t.sightings))]
}

// complete reports whether no run up to that position belongs in the history.
func (t *trail) complete(limit int, upTo position) bool {
	if len(t.sightings) < limit {
		return false
	}
	t.trim(limit)
	return upTo.compare(t.sightings[limit-1].run.position) < 0
}

func (t *trail) history(limit int) evidence.History {
	if len(t.sightings) == 0 {
		return nil
	}
	t.trim(limit)
	history := make(evidence.History, len(t.sightings))
	for i, s := range t.sightings {
		history[len(history)-1-i] = evidence.Observation{Run: s.run.Info, Attempts: s.attempts}
	}
	return history
}

// historySearch goes back through a project's spans until every trail is
// complete. It reads only the slices that may have a test whose trail is not.
type historySearch struct {
	*tx
	limit  int
	until  int64
	trails *byTest[*trail]
	open   []*trail // by ascending number
}

func (h *historySearch) run(q evidence.HistoryQuery) error {
	if len(q.Tests) == 0 {
		return nil
	}
	for _, test := range q.Tests {
		h.trails.add(&test, &trail{})
	}
	p, err := h.findProject(q.Project, "")
	if err != nil {
		return err
	}
	err = h.eachBlock(p, func(block int, names codec.Names) {
		for place := range names {
			if t, ok := h.trails.get(&names[place].Test); ok && names[place].Used {
				t.number = block*codec.BlockSize + place
				h.open = append(h.open, t)
			}
		}
	})
	if err != nil {
		return err
	}

	last := span{newest: math.MaxInt64, number: math.MaxInt64}
	for page := 16; len(h.open) > 0; page *= 4 {
		const nextPage = "AND (newest, number) < ($2, $3) AND oldest <= $4 ORDER BY newest DESC, number DESC LIMIT $5"
		spans, err := h.spans(p, nextPage, last.newest, last.number, h.until, page)
		if err != nil {
			return err
		}
		for _, last = range spans {
			if !q.Since.IsZero() && last.newest < q.Since.UnixMilli() {
				return nil
			}
			if err := h.search(last); err != nil {
				return err
			}
		}
		if len(spans) < page {
			break
		}
	}
	return nil
}

// wanted is the tests to read from one block.
type wanted struct {
	places []int
	trails []*trail
}

func (h *historySearch) search(s span) error {
	latest := position{s.newest, s.Runs[len(s.Runs)-1]}
	h.open = slices.DeleteFunc(h.open, func(t *trail) bool { return t.complete(h.limit, latest) })
	blocks := map[int]*wanted{}
	for _, t := range h.open {
		if !s.Tests.Has(t.number) {
			continue
		}
		w := blocks[t.number/codec.BlockSize]
		if w == nil {
			w = &wanted{}
			blocks[t.number/codec.BlockSize] = w
		}
		w.places, w.trails = append(w.places, t.number%codec.BlockSize), append(w.trails, t)
	}
	if len(blocks) == 0 {
		return nil
	}

	runs, err := h.summaries(s.Runs)
	if err != nil {
		return err
	}
	var ids []int64
	for run := range runs {
		for block := range blocks {
			ids = append(ids, sliceID(run, block))
		}
	}
	var id int64
	var sealed sql.RawBytes
	query := "SELECT id, data FROM flakewarden_slices WHERE id IN " + list(ids) + " ORDER BY id DESC"
	return h.each(query, nil, []any{&id, &sealed}, func() error {
		runID, block := splitSliceID(id)
		run, w := runs[runID], blocks[block]
		if run == nil || w == nil {
			return codec.ErrDamaged
		}
		return run.ReadSlice(sealed, w.places, func(i int, a *evidence.Attempt) { w.trails[i].add(run, a) })
	})
}

// summaries leaves out the runs that are too late.
func (h *historySearch) summaries(ids []int64) (map[int64]*pastRun, error) {
	runs := make(map[int64]*pastRun, len(ids))
	var id int64
	var sealed []byte
	found := 0
	query := "SELECT id, summary FROM flakewarden_runs WHERE id IN " + list(ids)
	err := h.each(query, nil, []any{&id, &sealed}, func() error {
		summary, err := codec.UnpackSummary(sealed)
		if time := summary.Info.Time.UnixMilli(); time <= h.until {
			runs[id] = &pastRun{position{time, id}, summary}
		}
		found++
		return err
	})
	if err == nil && found != len(ids) {
		err = codec.ErrDamaged
	}
	return runs, err
}
