package setup

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const workflowFolder, keeperFile = ".github/workflows", "flakewarden.yml"

// workflow is what matters here of a workflow of GitHub Actions.
type workflow struct {
	// File is the name in workflowFolder.
	File, Name string
	// events start it, and uses names the actions of its steps.
	events, uses []string
	// action is how it names flakewarden's action, if it uses that.
	action string
	// keeper is set for a workflow that keeps flakewarden's history.
	keeper bool
	// job and command are those of the first step that looks as if it ran tests.
	job, command string
}

var (
	actionName  = regexp.MustCompile(`^[\w.-]+/[\w.-]+@[\w./-]+$`)
	testCommand = regexp.MustCompile(`(?m)^[ \t]*(.*[ /])?(` +
		`(go|cargo|dotnet|bazel|bazelisk|make|just|npm|pnpm|yarn|gradle|gradlew|playwright) (.* )?test[\w:-]*|` +
		`(make|just|gradle|gradlew) (.* )?check|(gradle|gradlew) (.* )?build|mvnw? (.* )?(test|verify|package|install)|` +
		`pytest|tox|nox|jest|vitest|gotestsum|nextest run)( .*)?$`)
	testStepName = regexp.MustCompile(`(?i)^(run )?(the )?(unit )?tests?$`)
	notATest     = regexp.MustCompile(`^\s*(#|echo )|\b(pip3?|pipx|go|tool|npm|cargo) install\b|-DskipTests`)
)

// workflows returns those that can be read, by their files' names.
func (r *repository) workflows() (found []workflow) {
	entries, _ := fs.ReadDir(r.root.FS(), workflowFolder) // There may be no such folder.
	for _, entry := range entries {
		if !fits(entry.Name(), []string{"*.yml", "*.yaml"}) {
			continue
		}
		file := path.Join(workflowFolder, entry.Name())
		if w, ok := parseWorkflow(file, r.read(file)); ok {
			found = append(found, w)
		}
	}
	for _, known := range found {
		for i := range found {
			if known.action != "" && slices.Contains(found[i].uses, known.action) {
				found[i].action = known.action
			}
		}
	}
	return found
}

type workflowStep struct {
	Name, Uses, Run string
	With            struct{ History string }
}

// isAction knows a copy of flakewarden that has another name by the input that only it has.
func (s workflowStep) isAction() bool {
	return actionName.MatchString(s.Uses) && (strings.Contains(s.Uses, "/flakewarden@") || s.With.History == "keep")
}

func parseWorkflow(file, content string) (workflow, bool) {
	var parsed struct {
		Name string
		On   yaml.Node
		Jobs map[string]struct{ Steps []workflowStep }
	}
	if yaml.Unmarshal([]byte(content), &parsed) != nil {
		return workflow{}, false
	}
	w := workflow{File: path.Base(file), Name: cmp.Or(parsed.Name, file)} // GitHub names it so.
	w.events = []string{parsed.On.Value}
	for _, node := range parsed.On.Content { // The items of a list, or the keys and values of a map.
		w.events = append(w.events, node.Value)
	}
	for _, id := range slices.Sorted(maps.Keys(parsed.Jobs)) {
		for _, step := range parsed.Jobs[id].Steps {
			if step.isAction() {
				w.action = step.Uses
			}
			w.uses = append(w.uses, step.Uses)
			w.keeper = w.keeper || strings.Contains(step.Run, "flakewarden github backfill")
			lines := testCommand.FindAllString(step.Run, -1)
			if line := strings.TrimSpace(step.Run); testStepName.MatchString(step.Name) && !strings.Contains(line, "\n") {
				lines = append(lines, line)
			}
			for _, line := range lines {
				if w.command == "" && !notATest.MatchString(line) {
					w.job, w.command = id, strings.TrimSpace(line)
				}
			}
		}
	}
	return w, true
}

// rank says how likely the workflow is to be the one that tests changes. Zero means that it is not.
func (w workflow) rank() int {
	onPulls := slices.Contains(w.events, "pull_request")
	if w.keeper || !onPulls && !slices.Contains(w.events, "push") || !writable(w.Name) || !writable(w.File) {
		return 0
	}
	stem := strings.ToLower(strings.TrimSuffix(w.File, path.Ext(w.File)))
	named := slices.Contains([]string{"ci", "test", "tests"}, stem) || strings.EqualFold(w.Name, "CI")
	if w.action == "" && w.command == "" && !named {
		return 0
	}
	rank := 0
	for _, sign := range []bool{w.action != "", onPulls, named, w.command != ""} { // The weightiest first.
		rank *= 2
		if sign {
			rank++
		}
	}
	return rank
}

func (p *planner) planGitHub() {
	all := p.workflows()
	with := values{MainBranch: p.MainBranch, Action: p.source}
	for _, w := range all {
		with.Action = cmp.Or(with.Action, w.action)
		if w.rank() > with.Workflow.rank() {
			with.Workflow = w
		}
	}
	if with.Workflow.File == "" && len(p.Suites) == 0 {
		p.advise(noSuite)
		return
	}
	if with.Action == "" {
		owner, _, _ := strings.Cut(p.project, "/")
		if with.Action = owner + "/flakewarden@main"; !actionName.MatchString(with.Action) {
			with.Action = "YOUR_ORG/flakewarden@main"
		}
		p.advise("The workflows use the action %s. Push a copy of flakewarden's repository there, or change that name.",
			with.Action)
	} else if !actionName.MatchString(with.Action) {
		p.err = fmt.Errorf("the source is %q; for GitHub it has the form OWNER/NAME@REF", with.Action)
		return
	}

	switch tests := with.Workflow; {
	case tests.action != "":
		p.Files = append(p.Files, File{Path: path.Join(workflowFolder, tests.File), Exists: true})
	case tests.File != "":
		p.adviseOnTests(with)
	default:
		with.Workflow, with.Suites = p.newWorkflow(all), p.jobs(with.Action)
		file := path.Join(workflowFolder, with.Workflow.File)
		p.add(file, "ci.yml", with)
		p.advise("Check that each job in %s installs and starts what its tests need.", file)
	}
	p.planKeeper(all, with)
}

// adviseOnOthers names the workflows that run tests too, and that a new keeper does not follow.
func (p *planner) adviseOnOthers(all []workflow, followed workflow) {
	var others []string
	for _, w := range all {
		if w.File != followed.File && w.rank() > 0 && (w.command != "" || w.action != "") {
			others = append(others, w.File)
		}
	}
	if len(others) > 0 {
		p.advise("Other workflows seem to run tests: %s. For each that you give the action, add its name to "+
			"\"workflows\" in %s, and a backfill of its file.", strings.Join(others, ", "), keeperFile)
	}
}

// newWorkflow returns a name and a file for the tests' workflow, neither of which is taken.
func (p *planner) newWorkflow(all []workflow) workflow {
	w := workflow{File: "ci.yml", Name: "CI"}
	taken := func(other workflow) bool { return strings.EqualFold(other.Name, w.Name) }
	for n := 1; p.exists(path.Join(workflowFolder, w.File)) || slices.ContainsFunc(all, taken); n++ {
		w = workflow{File: fmt.Sprintf("tests-%d.yml", n), Name: fmt.Sprintf("Tests %d", n)}
		if n == 1 {
			w = workflow{File: "tests.yml", Name: "Tests"}
		}
	}
	return w
}

func (p *planner) planKeeper(all []workflow, with values) {
	i := slices.IndexFunc(all, func(w workflow) bool { return w.keeper })
	switch {
	case i >= 0:
		file := path.Join(workflowFolder, all[i].File)
		p.Files = append(p.Files, File{Path: file, Exists: true})
		if strings.Contains(strings.Join(all[i].uses, " "), "actions/cache/save@") {
			p.advise("%s keeps history in the cache, which most of its jobs cannot write. Delete it, and run init again.", file)
		}
	case p.add(path.Join(workflowFolder, keeperFile), keeperFile, with):
		p.adviseOnOthers(all, with.Workflow)
		p.advise("Once this is merged, run the workflow flakewarden by hand. It starts history with the last 30 days.")
	default:
		p.advise("%s/%s is another workflow. Rename it, and run init again.", workflowFolder, keeperFile)
	}
}

// adviseOnTests says how to change a workflow that runs the tests without flakewarden.
func (p *planner) adviseOnTests(with values) {
	w := with.Workflow
	suite, where := Suite{Dir: ".", Command: "YOUR COMMAND"}, "each step that runs tests"
	if len(p.Suites) > 0 {
		suite = p.Suites[0]
	}
	if w.command != "" {
		where = fmt.Sprintf("the tests of the job %s, and of any other,", w.job)
	}
	// The workflow's own command is the best, if it is one command.
	if w.command != "" && suite.Reports == "" && !strings.ContainsAny(w.command, "|&;<>\\") {
		suite = Suite{Dir: ".", Command: w.command}
	}
	steps := p.render("steps.yml", job{Suite: suite, Action: with.Action})
	p.advise("In %s/%s, replace %s with steps like:\n%s", workflowFolder, w.File, where, steps)
	p.advise("Give those jobs the permissions \"contents: read\" and \"actions: read\", and their checkout " +
		"\"fetch-depth: 0\". In a matrix, give the action each cell's name as \"variant\".")
	if !slices.Contains(w.events, "merge_group") {
		p.advise("If you use a merge queue, add the trigger merge_group to that workflow.")
	}
}
