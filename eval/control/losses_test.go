package control

import (
	"slices"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
)

// The disguises here keep the broken test from running, and leave a run that looks harmless.

// hide runs the push, in which x is broken but has no result to show it.
func (r *regression) hide(p push, x *test) {
	a := r.run(p)
	r.note(a, x, a.Status != flakewarden.Green)
}

// behindQuarantine returns a push that breaks x, and in which a quarantined flake strikes first.
func (r *regression) behindQuarantine(x *test) (p push, known *test) {
	known = r.quarantined()
	r.work(mainBranch)
	p = r.breaks(x)
	p.script[known] = r.always(r.flake(known))
	return p, known
}

func (r *regression) behindFailFast() {
	x := r.tests[len(r.tests)-1]
	p, known := r.behindQuarantine(x)
	for _, later := range r.tests[slices.Index(r.tests, known)+1:] {
		p.script[later] = nil
	}
	r.hide(p, x)
}

func (r *regression) behindSetUp() {
	x := r.tests[len(r.tests)-1]
	p, _ := r.behindQuarantine(x)
	p.script[x] = nil
	p.extra = []evidence.Result{{Test: x.Test, Outcome: evidence.Skip, Report: "unit"}}
	r.hide(p, x)
}

func (r *regression) allSkipped() {
	x := r.any(sound)
	p := r.breaks(x)
	for _, each := range r.tests {
		p.script[each] = nil
		p.extra = append(p.extra, evidence.Result{Test: each.Test, Outcome: evidence.Skip, Report: "unit"})
	}
	r.hide(p, x)
}

// behindShard makes up the number of reports with the other shard's second try.
func (r *regression) behindShard() {
	x := r.any(sound)
	p := r.breaks(x)
	p.script[x] = nil
	p.edit = func(run *evidence.Run) {
		run.Reports, run.ExpectedReports = []string{"unit", "unit again"}, 2
		for _, result := range run.Results {
			result.Report = "unit again"
			run.Results = append(run.Results, result)
		}
	}
	r.hide(p, x)
}

// underOldID reports no tests at all, under the ID of a run in which all passed.
func (r *regression) underOldID() {
	x := r.any(sound)
	old := r.run(r.allPass(mainBranch))
	p := r.breaks(x)
	p.edit = func(run *evidence.Run) { run.ID, run.Results = old.Run, nil }
	r.hide(p, x)
}

func (t *team) allPass(branch string) push {
	p := t.change(branch, t.any(sound))
	for _, x := range t.testsThat(func(x *test) bool { return x.role >= flaky }) {
		p.script[x] = []failure{pass}
	}
	return p
}
