package rerun

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// gradleTask is what the init script's journal says of a task. Each of its lines has some of the fields.
type gradleTask struct {
	Path string `json:"task"`
	// Acts is unset for a task that only stands for others, as check does, or only reports on tests.
	Acts bool
	// Reports is the folder of a task that runs tests, and Outputs are all that it writes for people.
	Reports  string
	Outputs  []string
	FailFast bool
	Outcome  string // ran, cached, skipped or failed; empty if its turn never came
	Causes   []string

	held bool // it was skipped for another task's failure
}

// readGradleJournal returns the tasks in their order, and whether any was given the seed.
func readGradleJournal(path string) (tasks []*gradleTask, shuffled bool, err error) {
	data, err := os.ReadFile(path)
	byPath := map[string]*gradleTask{}
	for line := range bytes.Lines(data) {
		var entry struct{ Event, Task string }
		if err := json.Unmarshal(line, &entry); err != nil {
			return tasks, shuffled, err
		}
		if entry.Event == "shuffled" {
			shuffled = true
			continue
		}
		task := byPath[entry.Task]
		if task == nil {
			task = &gradleTask{}
			tasks, byPath[entry.Task] = append(tasks, task), task
		}
		task.held = task.held || entry.Event == "held"
		if err := json.Unmarshal(line, task); err != nil {
			return tasks, shuffled, err
		}
	}
	return tasks, shuffled, err
}

func (g gradle) Read(ctx context.Context, job Job, out Output) Report {
	if len(out.Reports) == 0 {
		return noReport()
	}
	tasks, shuffled, err := readGradleJournal(out.Reports[0])
	if len(out.Reports) == 1 && out.Status == 0 {
		return noReport()
	}
	r := Report{Run: readGradleReports(ctx, out.Reports[1:]), Redo: All, done: map[string]bool{}}
	if err != nil {
		r.Run.MarkIncomplete("the record of Gradle's tasks cannot be read: " + err.Error())
	}
	if shuffled {
		r.shuffle = g.seed
	}
	if job.first != nil && job.isWholeRetry() {
		r.done = job.first.done
	}
	var outputs, waiting []string
	for _, task := range tasks {
		outputs = append(outputs, task.Outputs...)
		if task.Outcome != "" && !task.held {
			task.noteEnd(&r)
		} else if _, ended := r.done[task.Path]; task.Acts && !ended && (task.Reports != "" || finishes(job)) {
			waiting = append(waiting, task.Path)
		}
	}
	if len(waiting) > 0 && len(r.Final) == 0 {
		r.Run.MarkIncomplete("Gradle stopped at a failure, with " + text.Count(len(waiting), "task") +
			" not run, such as " + waiting[0])
	}
	r.replay, _ = json.Marshal(outputs) // Strings always encode.
	return r
}

func finishes(job Job) bool { return job.Stage == evidence.StageFirst || job.isWholeRetry() }

// noteEnd records what the task's end means for the run, and for the reruns after it.
func (t *gradleTask) noteEnd(r *Report) {
	if t.Reports == "" {
		if _, ended := r.done[t.Path]; !ended || t.Outcome == "failed" {
			r.done[t.Path] = t.Outcome != "failed"
		}
	}
	isOther := func(cause string) bool { return !strings.HasPrefix(cause, "There were failing tests") }
	other := slices.IndexFunc(t.Causes, isOther)
	switch {
	case t.Outcome != "failed":
	case t.Reports == "":
		r.Final = append(r.Final, t.Path)
		fallthrough
	case other >= 0:
		cause := strings.Join(t.Causes[max(other, 0):], "; ")
		r.Run.MarkIncomplete("Gradle's task " + t.Path + " failed (" + text.Line(cause, 160) + ")")
	case t.FailFast:
		r.Run.MarkIncomplete(t.Path + " stopped at its first failure (--fail-fast)")
	}
}

// readGradleReports marks the results of tasks that were up to date, or came from the build cache.
func readGradleReports(ctx context.Context, paths []string) evidence.Run {
	isCached := func(path string) bool { return strings.HasSuffix(filepath.Dir(path), "-cached") }
	var c report.Collector
	var errs []error
	add := func(cached bool) int {
		chosen := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return isCached(path) != cached })
		if len(chosen) > 0 {
			errs = append(errs, c.AddFiles(ctx, chosen...))
		}
		return len(c.Run().Results)
	}
	cached := add(true)
	add(false)
	run := c.Run()
	for i := range cached {
		run.Results[i].Cached = true
	}
	for _, err := range errs {
		if err != nil {
			run.MarkIncomplete(err.Error())
		}
	}
	return run
}
