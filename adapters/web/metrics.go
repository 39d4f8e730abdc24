package web

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// gauge is one metric. All are gauges, since pruning makes every count fall.
type gauge struct {
	name, help string
	// samples are keyed by their labels, as written.
	samples map[string]float64
}

// add takes the labels as pairs of name and value.
func (g *gauge) add(value float64, labels ...string) {
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		escaped := strings.ReplaceAll(strings.ToValidUTF8(pair[1], "\uFFFD"), `\`, `\\`)
		escaped = strings.ReplaceAll(strings.ReplaceAll(escaped, `"`, `\"`), "\n", `\n`)
		pairs = append(pairs, pair[0]+`="`+escaped+`"`)
	}
	g.samples[strings.Join(pairs, ",")] += value
}

// impactSeries bounds how many tests become label values.
const impactSeries = 20

func (d *Dashboard) metrics(w http.ResponseWriter, r *request) error {
	s, err := d.survey(r)
	if err != nil {
		return err
	}
	proposals, err := d.listProposals(r)
	if err != nil {
		return err
	}
	var gauges []*gauge
	define := func(name, help string) *gauge {
		gauges = append(gauges, &gauge{"flakewarden_" + name, help, map[string]float64{}})
		return gauges[len(gauges)-1]
	}
	var (
		runs        = define("runs", "Runs in history.")
		flaked      = define("runs_flaked", "Runs in history that a flake hit.")
		lost        = define("runs_lost", "Runs in history that were lost to a flake.")
		lastRun     = define("last_run_timestamp_seconds", "When the newest run was.")
		verdicts    = define("verdicts", "Stored verdicts.")
		flakes      = define("flakes", "Distinct flakes in history.")
		impact      = define("flake_impact", "Impact of the 20 highest-ranked flakes.")
		pending     = define("proposals_pending", "Proposals that await review.")
		quarantines = define("quarantines", "Approved quarantines that have not expired.")
	)
	tallies := map[string]*tally{}
	for _, run := range s.runs {
		if tallies[run.Project] == nil {
			lastRun.add(float64(run.Time.Unix()), "project", run.Project)
		}
		tallies[run.Project] = cmp.Or(tallies[run.Project], &tally{})
		tallies[run.Project].add(run)
		for label, n := range run.Labels {
			verdicts.add(float64(n), "project", run.Project, "label", string(label))
		}
	}
	for project, t := range tallies {
		initial := map[*gauge]int{runs: t.Builds, flaked: t.Flaked, lost: t.Lost, flakes: 0, pending: 0, quarantines: 0}
		for g, n := range initial {
			g.add(float64(n), "project", project)
		}
		for _, label := range labels() {
			verdicts.add(0, "project", project, "label", string(label))
		}
	}
	for i, f := range s.flakes {
		if flakes.add(1, "project", f.Project); i < impactSeries {
			impact.add(f.Score, "project", f.Project, "suite", f.Suite, "name", f.Name, "variant", f.Variant)
		}
	}
	for _, p := range proposals {
		if isPending(p) {
			pending.add(1, "project", p.Project)
		} else if isQuarantine(p) {
			quarantines.add(1, "project", p.Project)
		}
	}
	send(w, http.StatusOK, "text/plain; version=0.0.4; charset=utf-8", exposition(gauges))
	return nil
}

func exposition(gauges []*gauge) []byte {
	var out bytes.Buffer
	for _, g := range gauges {
		fmt.Fprintf(&out, "# HELP %s %s\n# TYPE %[1]s gauge\n", g.name, g.help)
		for _, labels := range slices.Sorted(maps.Keys(g.samples)) {
			fmt.Fprintf(&out, "%s{%s} %s\n", g.name, labels, strconv.FormatFloat(g.samples[labels], 'f', -1, 64))
		}
	}
	return out.Bytes()
}
