package rerun

import (
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// outcome is a job's report, with each attempt placed by stage and host.
type outcome struct {
	Report
	name, host string
	stage      evidence.Stage
	status     int
	log        string

	// The index is left empty for a first run without failures, which nothing follows.
	order                   []evidence.Test
	byTest                  map[evidence.Test][]evidence.Result
	ranSuites, failedSuites map[string]bool
}

func (o *outcome) settle() {
	failed := false
	for i := range o.Run.Results {
		r := &o.Run.Results[i]
		r.Stage, r.Host = o.stage, o.host
		if o.stage != evidence.StageFirst {
			r.Report, r.Attachments = o.name, nil // Their folder is gone.
		} else if r.Report == "" {
			r.Report, o.Run.Reports = o.name, []string{o.name}
		}
		failed = failed || r.Outcome == evidence.Fail
	}
	if failed || o.stage != evidence.StageFirst {
		o.index()
	}
	if len(o.Run.Results) == 0 && o.Run.Incomplete == "" && o.stage == evidence.StageFirst {
		o.Run.MarkIncomplete("the test command reported no tests")
	}

	// A crash that a failed test answers for explains any status. Otherwise the
	// status has to be explained, and no rerun makes up for one that is not.
	if o.Run.Incomplete == "" || o.Redo == 0 || len(o.failedSuites) == 0 {
		o.Redo = 0
		o.Run.NoteExitStatus(o.status)
	}
}

func (o *outcome) index() {
	o.byTest = map[evidence.Test][]evidence.Result{}
	o.ranSuites, o.failedSuites = map[string]bool{}, map[string]bool{}
	for _, r := range o.Run.Results {
		if r.Cached && o.stage != evidence.StageFirst {
			continue
		}
		if o.byTest[r.Test] == nil {
			o.order = append(o.order, r.Test)
		}
		o.byTest[r.Test] = append(o.byTest[r.Test], r)
		if r.Outcome == evidence.Pass {
			o.ranSuites[r.Suite] = true
		} else if failedForGood(r) {
			o.failedSuites[r.Suite] = true
		}
	}
}

func failedForGood(r evidence.Result) bool { return r.Outcome == evidence.Fail && !r.Retried }

func passed(r evidence.Result) bool { return r.Outcome == evidence.Pass }

// attempts returns what a test did in a rerun. Beside a failure, a pass is left
// out: it is another matrix cell's, a namesake's, or one of several that all had to pass.
func (o *outcome) attempts(test evidence.Test) []evidence.Result {
	attempts := o.byTest[test]
	if slices.ContainsFunc(attempts, failedForGood) {
		return slices.DeleteFunc(slices.Clone(attempts), passed)
	}
	return attempts
}

// firstAttempts returns the same as the attempts of a run of their own.
func (o *outcome) firstAttempts(test evidence.Test) []evidence.Result {
	attempts := slices.Clone(o.attempts(test))
	for i := range attempts {
		attempts[i].Stage = evidence.StageFirst
	}
	return attempts
}
