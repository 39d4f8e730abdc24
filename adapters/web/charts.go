package web

import (
	"fmt"
	"math"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/scan"
)

// length is a share of a chart's width or height. Charts use no other unit, so
// they fit any screen while their text keeps its size.
type length float64

func (l length) String() string { return fmt.Sprintf("%.3f%%", 100*float64(l)) }

type tick struct {
	At   length
	Text string
}

// barChart shows two shares of each stretch of time or of runs, one on top of the other.
type barChart struct {
	Bars   []bar
	Levels []tick
	Dates  []tick
	Width  length
	// Lower and Upper are the classes of the two shares.
	Lower, Upper string
}

type bar struct {
	Title, Date  string
	Lower, Upper float64
	// Marked draws a line before the bar.
	Marked bool

	X, LowerTop, LowerHeight, UpperTop, UpperHeight length
}

func newBarChart(bars []bar, lower, upper string) barChart {
	highest := 0.0
	for _, b := range bars {
		highest = max(highest, b.Lower+b.Upper)
	}
	top := 1.0
	for _, level := range []float64{0.8, 0.6, 0.4, 0.2, 0.1, 0.04, 0.02} {
		if level >= highest {
			top = level
		}
	}
	slot := 1 / length(len(bars))
	c := barChart{Bars: bars, Width: min(0.7*slot, 0.1), Lower: lower, Upper: upper}
	c.Levels = []tick{{0, percent(top)}, {0.5, percent(top / 2)}, {1, "0%"}}
	every := int(math.Ceil(float64(len(bars)) / 4))
	nextDate := (every - 1) / 2
	for i := range bars {
		b, middle := &bars[i], (length(i)+0.5)*slot
		b.X, b.LowerHeight, b.UpperHeight = middle-c.Width/2, length(b.Lower/top), length(b.Upper/top)
		b.LowerTop = 1 - b.LowerHeight
		b.UpperTop = b.LowerTop - b.UpperHeight
		if i >= nextDate && b.Date != "" && middle < 0.93 { // Further right, a date would not fit a phone.
			c.Dates, nextDate = append(c.Dates, tick{middle, b.Date}), i+every
		}
	}
	return c
}

// buildsChart shows the share of each period's builds that flakes hit.
func buildsChart(periods []period, unit string) barChart {
	layout := map[string]string{"day": "2 Jan", "week": "2 Jan", "month": "Jan 2006", "year": "2006"}[unit]
	bars := make([]bar, len(periods))
	for i, p := range periods {
		date := p.Start.Format(layout)
		bars[i] = bar{
			Title: fmt.Sprintf("%s: %d lost and %d hit, of %s", date, p.Lost, p.Flaked, text.Count(p.Builds, "build")),
			Date:  date, Lower: share(p.Lost, p.Builds), Upper: share(p.Flaked-p.Lost, p.Builds),
		}
	}
	return newBarChart(bars, "lost", "hit")
}

// rateChart shows the share of each stretch of a test's runs in which it failed. Only its failures are dated.
func rateChart(s *insight.Story) barChart {
	bars := make([]bar, len(s.Rates))
	unmarked := s.ChangePoint != nil
	for i, r := range s.Rates {
		b := &bars[i]
		b.Title = fmt.Sprintf("Failed in %d of %s", r.Failed+r.Recovered, text.Count(r.Runs, "run"))
		b.Lower, b.Upper = share(r.Failed, r.Runs), share(r.Recovered, r.Runs)
		if r.First.IsZero() {
			continue
		}
		b.Title += ", from " + date(r.First)
		b.Date = r.First.UTC().Format("2 Jan ’06")
		if unmarked && !r.Last.Before(s.ChangePoint.Time) {
			b.Marked, unmarked = true, false
		}
	}
	return newBarChart(bars, insight.Failed, insight.Recovered)
}

// segment is one part of a bar that shows how a whole divides.
type segment struct {
	Class    string
	Count    int
	X, Width length
}

func segments[K ~string](order []K, counts map[K]int) []segment {
	total := 0
	for _, key := range order {
		total += counts[key]
	}
	var all []segment
	var x length
	for _, key := range order {
		if width := length(share(counts[key], total)); width > 0 {
			all, x = append(all, segment{string(key), counts[key], x, width}), x+width
		}
	}
	return all
}

func severityBar(counts map[scan.Severity]int) []segment { return segments(severities(), counts) }

const stripRuns = 40

// strip shows a test's latest runs, the newest on the right.
type strip struct {
	Cells  []stripCell
	Failed int
}

type stripCell struct {
	X       int
	Outcome string
	Run     *evidence.RunInfo
}

func historyStrip(h evidence.History) strip {
	const cellWidth = 5
	var s strip
	h = h[max(0, len(h)-stripRuns):]
	for i, o := range h {
		s.Cells = append(s.Cells, stripCell{cellWidth * (stripRuns - len(h) + i), insight.Outcome(o), o.Run})
		if o.Failed() {
			s.Failed++
		}
	}
	return s
}
