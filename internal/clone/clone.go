// Package clone makes the deep copies that pass between the engine and a plugged-in part.
package clone

import (
	"maps"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// Case returns a copy that shares no memory with c. Its run has the given results,
// since those can be too many to copy for each case.
func Case(c *evidence.Case, results []evidence.Result) *evidence.Case {
	run := *c.Run
	run.ChangedFiles = slices.Clone(run.ChangedFiles)
	run.CommitMessages = slices.Clone(run.CommitMessages)
	run.Reports = slices.Clone(run.Reports)
	run.Results, run.Experiments = results, experiments(run.Experiments)

	d := *c
	d.Run = &run
	d.Attempts = slices.Clone(c.Attempts)
	Detach(d.Attempts)
	d.History = history(c.History)
	d.Summary.FirstMainFailure = pointer(c.Summary.FirstMainFailure)
	d.Summary.LastMainPass = pointer(c.Summary.LastMainPass)
	d.Summary.LastRecovery = pointer(c.Summary.LastRecovery)
	d.Testimony, d.Diagnosis, d.Origin = pointer(c.Testimony), diagnosis(c.Diagnosis), pointer(c.Origin)
	d.Score = Score(c.Score)
	d.Hints = slices.Clone(c.Hints)
	d.Precedents = slices.Clone(c.Precedents)
	d.Facts = slices.Clone(c.Facts)
	return &d
}

func experiments(all []evidence.Experiment) []evidence.Experiment {
	all = slices.Clone(all)
	for i := range all {
		e := &all[i]
		e.Diagnosis = diagnosis(e.Diagnosis)
		if e.Failure != nil {
			failure := []evidence.Result{*e.Failure}
			Detach(failure)
			e.Failure = &failure[0]
		}
	}
	return all
}

func diagnosis(d *evidence.Diagnosis) *evidence.Diagnosis {
	if d = pointer(d); d != nil {
		d.Culprits, d.Reasons = slices.Clone(d.Culprits), slices.Clone(d.Reasons)
	}
	return d
}

// Detach makes the results share no memory with anything else, but for the slice itself.
func Detach(results []evidence.Result) {
	for i := range results {
		r := &results[i]
		r.Element, r.Source = pointer(r.Element), maps.Clone(r.Source)
		r.Attachments = slices.Clone(r.Attachments)
		for j := range r.Attachments {
			r.Attachments[j].Body = slices.Clone(r.Attachments[j].Body)
		}
	}
}

// history takes three allocations however long h is, since it is copied for every call of a part.
func history(h evidence.History) evidence.History {
	total := 0
	for _, o := range h {
		total += len(o.Attempts)
	}
	h = slices.Clone(h)
	runs := make([]evidence.RunInfo, len(h))
	attempts := make([]evidence.Attempt, 0, total)
	for i, o := range h {
		start := len(attempts)
		runs[i], attempts = *o.Run, append(attempts, o.Attempts...)
		h[i] = evidence.Observation{Run: &runs[i], Attempts: slices.Clip(attempts[start:])}
	}
	return h
}

// Judgement returns a copy that shares no memory with j.
func Judgement(j evidence.Judgement) evidence.Judgement {
	j.Reasons, j.Citations = slices.Clone(j.Reasons), slices.Clone(j.Citations)
	return j
}

// Score returns a copy that shares no memory with s.
func Score(s evidence.Score) evidence.Score {
	s.Judgement, s.Features = Judgement(s.Judgement), slices.Clone(s.Features)
	return s
}

// Verdict returns a copy that shares no memory with v.
func Verdict(v evidence.Verdict) evidence.Verdict {
	v.Reasons, v.Citations = slices.Clone(v.Reasons), slices.Clone(v.Citations)
	v.Features, v.Proposals = slices.Clone(v.Features), slices.Clone(v.Proposals)
	return v
}

func pointer[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
