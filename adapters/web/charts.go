package web

import (
	"fmt"
	"math"
	"slices"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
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

type barChart struct {
	Bars   []bar
	Levels []tick
	Dates  []tick
	Width  length
}

type bar struct {
	period
	Label                   string
	X                       length
	FlakedTop, FlakedHeight length
	LostTop, LostHeight     length
}

func newBarChart(periods []period, unit string) barChart {
	highest := 0.0
	for _, p := range periods {
		highest = max(highest, share(p.Flaked, p.Builds))
	}
	tops := []float64{0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 0.8, 1}
	top := tops[slices.IndexFunc(tops, func(top float64) bool { return top >= highest })]
	slot := 1 / length(len(periods))
	c := barChart{Width: min(0.7*slot, 0.06), Levels: []tick{{0, percent(top)}, {0.5, percent(top / 2)}, {1, "0%"}}}
	layout := map[string]string{"day": "2 Jan", "week": "2 Jan", "month": "Jan 2006", "year": "2006"}[unit]
	every := int(math.Ceil(float64(len(periods)) / 4))
	for i, p := range periods {
		middle := (length(i) + 0.5) * slot
		flaked, lost := length(share(p.Flaked, p.Builds)/top), length(share(p.Lost, p.Builds)/top)
		c.Bars = append(c.Bars, bar{p, p.Start.Format(layout), middle - c.Width/2, 1 - flaked, flaked - lost, 1 - lost, lost})
		if i%every == (every-1)/2 {
			c.Dates = append(c.Dates, tick{middle, c.Bars[i].Label})
		}
	}
	return c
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

const timelineCells = 120

// timeline shows a test's whole history. If that is long, a cell stands for several runs.
type timeline struct {
	Cells   []timelineCell
	PerCell int
	Width   length
}

type timelineCell struct {
	X length
	// Worst is the cell's latest run with the worst outcome.
	Worst        insight.Event
	Runs, Failed int
	ChangePoint  bool
}

func newTimeline(s *insight.Story) timeline {
	t := timeline{PerCell: (len(s.Timeline) + timelineCells - 1) / timelineCells}
	chunks := slices.Collect(slices.Chunk(s.Timeline, t.PerCell))
	slot := 1 / length(len(chunks))
	t.Width = 0.8 * slot
	badness := map[string]int{insight.Recovered: 1, insight.Failed: 2}
	for i, events := range chunks {
		cell := timelineCell{X: length(i) * slot, Runs: len(events)}
		for _, e := range events {
			if badness[e.Outcome] >= badness[cell.Worst.Outcome] {
				cell.Worst = e
			}
			if e.Outcome != insight.Passed {
				cell.Failed++
			}
			cell.ChangePoint = cell.ChangePoint || s.ChangePoint != nil && s.ChangePoint.Run == e.Run
		}
		t.Cells = append(t.Cells, cell)
	}
	return t
}
