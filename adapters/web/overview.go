package web

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

type overviewData struct {
	Projects []string `json:"projects"`
	tally
	// Periods divide the window into days, weeks or months, oldest first.
	Periods  []period               `json:"periods"`
	Verdicts map[evidence.Label]int `json:"verdicts"`
	Pending  int                    `json:"pending"`
	Live     int                    `json:"quarantines"`
	Flakes   paged[insight.Flake]   `json:"flakes"`

	Unit string `json:"-"`
}

// tally counts builds: all, those that a flake hit, and those of them that were lost.
type tally struct {
	Builds int `json:"builds"`
	Flaked int `json:"flaked"`
	Lost   int `json:"lost"`
}

func (t *tally) add(run insight.Run) {
	t.Builds++
	if run.Flaked {
		t.Flaked++
	}
	if run.Lost {
		t.Lost++
	}
}

type period struct {
	Start time.Time `json:"start"`
	tally
}

func (d *Dashboard) overview(r *request) (any, error) {
	s, err := d.survey(r)
	if err != nil {
		return nil, err
	}
	runs, err := window(r, s.runs)
	if err != nil {
		return nil, err
	}
	o := overviewData{Projects: append([]string{}, s.projects...), Verdicts: map[evidence.Label]int{}}
	for _, label := range labels() {
		o.Verdicts[label] = 0
	}
	for _, run := range runs {
		o.add(run)
		for label, n := range run.Labels {
			o.Verdicts[label] += n
		}
	}
	o.Periods, o.Unit = periods(runs)

	proposals, err := d.listProposals(r)
	if err != nil {
		return nil, err
	}
	projects, _ := d.scope(r)
	live, err := d.inForce(r.Context(), projects, filedLife)
	if err != nil {
		return nil, err
	}
	o.Pending, o.Live = len(keep(proposals, isPending)), len(live)

	matches := search(r.query)
	found := keep(s.flakes, func(f insight.Flake) bool { return matches(f.String(), f.Message) })
	o.Flakes, err = paginate(r, found)
	if err != nil {
		return nil, err
	}
	return o, insight.FindOwners(r.Context(), d.owners(), o.Flakes.Items)
}

func labels() []evidence.Label {
	return []evidence.Label{evidence.RealDefect, evidence.Flaky, evidence.Environment}
}

func isPending(p route.Proposal) bool { return p.State == route.Pending }

func isQuarantine(p route.Proposal) bool {
	return p.Kind == route.KindQuarantine && (p.State == route.Approved || p.Held != nil)
}

const day = 24 * time.Hour

// window counts its days back from the newest run, so that old history still shows.
func window(r *request, runs []insight.Run) ([]insight.Run, error) {
	if r.query.Get("days") == "" {
		return runs, nil
	}
	days, err := strconv.ParseUint(r.query.Get("days"), 10, 16)
	if err != nil || days == 0 {
		return nil, refuse(http.StatusBadRequest, "days must be a number from 1 to 65535.")
	}
	return keep(runs, func(run insight.Run) bool { return runs[0].Time.Sub(run.Time) < time.Duration(days)*day }), nil
}

// periods takes runs newest first, and picks the unit that gives a readable number of bars.
func periods(runs []insight.Run) (all []period, unit string) {
	all = []period{}
	if len(runs) == 0 {
		return all, "day"
	}
	first := runs[len(runs)-1].Time.UTC()
	start, months, days := first.Truncate(day), 0, 0
	switch span := runs[0].Time.Sub(first); {
	case span <= 45*day:
		unit, days = "day", 1
	case span <= 370*day:
		unit, days, start = "week", 7, first.Truncate(7*day) // The zero time is a Monday.
	case span <= 8*365*day:
		unit, months, start = "month", 1, start.AddDate(0, 0, 1-start.Day())
	default:
		unit, months, start = "year", 12, start.AddDate(0, 0, 1-start.YearDay())
	}
	for _, run := range slices.Backward(runs) {
		for !run.Time.Before(start) {
			all, start = append(all, period{Start: start}), start.AddDate(0, months, days)
		}
		all[len(all)-1].add(run)
	}
	return all, unit
}

func (d *Dashboard) listProposals(r *request) ([]route.Proposal, error) {
	projects, err := d.scope(r)
	if err != nil {
		return nil, err
	}
	return d.engine.Queue().List(r.Context(), route.Filter{Projects: projects})
}
