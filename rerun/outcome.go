package rerun

import (
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/rerun/internal/leftover"
)

// outcome is a job's report, with each attempt placed by stage and host.
type outcome struct {
	Report
	name, host    string
	stage         evidence.Stage
	args, reports []string
	status        int
	log           string
	took          time.Duration

	// These say how it differs from the first run.
	narrowed       bool           // it was asked for less than the whole command
	reseeded       difference     // it drew another seed
	prepared       leftover.Files // what earlier executions left, and its passes may owe to
	preparedWithin leftover.Files // the same of its own failed attempts
	missingOf      map[*outcome][]evidence.Test

	// The index is left empty for a first run without failures, which nothing follows.
	order                   []evidence.Test
	byTest                  map[evidence.Test][]evidence.Result
	ranSuites, failedSuites map[string]bool
	// A test that a crash or a set-up took down has no attempt, and yet a retry must not leave it out.
	takenDown map[evidence.Test]bool
	begun     []evidence.Test // order, with those in their places
}

func (o *outcome) settle(allowEmpty bool) {
	anyFailed := false
	for i := range o.Run.Results {
		r := &o.Run.Results[i]
		r.Stage, r.Host = o.stage, o.host
		if o.stage != evidence.StageFirst {
			r.Report, r.Attachments = o.name, nil // Their folder is gone.
		} else if r.Report == "" {
			r.Report, o.Run.Reports = o.name, []string{o.name}
		}
		anyFailed = anyFailed || failed(*r)
	}
	// A first run that succeeded has no failure for good, whatever its report leaves unsaid.
	if anyFailed && (o.status != 0 || o.stage != evidence.StageFirst) {
		parse.MarkSamples(o.Run.Results)
	}
	if anyFailed || o.stage != evidence.StageFirst {
		o.index()
	}
	if len(o.Run.Results) == 0 && o.Run.Incomplete == "" && o.stage == evidence.StageFirst && !allowEmpty {
		o.Run.MarkIncomplete("the test command reported no tests")
	}

	// A crash that a failed test answers for explains any status. Otherwise the
	// status has to be explained, and no rerun makes up for one that is not.
	if o.Run.Incomplete == "" || o.Redo == 0 || len(o.failedSuites) == 0 {
		o.Redo = 0
		o.Run.NoteExitStatus(o.status)
	}
}

// isEmpty reports whether it ran no test, and shows no loss but that of a report on nothing.
func (o *outcome) isEmpty() bool { return len(o.Run.Results) == 0 && o.Run.Incomplete == wroteNoReport }

func (o *outcome) index() {
	o.byTest, o.missingOf = map[evidence.Test][]evidence.Result{}, map[*outcome][]evidence.Test{}
	o.ranSuites, o.failedSuites = map[string]bool{}, map[string]bool{}
	o.takenDown = map[evidence.Test]bool{}
	for _, r := range o.Run.Results {
		if r.Cached && o.stage != evidence.StageFirst {
			continue
		}
		test, lost := symptom.LostTest(&r)
		if o.byTest[test] == nil && !o.takenDown[test] {
			o.begun = append(o.begun, test)
		}
		if lost {
			o.takenDown[test] = true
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

// ranToEnd reports whether the test passed or failed by itself.
func (o *outcome) ranToEnd(test evidence.Test) bool {
	return slices.ContainsFunc(o.byTest[test], func(r evidence.Result) bool { return r.Outcome != evidence.Skip })
}

func failed(r evidence.Result) bool { return r.Outcome == evidence.Fail }

func failedForGood(r evidence.Result) bool { return r.Outcome == evidence.Fail && !r.Retried }

func passed(r evidence.Result) bool { return r.Outcome == evidence.Pass }

// passedAfterFailing reports whether the framework's own retry made up for a failure.
func (o *outcome) passedAfterFailing() bool {
	return slices.ContainsFunc(o.order, func(test evidence.Test) bool {
		attempts := o.byTest[test]
		last := attempts[len(attempts)-1]
		return passed(last) && last.Repeat != evidence.Sample && slices.ContainsFunc(attempts, failed)
	})
}

// failureText returns all that its failed attempts said.
func (o *outcome) failureText() string {
	var said strings.Builder
	for _, r := range o.Run.Results {
		if failed(r) {
			said.WriteString(r.Message + "\n" + r.Stack + "\n")
		}
	}
	return said.String()
}

// cachedTime returns how long the tests take whose results came from a cache.
func (o *outcome) cachedTime() time.Duration {
	seconds := 0.0
	for _, r := range o.Run.Results {
		if r.Cached && !o.isSubtest(r.Test) {
			seconds += r.Seconds
		}
	}
	return time.Duration(seconds * float64(time.Second))
}

// firstAttempts returns what a test did, as the attempts of a run of their own.
func (o *outcome) firstAttempts(test evidence.Test) []evidence.Result {
	attempts := slices.Clone(o.byTest[test])
	for i := range attempts {
		attempts[i].Stage = evidence.StageFirst
	}
	return attempts
}
