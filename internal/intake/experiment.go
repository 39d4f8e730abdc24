package intake

import (
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Diagnosis returns a copy that is fit to keep.
func Diagnosis(d evidence.Diagnosis) *evidence.Diagnosis {
	const maxCommand = 16 << 10
	d.Cause, d.Fix = evidence.Cause(text.Line(string(d.Cause), 40)), Detail(d.Fix)
	d.Culprits, d.Reasons = details(d.Culprits), details(d.Reasons)
	if d.Command = redact.Secrets(text.Clean(d.Command)); len(d.Command) > maxCommand {
		d.Command = "" // A part of a command is no use.
	}
	return &d
}

// prepareExperiments gives the run copies of its experiments that are fit to keep, with tests named as its results are.
func prepareExperiments(run *evidence.Run, source *sources) error {
	run.Experiments = slices.Clone(run.Experiments)
	for i := range run.Experiments {
		e := &run.Experiments[i]
		for _, t := range []evidence.Tally{e.Here, e.AtBase} {
			if t.Failures < 0 || t.Failures > t.Runs || t.Runs > maxExperimentRuns {
				return fmt.Errorf("an experiment cannot have %d failures in %d runs", t.Failures, t.Runs)
			}
		}
		results := []evidence.Result{{Outcome: evidence.Skip}}
		if e.Failure != nil {
			results[0] = *e.Failure
			results[0].Outcome, results[0].Attachments, e.Failure = evidence.Fail, nil, &results[0]
		}
		results[0].Test = e.Test
		if err := prepareResults(results, run.Variant, false, source); err != nil {
			return err
		}
		maskNames(results)
		e.Test, e.Base = results[0].Test, Detail(e.Base)
		if e.Diagnosis == nil {
			continue
		}
		if rate := e.Diagnosis.Rate; !(rate >= 0 && rate <= 1) {
			return fmt.Errorf("a diagnosis has the rate %v; give a share from 0 to 1", rate)
		}
		e.Diagnosis = Diagnosis(*e.Diagnosis)
	}
	return nil
}

// maxExperimentRuns keeps the comparison of two rates quick.
const maxExperimentRuns = 1_000_000
