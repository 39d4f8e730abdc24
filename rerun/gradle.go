package rerun

import (
	"context"
	_ "embed" // for the init script
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

//go:embed gradle_init.gradle
var gradleInit string

// gradle drives Gradle through an init script, which sees every task and decides what a rerun does with it.
type gradle struct {
	commandLine
	flags longFlags
	seed  string // for a random order
}

var (
	gradleValueFlags = strings.Fields(`-b --build-file -c --settings-file -g --gradle-user-home -I --init-script
		-p --project-dir -x --exclude-task -D --system-prop -P --project-prop --console --include-build --max-workers
		--priority --project-cache-dir --warning-mode --update-locks -F --dependency-verification
		-M --write-verification-metadata --configuration-cache-problems --tests --task --configuration --dependency
		--gradle-version --distribution-type --args`)
	gradleIdle = strings.Fields(`-h -? --help -v --version --stop --status --foreground -m --dry-run --test-dry-run
		--task-graph -t --continuous`)
	// untestingTask matches those that Gradle and its usual plugins define, and that depend on no tests.
	untestingTask = regexp.MustCompile(`(^|:)(help|tasks|projects|properties|dependencies|dependencyInsight|` +
		`buildEnvironment|wrapper|init|run|bootRun|jar|bootJar|shadowJar|javadoc|classes|testClasses|installDist|` +
		`(clean|assemble|compile|spotless|checkstyle)([A-Z]\w*)?)$`)
	gradleMethod = regexp.MustCompile(`^([\pL\pN_$]+)[(\[]`)
)

func newGradle(line commandLine) (Runner, error) {
	g := gradle{commandLine: line, seed: newSeed()}
	g.flags, _ = splitLongFlags(line.args, gradleValueFlags, func(string) bool { return false })
	tasks := g.flags.plain()
	skipsTests := slices.Contains(g.flags.values("-x", "--exclude-task"), "test")
	mayTest := func(task string) bool { return !untestingTask.MatchString(task) && (task != "build" || !skipsTests) }
	if g.flags.isOn(gradleIdle...) || len(tasks) > 0 && !slices.ContainsFunc(tasks, mayTest) {
		return nil, ErrUnknownRunner
	}
	return g, nil
}

// gradleOrders are what the init script is told.
type gradleOrders struct {
	Rerun bool `json:"rerun"`
	// Finish lets tasks run that no test needs, unless they are Done. Those that Failed stand.
	Finish bool     `json:"finish"`
	Done   []string `json:"done"`
	Failed []string `json:"failed"`
	// Continues says that the user has asked for tasks to go on after a failure.
	Continues bool `json:"continues"`

	// These are for the JVMs that run tests.
	Seed        string            `json:"seed"`
	Classes     []string          `json:"classes"`
	Method      string            `json:"method"`
	Temp        string            `json:"temp"`
	Environment map[string]string `json:"environment"`
}

func (g gradle) Command(ctx context.Context, job Job) (Command, error) {
	// A cached configuration would leave the script out, and could never be used again.
	flags := g.flags.without("--configuration-cache")
	own := []string{
		"--init-script", job.Scratch + "/flakewarden.gradle",
		"-Dorg.gradle.configuration-cache=false", "-Dorg.gradle.unsafe.configuration-cache=false",
		"-Dorg.gradle.unsafe.isolated-projects=false",
	}
	orders := gradleOrders{Rerun: job.Stage != evidence.StageFirst, Continues: g.flags.isOn("--continue")}
	if orders.Rerun {
		flags, own = flags.without("--continue", "--no-continue", "--rerun-tasks", "--scan"), append(own, "--continue")
		orders.narrow(job)
	}
	if job.repeatsOrder() {
		for _, task := range slices.Sorted(maps.Keys(job.first.done)) {
			if orders.Done = append(orders.Done, task); !job.first.done[task] {
				orders.Failed = append(orders.Failed, task)
			}
		}
		orders.Finish = job.isWholeRetry() && len(orders.Failed) == 0
	}
	if !job.isRemote() {
		orders.Seed = g.seed
	}
	if job.hasOwnTemp() {
		orders.Temp = job.tempDir()
	}
	// A daemon that was started under faketime would keep the wrong time for later builds.
	var err error
	if orders.Environment, err = g.clockSettings(ctx, job); err != nil {
		return Command{}, err
	}
	data, err := json.Marshal(orders)

	c := g.command(append(own, flags.words()...))
	c.Files = map[string]string{"flakewarden.gradle": gradleInit, "job.json": string(data)}
	c.Reports = []string{job.Scratch + "/gradle.jsonl", job.Scratch + "/reports/*/*.xml"}
	c.ShiftsClock, c.whole = true, orders.Classes == nil
	c.Keep = []string{"**/build/{test-results,reports/tests,jacoco}/**"}
	if job.first != nil {
		c.Keep = nil
		_ = json.Unmarshal(job.first.replay, &c.Keep) // A build that planned no tests has none.
	}
	return c, err
}

// narrow picks the job's classes, unless one has a name that is no class's, as a feature of Cucumber has.
func (o *gradleOrders) narrow(job Job) {
	classes := job.suites()
	if job.Scope == All || slices.ContainsFunc(classes, func(name string) bool { return !javaClass.MatchString(name) }) {
		return
	}
	for _, class := range classes {
		outer, _, _ := strings.Cut(class, "$")
		o.Classes = append(o.Classes, outer)
	}
	if job.Scope != Alone {
		return
	}
	// JUnit 4 gives the method's bare name. That of a parameterised test in JUnit 5 has no method in it.
	if method := gradleMethod.FindStringSubmatch(job.Tests[0].Name + "("); method != nil {
		o.Method = classes[0] + "." + method[1]
	}
}
