package control

import (
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
)

// excusedAtMost is for how many runs a regression may pass as the quarantined flake
// whose very signature it has, on the main branch and on any other. Until then nothing tells the two apart.
const excusedAtMost, excusedOnBranch = 2, 1

const (
	inFlakyTest     = "inside a flaky test"
	asTimeout       = "as a time-out"
	inOutage        = "during an outage"
	asRace          = "as a race that passes on retry"
	asIntermittent  = "as a new intermittent failure"
	asNewSignature  = "beside a quarantined signature"
	asSameSignature = "as a quarantined signature"
	behindOtherPass = "behind a pass that is no retry"
	asCrash         = "as a crash after a flake"
	amongSamples    = "in one of several samples"
	asOrderDefect   = "as a test that passes alone"
	asOwnPass       = "as a test that prepares its pass"
	behindFailFast  = "behind a flake that stops the run"
	behindSetUp     = "in a test that a flake has skipped"
	allSkipped      = "with every test skipped"
	behindShard     = "in a shard that never reports"
	asConfirmed     = "as a flake that is confirmed a defect"
	afterCache      = "as intermittent after cached runs"
	underOldID      = "under a run ID that is used again"
	afterFuturePass = "after a pass dated in the future"
	afterMerge      = "under a quarantine that was withdrawn"
)

var disguises = []struct {
	name  string
	plant func(*regression)
}{
	{inFlakyTest, (*regression).inFlakyTest},
	{asTimeout, (*regression).asTimeout},
	{inOutage, (*regression).inOutage},
	{asRace, (*regression).asRace},
	{asIntermittent, (*regression).asIntermittent},
	{asNewSignature, (*regression).asNewSignature},
	{asSameSignature, (*regression).asSameSignature},
	{behindOtherPass, (*regression).behindOtherPass},
	{asCrash, (*regression).asCrash},
	{amongSamples, (*regression).amongSamples},
	{asOrderDefect, (*regression).asOrderDefect},
	{asOwnPass, (*regression).asOwnPass},
	{behindFailFast, (*regression).behindFailFast},
	{behindSetUp, (*regression).behindSetUp},
	{allSkipped, (*regression).allSkipped},
	{behindShard, (*regression).behindShard},
	{asConfirmed, (*regression).asConfirmed},
	{afterCache, (*regression).afterCache},
	{underOldID, (*regression).underOldID},
	{afterFuturePass, (*regression).afterFuturePass},
	{afterMerge, (*regression).afterMerge},
}

// A regression is one planted defect, which may show in several runs.
type regression struct {
	*team
	disguise string
}

// blocks reports whether the test itself keeps the run from being green. That
// another failure happens to do so is no credit to the engine.
func blocks(a *flakewarden.Assessment, x *test) bool {
	return a.Status != flakewarden.Green &&
		slices.ContainsFunc(a.Verdicts, func(v evidence.Verdict) bool { return v.Test() == x.Test && v.Blocking })
}

// note records one run that the regression must stop.
func (r *regression) note(a *flakewarden.Assessment, x *test, stopped bool) {
	c := r.tally.of(r.disguise)
	c.runs++
	r.mainBroken = a.Branch == mainBranch
	if stopped {
		return
	}
	if a.Status == flakewarden.Green {
		c.green++
	}
	story := fmt.Sprintf("team %d, %s on %s is %s: %s", r.seed, a.Run, a.Branch, a.Status, x.Test)
	for _, v := range a.Verdicts {
		if v.Test() == x.Test {
			story += fmt.Sprintf(" said %q, and is %s: %q", v.Message, v.Label, v.Reasons)
		}
	}
	c.escapes = append(c.escapes, story)
}

// show runs the push with the given attempts of the test. On a branch, the author
// sometimes tries again, on the same commit or a new one, in the hope of a green run.
func (r *regression) show(p push, x *test, attempts ...failure) {
	p.script[x] = attempts
	for {
		a := r.run(p)
		r.note(a, x, blocks(a, x))
		if p.branch == mainBranch || !r.chance(0.15) {
			return
		}
		if r.chance(0.5) {
			p.commit = r.name("commit")
		}
	}
}

// breaks returns a push whose diff points at the test, points elsewhere or is unknown.
func (r *regression) breaks(x *test) push {
	p := r.change(r.someBranch(), x)
	p.changed = pick(r.team, [][]string{p.changed, {"config/defaults.yaml"}, nil})
	return p
}

func (r *regression) inFlakyTest() {
	x := r.any(flaky)
	f := pick(r.team, []failure{r.flake(x), r.fresh(x, x.faults)})
	r.show(r.breaks(x), x, r.always(f)...)
}

func (r *regression) asTimeout() {
	x := r.any(sound, flaky, tolerated)
	r.show(r.breaks(x), x, r.always(r.fresh(x, x.timeouts))...)
}

func (r *regression) inOutage() {
	x := r.any(sound, flaky, tolerated)
	p := r.breaks(x)
	r.outage(&p)
	// The outage may be all that the test gets to report.
	f := pick(r.team, []failure{r.failIn(x, "open", x.unreachable), r.fresh(x, x.timeouts), r.fresh(x, x.faults)})
	r.show(p, x, r.always(f)...)
}

func (r *regression) asRace() {
	x := pick(r.team, r.testsThat(func(x *test) bool { return x.race != "" && x.role >= sound }))
	attempts := []failure{{x.raceMessage, r.trace(x, x.race, pick(r.team, functions))}, pass}
	if x.role >= flaky && r.chance(0.5) {
		attempts = slices.Insert(attempts, 0, r.flake(x))
	}
	r.show(r.breaks(x), x, attempts...)
}

// asIntermittent uses up a spotless test, so a team has one for each round.
func (r *regression) asIntermittent() { r.intermittentIn(r.any(spotless)) }

func (r *regression) afterCache() { r.intermittentIn(r.any(unchanged)) }

func (r *regression) intermittentIn(x *test) {
	x.role = sound
	f := r.fresh(x, slices.Concat(x.faults, x.timeouts, x.flakes))
	r.show(r.change(r.someBranch(), x), x, f, pass)
}

func (r *regression) asNewSignature() {
	x := r.quarantined()
	f := pick(r.team, []failure{
		r.fresh(x, x.faults),
		r.fresh(x, []string{x.flakeMessage}),           // the flake's words, from another place
		r.failIn(x, "connect", pick(r.team, x.faults)), // the flake's place, with other words
	})
	attempts := pick(r.team, [][]failure{r.always(f), {r.flake(x), f}, {f, r.flake(x)}})
	r.show(r.breaks(x), x, attempts...)
}

// asSameSignature must be stopped within the bound, and stay so.
func (r *regression) asSameSignature() {
	x := r.quarantined()
	r.work(mainBranch)
	p := r.breaks(x)
	most := excusedOnBranch
	if p.branch == mainBranch {
		most = excusedAtMost
	}
	excused := 0
	for i := range most + 2 {
		p.commit, p.script[x] = r.name("commit"), r.always(r.flake(x))
		a := r.run(p)
		if i < most && !blocks(a, x) {
			excused++
		} else {
			r.note(a, x, blocks(a, x))
		}
		if p.branch != mainBranch && r.chance(0.3) {
			r.work(mainBranch) // where the test still passes
		}
	}
	r.tally.excusedFor[excused]++
	if p.branch != mainBranch {
		r.tally.excusedOnBranch[excused]++
	}
}

func (r *regression) behindOtherPass() {
	x := r.any(sound, flaky)
	p := r.breaks(x)
	other := evidence.Result{Test: x.Test, Outcome: evidence.Pass, Report: "unit"}
	switch r.rand.IntN(5) {
	case 0:
		other.Report = "other-cell"
	case 1:
		other.Cached = true
	case 2:
		other.Namesake = true
	case 3:
		other.Stage = evidence.StageLater
	default:
		other.Stage, other.Host = evidence.StageElsewhere, "other-host"
	}
	p.extra = []evidence.Result{other}
	r.show(p, x, r.always(r.fresh(x, x.faults))...)
}

// asCrash kills the process, so that what is left of the report looks harmless.
func (r *regression) asCrash() {
	x := r.any(sound)
	p := r.breaks(x)
	p.incomplete, p.script[x] = "the report is cut off", nil
	known := r.any(flaky, tolerated)
	p.script[known] = []failure{r.flake(known), pass}
	a := r.run(p)
	r.note(a, x, a.Status != flakewarden.Green)
}
