package rerun

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// nextest drives cargo nextest, which a tool's configuration file asks for a JUnit report.
type nextest struct {
	commandLine
	flags longFlags
	rest  []string // from "--" on
}

var (
	nextestValueFlags = strings.Fields(`-P --profile -E --filterset --filter-expr --partition --max-fail --config-file
		--manifest-path --workspace-remap`)
	// nextestPaths matches the settings for the report's file, and for the folder that it is under.
	nextestPaths = regexp.MustCompile(`\b(path|dir)\s*=\s*["']([^"'\n]+)["']`)
	nextestName  = regexp.MustCompile(`^[\pL\pN_:/.-]+$`)
)

func newNextest(line commandLine) (Runner, error) {
	n := nextest{commandLine: line}
	n.flags, n.rest = splitLongFlags(line.args, nextestValueFlags, isDoubleDash)
	if n.flags.isOn("-h", "--help", "--no-run", "--debugger") {
		return nil, ErrUnknownRunner
	}
	return n, nil
}

func (n nextest) Command(ctx context.Context, job Job) (Command, error) {
	// Its report does not show the tests that a stop at the first failure leaves out, so not even the first run stops.
	flags := n.flags.without("--fail-fast", "--ff", "--no-fail-fast", "--nff", "--max-fail")
	own := []string{"--no-fail-fast", "--tool-config-file", "flakewarden:" + job.Scratch + "/nextest.toml"}
	filter := n.filterset(job)
	if filter != "" {
		flags, own = flags.without("-E", "--filterset", "--filter-expr", "--partition"), append(own, "-E", filter)
	}
	report := job.Scratch + "/junit.xml"
	clock, err := n.cargoClock(ctx, job)
	c := n.command(slices.Concat(own, clock, flags.words(), n.rest))
	c.Files = map[string]string{"nextest.toml": "[profile.default.junit]\npath = " + jsString(report) + "\n"}
	c.Keep, c.whole, c.ShiftsClock = n.ownReports(ctx, job.Dir), filter == "", true
	c.Reports = append([]string{report}, c.Keep...)
	return c, err
}

// filterset picks the job's tests out of the user's. It is empty for all, or if a name is no plain text in it.
func (n nextest) filterset(job Job) string {
	var binaries []string
	for _, suite := range job.suites() {
		if job.Scope == All || !nextestName.MatchString(suite) {
			return ""
		}
		binaries = append(binaries, "binary_id(="+suite+")")
	}
	if len(binaries) == 0 {
		return ""
	}
	filter := "(" + strings.Join(binaries, " | ") + ")"
	if own := n.flags.values("-E", "--filterset", "--filter-expr"); len(own) > 0 {
		filter += " & ((" + strings.Join(own, ") | (") + "))"
	}
	if job.Scope == Alone && nextestName.MatchString(job.Tests[0].Name) {
		filter += " & test(=" + job.Tests[0].Name + ")"
	}
	return filter
}

// ownReports returns where the project's settings may have the report go, since they outrank a tool's.
// It takes the path of every profile: only a file that the command writes is read.
func (n nextest) ownReports(ctx context.Context, dir string) (reports []string) {
	root := n.workspace(ctx, dir)
	settings := cmp.Or(n.flags.value("--config-file"), filepath.Join(root, ".config", "nextest.toml"))
	data, _ := os.ReadFile(joinPath(dir, settings)) // Most projects have none.
	found := map[string][]string{"dir": {"target/nextest"}}
	for _, setting := range nextestPaths.FindAllStringSubmatch(string(data), -1) {
		found[setting[1]] = append(found[setting[1]], setting[2])
	}
	profile := cmp.Or(n.flags.value("-P", "--profile"), n.getenv("NEXTEST_PROFILE"), "default")
	for _, flag := range n.flags.words() {
		if name, joined := strings.CutPrefix(flag, "-P"); joined && name != "" && name[0] != '=' {
			profile = name
		}
	}
	for _, store := range found["dir"] {
		for _, file := range found["path"] {
			reports = append(reports, joinPath(filepath.Join(joinPath(root, store), profile), file))
		}
	}
	slices.Sort(reports)
	return slices.Compact(reports)
}

// workspace returns the root of the Cargo workspace, from dir where it can be, so that it holds on another host too.
func (n nextest) workspace(ctx context.Context, dir string) string {
	if root := n.flags.value("--workspace-remap"); root != "" {
		return root
	}
	args := []string{"cargo", "locate-project", "--workspace", "--message-format=plain"}
	if at := slices.IndexFunc(n.head, func(word string) bool { return programName(word) == "cargo" }); at >= 0 {
		args[0] = n.head[at]
		if strings.HasPrefix(n.head[at+1], "+") {
			args = slices.Insert(args, 1, n.head[at+1])
		}
	}
	if manifest := n.flags.value("--manifest-path"); manifest != "" {
		args = append(args, "--manifest-path", manifest)
	}
	manifest, err := n.output(ctx, dir, args)
	if err != nil {
		return "." // An archive of tests needs no Cargo.
	}
	resolved, _ := filepath.EvalSymlinks(dir) // Cargo gives real paths.
	if root, err := filepath.Rel(resolved, filepath.Dir(manifest)); err == nil {
		return root
	}
	return filepath.Dir(manifest)
}

// joinPath is [filepath.Join], unless the path is absolute.
func joinPath(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

var nextestNotRun = regexp.MustCompile(`(?m)^\S*warning\S*: .* tests? (was|were) not run.*`)

func (nextest) Read(ctx context.Context, _ Job, out Output) Report {
	const testsFailed = 100
	r := readReports(ctx, out)
	r.Redo = All
	switch {
	case out.Status == 0:
	case out.Status != testsFailed:
		r.Redo = 0
		r.Run.MarkIncomplete(cmp.Or(nextestEndings[out.Status], "nextest ended with an error of its own"))
	case nextestNotRun.MatchString(out.Log):
		r.Run.MarkIncomplete("nextest stopped before it had run every test")
	}
	if out.Status == 0 && len(r.Run.Results) == 0 {
		return noReport()
	}
	return r
}

// nextestEndings explain its exit codes.
var nextestEndings = map[int]string{
	4: "nextest found no tests to run", 101: "the tests did not build", 105: "a setup script of nextest failed",
}
