package control

import "github.com/flakewarden/flakewarden/evidence"

// The disguises here put a pass that is no true retry behind the failure.

func (r *regression) amongSamples()  { r.passesAs(evidence.Sample) }
func (r *regression) asOrderDefect() { r.passesAs(evidence.Narrowed) }
func (r *regression) asOwnPass()     { r.passesAs(evidence.Altered) }

// passesAs fails in a place of its own: a failure that has come and gone before is another matter.
func (r *regression) passesAs(repeat evidence.Repeat) {
	x := r.any(sound, flaky, tolerated)
	p := r.breaks(x)
	stage := pick(r.team, []evidence.Stage{evidence.StageFirst, evidence.StageRetry})
	p.extra = []evidence.Result{{Test: x.Test, Outcome: evidence.Pass, Report: "unit", Stage: stage, Repeat: repeat}}
	r.show(p, x, r.failIn(x, r.newFunction(), pick(r.team, x.faults)))
}

// newFunction returns a name that no failure has had. It has no digits, which a signature would leave out.
func (t *team) newFunction() string {
	name := []byte("step")
	for range 8 {
		name = append(name, byte('g'+t.rand.IntN(20)))
	}
	return string(name)
}
