package rerun

import (
	"bytes"
	"context"
	_ "embed" // for the plugin
	"encoding/json"
	"os"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
)

//go:embed flakewarden_pytest.py
var pytestPlugin string

// pytest drives pytest through a plugin, which leaves the user's own reports
// alone, selects tests by their exact names and has written down all that happened before a crash.
type pytest struct{ commandLine }

// pytestIdle are the flags with which pytest runs no test, or never ends.
var pytestIdle = strings.Fields(`-h --help -V -VV --version --co --collect-only --collectonly --fixtures --funcargs
	--fixtures-per-test --markers --setup-only --setuponly --setup-plan --setupplan --cache-show -f --looponfail`)

func newPytest(line commandLine) (Runner, error) {
	if hasAny(append(strings.Fields(line.getenv("PYTEST_ADDOPTS")), line.args...), pytestIdle...) {
		return nil, ErrUnknownRunner
	}
	return pytest{line}, nil
}

func (p pytest) Command(_ context.Context, job Job) (Command, error) {
	orders := struct {
		Rerun      bool            `json:"rerun"`
		Shifted    bool            `json:"shifted"`
		Suites     []string        `json:"suites"`
		Name       string          `json:"name"`
		Skip       []evidence.Test `json:"skip"`
		First      json.RawMessage `json:"first"`
		AllowEmpty bool            `json:"allow_empty"`
	}{Rerun: job.Stage != evidence.StageFirst, Shifted: job.Shift != 0, Skip: job.Skip, AllowEmpty: job.allowEmpty}
	if job.repeatsOrder() {
		orders.First = job.first.replay
	}
	if job.Scope != All {
		orders.Suites = job.suites()
	}
	if job.Scope == Alone {
		orders.Name = job.Tests[0].Name
	}
	data, err := json.Marshal(orders)

	path := job.Scratch
	if own := p.getenv("PYTHONPATH"); own != "" {
		path = own + string(os.PathListSeparator) + path
	}
	p.head = withImportPath(p.head, job.Scratch)
	c := p.command(append([]string{"-p", "flakewarden_pytest"}, p.args...), "PYTHONPATH="+path)
	if orders.Rerun {
		c.Env = append(c.Env, "COVERAGE_FILE="+job.Scratch+"/coverage")
		coverage, _ := splitLongFlags(p.head, []string{"--data-file"}, isDoubleDash)
		c.Keep = coverage.values("--data-file")
	}
	c.Files = map[string]string{"flakewarden_pytest.py": pytestPlugin, "job.json": string(data)}
	c.Reports = []string{job.Scratch + "/journal.jsonl"}
	return c, err
}

// pytestEntry is a line of the plugin's journal.
type pytestEntry struct {
	evidence.Result
	Event string `json:"event"` // collected, started, result, unbuilt or finished
	Node  string `json:"node"`
	Lost  string `json:"lost"`
	Phase string `json:"phase"` // in which the attempt failed
	// Order holds the seeds and the order of the tests, as the plugin wants them back.
	Order json.RawMessage `json:"order"`
}

func (pytest) Read(_ context.Context, _ Job, out Output) Report {
	if len(out.Reports) == 0 {
		return noReport()
	}
	data, err := os.ReadFile(out.Reports[0])
	if err != nil {
		return Report{Run: evidence.Run{Incomplete: err.Error()}}
	}
	r := Report{Redo: All, CanSkip: true, nodes: map[evidence.Test]string{}}
	var last pytestEntry
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var entry pytestEntry
		if decoder.Decode(&entry) != nil {
			break
		}
		last = entry
		switch entry.Event {
		case "collected":
			r.replay, r.shuffle = entry.Order, readPytestSession(entry.Order).Shuffled
		case "started":
			r.nodes[entry.Test] = entry.Node
		case "unbuilt":
			r.Final = append(r.Final, entry.Suite)
			r.Run.MarkIncomplete("pytest could not collect " + entry.Suite)
			addPytestResult(&r.Run, entry.Result)
		case "result":
			if entry.Phase == "setup" && parse.SharedFixture(entry.Stack) { // It is then worded as in the JUnit report.
				entry.Message = parse.PytestSetUp + `"` + entry.Message + `"`
			}
			addPytestResult(&r.Run, entry.Result)
		}
	}
	switch {
	case last.Event == "started":
		last.Outcome, last.Message = evidence.Fail, "the test never ended: the process exited or crashed while it ran"
		if at := strings.LastIndex(out.Log, "Fatal Python error"); at >= 0 {
			last.Stack = text.Head(out.Log[at:], 8<<10)
		}
		addPytestResult(&r.Run, last.Result)
		fallthrough
	case last.Event != "finished":
		r.Run.MarkIncomplete("pytest ended before its tests did")
	case last.Lost != "":
		r.Run.MarkIncomplete(last.Lost)
	}
	var losses parse.Losses
	losses.BlameSetUps(r.Run.Results)
	r.Run.MarkIncomplete(losses.Summary())
	if out.Status != 0 && strings.Contains(out.Log, "FAIL Required test coverage") {
		r.Run.MarkIncomplete("coverage is below the required level")
	}
	return r
}

func addPytestResult(run *evidence.Run, r evidence.Result) {
	if r.Outcome == evidence.Fail {
		parse.Explain(&r, r.Message, r.Stack)
	}
	run.Results = append(run.Results, r)
}
