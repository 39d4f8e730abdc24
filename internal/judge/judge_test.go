package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/route"
)

var (
	now   = time.Date(2026, 3, 10, 9, 0, 0, 0, time.UTC)
	total = evidence.Test{Suite: "cart", Name: "TestTotal"}
	pass  = evidence.Result{Test: total, Outcome: evidence.Pass}
)

const (
	lockHeld   = "the cart's lock was not released"
	wrongTotal = "total: got 12, want 10"
	inCart     = "    at add (src/cart.js:9:3)\n    at test (test/cart.test.js:4:1)"
	nilMap     = "panic: nil map\n\ngoroutine 7 [running]:\nshop/cart.Add(0x1)\n\t/src/shop/cart/add.go:9 +0x1d\n"
)

func fail(message string) evidence.Result {
	return evidence.Result{Test: total, Outcome: evidence.Fail, Message: message, Signature: symptom.Sign(evidence.Result{Message: message})}
}

func results(all ...evidence.Result) []evidence.Result { return all }

func says(label evidence.Label) Opinion {
	return Opinion{Judgement: evidence.Judgement{Label: label, Reasons: []string{"It looks so."}}}
}

// runs returns a history of one branch, with a commit for each result.
func runs(branch string, each ...evidence.Result) evidence.History {
	var h evidence.History
	for i, r := range each {
		id := fmt.Sprint(branch, i)
		info := &evidence.RunInfo{ID: id, Commit: id, Branch: branch, Time: now.Add(time.Duration(i-len(each)) * time.Hour)}
		h = append(h, evidence.Observation{Run: info, Attempts: []evidence.Attempt{r.Attempt()}})
	}
	return h
}

func quarantineOf(message string) []route.Quarantine {
	return []route.Quarantine{{
		Test: total, Signature: fail(message).Signature.Exact,
		ApprovedBy: "reviewer", ApprovedAt: now.AddDate(0, 0, -1), Expires: now.AddDate(0, 0, 1),
	}}
}

func confirmed(message string, label evidence.Label) []evidence.Precedent {
	return []evidence.Precedent{{Test: total, Signature: fail(message).Signature, Label: label, By: "reviewer"}}
}

// situation is a run of the branch "topic", and all that is known about it.
type situation struct {
	run                evidence.Run
	history            evidence.History
	quarantines        []route.Quarantine
	confirmed          []evidence.Precedent
	scorer, classifier Opinion
	// lost is how many tests history finds each failure to have cost.
	lost int
	// never bars the test from quarantine, and forgotten takes away the pass that it has when history is nil.
	never, forgotten bool
	// supplied are a program's own facts.
	supplied     []evidence.Fact
	failOnFlakes bool
}

func (s situation) prepare(rules Table) *Run {
	s.run.ID, s.run.Branch, s.run.Commit = "now", "topic", "now"
	if s.run.Time.IsZero() {
		s.run.Time = now
	}
	var cases []*evidence.Case
	failed := s.run.Failed()
	for _, test := range failed {
		attempts := history.Attempts(&s.run, failed)[test]
		cases = append(cases, history.NewCase(&s.run, attempts, s.history, history.Options{}))
	}
	r := NewRun(&s.run, cases, history.Options{})
	r.FailOnAnyFlake = s.failOnFlakes
	for _, f := range r.Failures {
		f.Case.Hints, f.Case.Summary.Lost, f.Case.Facts = Hints(f.Case), s.lost, s.supplied
		q := Quarantines{InForce: s.quarantines, History: s.history, Never: s.never}
		if s.history == nil && !s.forgotten {
			q.History = runs("main", pass)
		}
		f.Cover = rules.Cover(f.Case, q, now)
		f.Confirmed, f.Scorer, f.Classifier = s.confirmed, s.scorer, s.classifier
	}
	return r
}

func (s situation) verdicts(rules Table) (*Run, []evidence.Verdict) {
	r := s.prepare(rules)
	var verdicts []evidence.Verdict
	for _, f := range r.Failures {
		verdicts = append(verdicts, rules.Verdict(f))
	}
	return r, r.WithParents(verdicts)
}

// outcome tells in a few words what the rules make of the situation, and gives the worst verdict's reasons.
func (s situation) outcome(rules Table) (words string, reasons []string) {
	r, verdicts := s.verdicts(rules)
	status := "green"
	if blocks, red := rules.Outcome(r, verdicts); red {
		status = "red"
	} else if blocks {
		status = "retryable"
	}
	v := verdicts[max(slices.IndexFunc(verdicts, func(v evidence.Verdict) bool { return v.Test() == total }), 0)]
	excused := map[bool]string{true: "blocks", false: "excused"}[v.Blocking]
	return fmt.Sprintf("%s by %s, %s, %s", v.Label, v.DecidedBy, excused, status), slices.Clone(v.Reasons)
}
