package web

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/insight"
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
	projects, err := d.scope(r)
	if err != nil {
		return err
	}
	ranking, err := insight.Top(r.Context(), d.engine.Store(), d.asking(projects))
	if err != nil {
		return err
	}
	proposals, live, err := d.underReview(r.Context(), projects)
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
		saved       = define("runs_saved", "Runs in history that a retry or a quarantine made green.")
		wasted      = define("wasted_seconds", "Test time in history that flakes wasted.")
		lastRun     = define("last_run_timestamp_seconds", "When the newest run was.")
		verdicts    = define("verdicts", "Stored verdicts.")
		flakes      = define("flakes", "Distinct flakes in history.")
		impact      = define("flake_impact", "Impact of the 20 highest-ranked flakes.")
		pending     = define("proposals_pending", "Proposals that await review.")
		quarantines = define("quarantines", "Quarantines in force.")
	)
	for _, p := range ranking.Projects {
		initial := map[*gauge]int{runs: p.Builds, flaked: p.Flaked, lost: p.Lost, flakes: 0, pending: 0, quarantines: 0}
		for g, n := range initial {
			g.add(float64(n), "project", p.Name)
		}
		lastRun.add(float64(p.Newest.Unix()), "project", p.Name)
		wasted.add(p.Seconds, "project", p.Name)
		saved.add(float64(p.SavedByRetry), "project", p.Name, "by", string(insight.ByRetry))
		saved.add(float64(p.SavedByQuarantine), "project", p.Name, "by", string(insight.ByQuarantine))
		for label, n := range p.Verdicts.ByLabel() {
			verdicts.add(float64(n), "project", p.Name, "label", string(label))
		}
	}
	for i, f := range ranking.Flakes {
		if flakes.add(1, "project", f.Project); i < impactSeries {
			impact.add(f.Score, "project", f.Project, "suite", f.Suite, "name", f.Name, "variant", f.Variant)
		}
	}
	for _, p := range proposals {
		pending.add(1, "project", p.Project)
	}
	for _, q := range live {
		quarantines.add(1, "project", q.Project)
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
