package insight

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
)

const (
	day = 24 * time.Hour
	// pageSize is how many runs a page holds at most.
	pageSize = 128
)

// page describes a part of a summary that lists consecutive runs.
type page struct {
	First, Last time.Time
	Days        []Day
	// Hits is a digest of the flakes' hits from First to Last. Hindsight can change it for a settled page.
	Hits uint64
}

func pagePart(i int) string { return "runs/" + strconv.Itoa(i) }

// searchPart has a line for each of the page's runs. It is read many times faster than they are.
func searchPart(i int) string { return searchParts + strconv.Itoa(i) }

const searchParts = "search/"

func (h *head) builds() (n int) {
	for _, p := range h.Pages {
		n += p.count(AllRuns, time.Time{})
	}
	return n
}

// count returns how many of the page's runs are of that kind, from a day on.
func (p *page) count(kind Kind, since time.Time) (n int) {
	for _, d := range p.Days {
		if !d.Start.Before(since) {
			n += d.Count(kind)
		}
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
	slices.SortStableFunc(runs, func(a, b hitRun) int { return a.time.Compare(b.time) })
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
	for _, side := range [][]*readRun{u.runs[:u.settling], u.runs[u.settling:]} {
		for read := range slices.Chunk(side, pageSize) {
			runs := make([]Run, len(read))
			for i, run := range read {
				runs[i] = run.Run
			}
			u.Pages = append(u.Pages, u.putPage(len(u.Pages), runs, hits))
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
	var lines strings.Builder
	for i := range runs {
		lines.WriteString(runs[i].searchable() + "\n")
		seconds, hit := wasted[runs[i].ID]
		runs[i].setHit(hit, seconds)
		if start := dayOf(runs[i].Time); i == 0 || start.After(runs[i-1].Time) {
			p.Days = append(p.Days, Day{Start: start})
		}
		p.Days[len(p.Days)-1].Add(runs[i].tally())
	}
	u.shelf.put(pagePart(number), runs)
	u.shelf.put(searchPart(number), lines.String())
	return p
}
