package insight

import (
	"context"
	"encoding/binary"
	"math"
	"sort"
	"strconv"
	"time"
)

const (
	day = 24 * time.Hour
	// pageSize is how many runs a page holds at most.
	pageSize = 128
)

// page describes a part of a summary that lists consecutive runs of one day.
type page struct {
	First, Last time.Time
	Tally       Tally
	// Hits is a digest of the flakes' hits from First to Last. Hindsight can change it for a settled page.
	Hits uint64
}

func pagePart(i int) string { return "runs/" + strconv.Itoa(i) }

func (h *head) builds() (n int) {
	for _, p := range h.Pages {
		n += p.Tally.Builds
	}
	return n
}

// hitRun is a run that flakes hit, and the test time that they wasted in it.
type hitRun struct {
	id      string
	time    time.Time
	seconds float64
}

// hitRuns is oldest first.
type hitRuns []hitRun

func hitRunsOf(records []*testRecord) (runs hitRuns) {
	place := map[string]int{}
	for _, t := range records {
		for _, f := range t.hits(time.Time{}) {
			i, seen := place[f.Run.ID]
			if !seen {
				i, runs = len(runs), append(runs, hitRun{id: f.Run.ID, time: f.Run.Time})
				place[f.Run.ID] = i
			}
			runs[i].seconds += f.Seconds
		}
	}
	sort.SliceStable(runs, func(i, j int) bool { return runs[i].time.Before(runs[j].time) })
	return runs
}

func (runs hitRuns) between(first, last time.Time) hitRuns {
	from := sort.Search(len(runs), func(i int) bool { return !runs[i].time.Before(first) })
	to := sort.Search(len(runs), func(i int) bool { return runs[i].time.After(last) })
	return runs[from:to]
}

func (runs hitRuns) digest() uint64 {
	var data []byte
	for _, run := range runs {
		data = binary.AppendUvarint(append(data, run.id...), math.Float64bits(run.seconds))
	}
	return digestOf(data)
}

// putPages writes the pages of the runs that were read, and those settled ones whose hits have changed.
func (u *update) putPages(ctx context.Context, records []*testRecord) error {
	hits := hitRunsOf(records)
	settled := sort.Search(len(u.Pages), func(i int) bool { return u.Pages[i].Last.After(u.from.Until) })
	u.Pages = u.Pages[:settled]
	for i, p := range u.Pages {
		if p.Hits == hits.between(p.First, p.Last).digest() {
			continue
		}
		var runs []Run
		if err := u.shelf.get(ctx, pagePart(i), &runs); err != nil {
			return err
		}
		u.Pages[i] = u.putPage(i, runs, hits)
	}
	var runs []Run
	for i, run := range u.runs {
		runs = append(runs, run.Run)
		next := i + 1
		isLast := next == len(u.runs) || next == u.settling || !dayOf(u.runs[next].Time).Equal(dayOf(run.Time))
		if isLast || len(runs) == pageSize {
			u.Pages, runs = append(u.Pages, u.putPage(len(u.Pages), runs, hits)), nil
		}
	}
	return nil
}

func dayOf(t time.Time) time.Time { return t.UTC().Truncate(day) }

func (u *update) putPage(number int, runs []Run, all hitRuns) page {
	p := page{First: runs[0].Time, Last: runs[len(runs)-1].Time}
	hits := all.between(p.First, p.Last)
	p.Hits = hits.digest()
	wasted := map[string]float64{}
	for _, hit := range hits {
		wasted[hit.id] = hit.seconds
	}
	for i := range runs {
		seconds, hit := wasted[runs[i].ID]
		runs[i].setHit(hit, seconds)
		p.Tally.Add(runs[i].tally())
	}
	u.shelf.put(pagePart(number), runs)
	return p
}
