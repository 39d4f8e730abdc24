package web

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/route"
)

// tests lists those that ever failed. A search also finds those that only passed of late.
func (d *Dashboard) tests(r *request) (any, error) {
	s, err := d.survey(r)
	if err != nil {
		return nil, err
	}
	matches := search(r.query)
	rows := keep(s.tests, func(t insight.TestRecord) bool { return matches(t.String(), t.Message) })
	if r.query.Get("q") == "" {
		return paginate(r, rows)
	}
	listed := map[insight.Match]bool{}
	for _, row := range rows {
		listed[row.Match] = true
	}
	for _, project := range s.projects {
		latest := evidence.RunQuery{Projects: []string{project}, Limit: searchedRuns}
		for run, err := range d.engine.Store().Runs(r.Context(), latest) {
			if err != nil {
				return nil, err
			}
			for _, result := range run.Results {
				m := insight.Match{Project: project, Test: result.Test}
				if !listed[m] && matches(result.String()) {
					listed[m], rows = true, append(rows, insight.TestRecord{Match: m})
				}
			}
		}
	}
	return paginate(r, rows)
}

// searchedRuns is how many of a project's latest runs are searched for tests that never failed.
const searchedRuns = 5

type testData struct {
	*insight.Story
	Proposals []route.Proposal `json:"proposals"`
	// Failed are the runs in which it failed, newest first.
	Failed paged[insight.Event] `json:"-"`
}

func (d *Dashboard) test(r *request) (any, error) {
	project, err := d.project(r.query.Get("project"))
	if err != nil {
		return nil, err
	}
	test := evidence.Test{Suite: r.query.Get("suite"), Name: r.query.Get("name"), Variant: r.query.Get("variant")}
	options := insight.Options{MainBranch: d.options.MainBranch, Owners: d.owners()}
	story, err := insight.Explain(r.Context(), d.engine.Store(), project, test, options)
	if err != nil {
		return nil, err
	} else if story.Runs == 0 { // Only an experiment knows it.
		return nil, evidence.ErrNotFound
	}
	proposals, err := d.engine.Queue().List(r.Context(), route.Filter{Projects: []string{project}})
	if err != nil {
		return nil, err
	}
	ofTest := keep(proposals, func(p route.Proposal) bool { return p.Test == test })
	t := testData{Story: story, Proposals: append([]route.Proposal{}, ofTest...)}
	failed := keep(story.Timeline, func(e insight.Event) bool { return e.Outcome != insight.Passed })
	slices.Reverse(failed)
	t.Failed, err = paginate(r, failed)
	return t, err
}

// From is the test's first run.
func (t testData) From() insight.Event { return t.Timeline[0] }

// Until is the test's latest run.
func (t testData) Until() insight.Event { return t.Timeline[len(t.Timeline)-1] }

// Messages returns what each signature says.
func (t testData) Messages() map[string]string {
	messages := map[string]string{}
	for _, s := range t.Signatures {
		if s.Signature != "" {
			messages[s.Signature] = s.Message
		}
	}
	return messages
}

func (d *Dashboard) runs(r *request) (any, error) {
	s, err := d.survey(r)
	if err != nil {
		return nil, err
	}
	matches, only := search(r.query), r.query.Get("only")
	return paginate(r, keep(s.runs, func(run insight.Run) bool {
		if only == "failures" && run.Failed == 0 && run.Status == flakewarden.Green || only == "lost" && !run.Lost {
			return false
		}
		return matches(run.ID, run.Commit, run.Branch, run.Author, run.Project)
	}))
}

type runData struct {
	evidence.Run
	// Results hides the run's own, of which Failures has those that matter.
	Results  []evidence.Result  `json:"results,omitempty"`
	Status   flakewarden.Status `json:"status"`
	Counts   evidence.Counts    `json:"counts"`
	Failures paged[failure]     `json:"failures"`

	Assessment *flakewarden.Assessment `json:"-"`
}

type failure struct {
	evidence.Test
	// Verdict is nil if the run was only imported.
	Verdict  *evidence.Verdict `json:"verdict"`
	Attempts []evidence.Result `json:"attempts"`
	// History ends with this run.
	History evidence.History `json:"-"`
}

// First returns the first failed attempt. A job that died has none.
func (f failure) First() evidence.Result {
	if len(f.Attempts) == 0 {
		return evidence.Result{Message: f.Verdict.Message}
	}
	return f.Attempts[slices.IndexFunc(f.Attempts, func(r evidence.Result) bool { return r.Outcome == evidence.Fail })]
}

func (d *Dashboard) run(r *request) (any, error) {
	project, err := d.project(r.query.Get("project"))
	if err != nil {
		return nil, err
	}
	run, err := d.findRun(r.Context(), project, r.query.Get("id"))
	if err != nil {
		return nil, err
	}
	a, err := d.assessment(r.Context(), project, run.ID)
	if err != nil {
		return nil, err
	}
	data := runData{Run: run, Status: insight.Summarise(&run, a).Status, Counts: run.Counts(), Assessment: a}
	matches := search(r.query)
	found := keep(runFailures(&run, a), func(f failure) bool { return matches(f.String(), f.First().Message) })
	data.Failures, err = paginate(r, found)
	if err != nil {
		return nil, err
	}
	return data, d.addHistories(r.Context(), &run, data.Failures.Items)
}

func (d *Dashboard) findRun(ctx context.Context, project, id string) (evidence.Run, error) {
	if id != "" {
		for run, err := range d.engine.Store().Runs(ctx, evidence.RunQuery{Projects: []string{project}, ID: id}) {
			return run, err
		}
	}
	return evidence.Run{}, evidence.ErrNotFound
}

// runFailures keeps the order of the verdicts, which has what blocks first.
func runFailures(run *evidence.Run, a *flakewarden.Assessment) []failure {
	var all []failure
	attempts := history.Attempts(run, run.Failed())
	for _, v := range cmp.Or(a, &flakewarden.Assessment{}).Verdicts {
		all = append(all, failure{Test: v.Test(), Verdict: &v, Attempts: append([]evidence.Result{}, attempts[v.Test()]...)})
		delete(attempts, v.Test())
	}
	for _, test := range slices.SortedFunc(maps.Keys(attempts), evidence.Test.Compare) {
		all = append(all, failure{Test: test, Attempts: attempts[test]})
	}
	return all
}

func (d *Dashboard) addHistories(ctx context.Context, run *evidence.Run, failed []failure) error {
	q := evidence.HistoryQuery{Project: run.Project, Until: run.Time, Limit: stripRuns}
	for _, f := range failed {
		q.Tests = append(q.Tests, f.Test)
	}
	histories, err := history.Read(ctx, d.engine.Store(), q)
	for i, h := range histories {
		failed[i].History = history.Fresh(h)
	}
	return err
}
