package rerun

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// maven drives Surefire and Failsafe. No flag moves their reports, so those of the first run are set aside.
type maven struct {
	commandLine
	seed string // for a random order
}

const (
	surefireReports = "**/surefire-reports/TEST-*.xml"
	failsafeReports = "**/failsafe-reports/TEST-*.xml"
)

var (
	mavenSettings = []string{
		".mvn/*.config", "pom.xml", "{*,*/*}/pom.xml", "{,*/,*/*/}src/test/resources/junit-platform.properties",
	}
	randomRunOrder  = regexp.MustCompile(`runOrder[=>]\s*random`)
	randomOrder     = regexp.MustCompile(`runOrder[=>]\s*random|Orderer\$Random`)
	oldSurefire     = regexp.MustCompile(`(surefire|failsafe)(-plugin)?(:|</artifactId>\s*<version>)(2\.|3\.0\.0-M[1-5])`)
	mavenValueFlags = strings.Fields(`-f --file -s --settings -gs --global-settings -t --toolchains -P --activate-profiles
		-pl --projects -rf --resume-from -T --threads -D --define -l --log-file -b --builder --color`)
	javaClass       = regexp.MustCompile(`^[\pL\pN_.$]+$`)
	javaMethod      = regexp.MustCompile(`^[\pL\pN_$]+`)
	integrationGoal = regexp.MustCompile(`^(verify|install|deploy)$|integration-test$|failsafe`)
	testingGoal     = regexp.MustCompile(`^(test|verify|install|deploy)$|^(prepare-)?package$|integration-test(@|$)|` +
		`surefire(-plugin)?:([^:]*:)?test(@|$)|surefire-report(-plugin)?:([^:]*:)?report$`)
	mavenSeed = regexp.MustCompile(`[oO]rder\.random\.seed`)
	forkDied  = regexp.MustCompile(`The forked VM terminated|There was a timeout in the fork|` +
		`There was an error in the forked process`)
	crashedClass = regexp.MustCompile(`Crashed tests:\s*\n\S*ERROR\S* +([\pL\pN_.$]+)\s*\n`)
)

func newMaven(line commandLine) (Runner, error) {
	m := maven{line, newSeed()}
	options, goals := m.split()
	runsTests := len(goals) == 0 || slices.ContainsFunc(goals, testingGoal.MatchString) // The POM may have a default.
	skipsTests := m.isOn("skipTests") || m.isOn("maven.test.skip")
	if !runsTests || skipsTests || hasAny(options, "-v", "--version", "-h", "--help") {
		return nil, ErrUnknownRunner
	}
	return m, nil
}

// isOn reports whether the command line sets the property to true.
func (m maven) isOn(property string) (on bool) {
	for i, word := range m.args {
		definition, defines := strings.CutPrefix(word, "-D")
		defines = defines || i > 0 && (m.args[i-1] == "-D" || m.args[i-1] == "--define")
		if name, value, valued := strings.Cut(definition, "="); defines && name == property {
			on = !valued || strings.EqualFold(value, "true")
		}
	}
	return on
}

// split tells options from goals.
func (m maven) split() (options, goals []string) {
	for i, word := range m.args {
		if strings.HasPrefix(word, "-") || i > 0 && slices.Contains(mavenValueFlags, m.args[i-1]) {
			options = append(options, word)
		} else {
			goals = append(goals, word)
		}
	}
	return options, goals
}

func (m maven) Command(_ context.Context, job Job) (Command, error) {
	options, goals := m.split()
	options = append(options, m.seedOptions(job)...)
	if job.Stage != evidence.StageFirst {
		options = append(options, "-Dsurefire.skipAfterFailureCount=0", "-Dfailsafe.skipAfterFailureCount=0")
	}
	if !runsAsGiven(job) {
		goals = testGoals(goals)
	}
	whole := job.Scope == All
	if !whole {
		selection := m.selection(job)
		options, whole = append(options, selection...), selection == nil
	}
	c := m.command(slices.Concat(options, goals))
	c.whole, c.mayReorder = whole, true
	if job.hasOwnTemp() {
		c.Env = append(c.Env, "JAVA_TOOL_OPTIONS="+m.getenv("JAVA_TOOL_OPTIONS")+` "-Djava.io.tmpdir=`+job.tempDir()+`"`)
	}
	for _, pattern := range []string{surefireReports, failsafeReports} {
		c.Reports = append(c.Reports, filepath.Join(m.root(), pattern))
	}
	kept := []string{"**/{surefire,failsafe}-reports/*", "**/jacoco*.exec", "**/site/jacoco*/jacoco.{xml,csv}"}
	for _, pattern := range kept {
		c.Keep = append(c.Keep, filepath.Join(m.root(), pattern))
	}
	return c, nil
}

// testGoals returns the least that runs the tests which the goals run.
func testGoals(goals []string) []string {
	if len(goals) == 0 || slices.ContainsFunc(goals, integrationGoal.MatchString) {
		return []string{"verify"}
	}
	return []string{"test"}
}

// seedOptions make a random order of classes or methods one that can be repeated. A project's own seed stays.
func (m maven) seedOptions(job Job) []string {
	if job.isRemote() {
		return nil
	}
	given := strings.Join(m.args, " ") + m.getenv("MAVEN_OPTS") + m.getenv("MAVEN_ARGS")
	if mavenSeed.MatchString(given) || anyFileMatches(m.rootIn(job), mavenSettings, mavenSeed) {
		return nil
	}
	return []string{
		"-Dsurefire.runOrder.random.seed=" + m.seed,
		"-Dfailsafe.runOrder.random.seed=" + m.seed,
		"-Djunit.jupiter.execution.order.random.seed=" + m.seed,
	}
}

// selection gives each class to the plugin that has reported on it: the other would run it with other
// settings. It is nil if no report tells, or a name is one that Surefire's syntax cannot hold as plain text.
func (m maven) selection(job Job) []string {
	unit, integration := []string{"NoSuchTest"}, []string{"NoSuchTest"}
	for _, class := range job.suites() {
		selector, _, _ := strings.Cut(class, "$") // A nested class runs with its outer one.
		bySurefire := reportsOn(m.rootIn(job), surefireReports, class)
		byFailsafe := reportsOn(m.rootIn(job), failsafeReports, class)
		if !javaClass.MatchString(selector) || !bySurefire && !byFailsafe {
			return nil
		}
		method := javaMethod.FindString(job.Tests[0].Name)
		if job.Scope == Alone && method != "" && javaClass.MatchString(class) {
			selector = class + "#" + method + "+" + method + "[*]"
		}
		if bySurefire {
			unit = append(unit, selector)
		}
		if byFailsafe {
			integration = append(integration, selector)
		}
	}
	selected := []string{"-Dtest=" + strings.Join(unit, ","), "-Dit.test=" + strings.Join(integration, ",")}
	return append(selected, noneIsNoError()...)
}

// reportsOn reports whether one of the reports is about the class, or about the one that it is nested in.
func reportsOn(root, reports, class string) bool {
	outer, _, _ := strings.Cut(class, "$")
	return anyFileMatches(root, []string{reports}, regexp.MustCompile(`name="`+regexp.QuoteMeta(outer)+`["$]`))
}

// noneIsNoError lets a module or a plugin have none of the selected tests.
func noneIsNoError() []string {
	return []string{
		"-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false",
		"-Dit.failIfNoSpecifiedTests=false", "-Dfailsafe.failIfNoSpecifiedTests=false",
	}
}

// pom returns the project's file.
func (m maven) pom() string {
	path := "."
	for i, word := range m.args {
		if value, ok := strings.CutPrefix(word, "--file="); ok {
			path = value
		} else if i > 0 && (m.args[i-1] == "-f" || m.args[i-1] == "--file") {
			path = word
		}
	}
	if filepath.Ext(path) != ".xml" {
		return filepath.Join(path, "pom.xml")
	}
	return path
}

func (m maven) root() string { return filepath.Dir(m.pom()) }

func (m maven) rootIn(job Job) string {
	if filepath.IsAbs(m.root()) {
		return m.root()
	}
	return filepath.Join(job.Dir, m.root())
}

func (m maven) Read(ctx context.Context, job Job, out Output) Report {
	r := readReports(ctx, out)
	r.Redo = All
	for i := range r.Run.Results {
		// JUnit 4 and TestNG report a class's own failure under a name that cannot be selected.
		res := &r.Run.Results[i]
		unselectable := []string{"initializationError", "classMethod", res.Suite}
		if res.Outcome == evidence.Fail && slices.Contains(unselectable, res.Name) {
			res.Name = ""
		}
	}
	if job.Stage != evidence.StageFirst && len(out.Reports) > 1 && m.shufflesWithoutSeed(job, out) {
		const note = "Surefire ran the classes in another random order, as it takes no seed before version 3.0.0. " +
			"Proof takes the same order: use a later version."
		r.reordered = difference{repeat: evidence.Altered, note: note, lasting: true}
	}
	if len(r.Run.Failed()) > 0 && m.mentions(job, out, randomOrder) {
		r.shuffle = m.seed
	}
	switch {
	case forkDied.MatchString(out.Log):
		running := "tests"
		if class := crashedClass.FindStringSubmatch(out.Log); class != nil { // It leaves no report.
			running = class[1]
		}
		r.Run.MarkIncomplete("a JVM that ran " + running + " crashed or timed out")
	case out.Status != 0 && len(r.Run.Failed()) > 0 && job.Scope == All && m.hadMoreToDo(job):
		r.Run.MarkIncomplete("Maven stopped at the failed tests, before its other tests, modules or goals")
	}
	m.noteProgress(job, out, &r)
	return r
}

func (m maven) shufflesWithoutSeed(job Job, out Output) bool {
	return m.mentions(job, out, randomRunOrder) && m.mentions(job, out, oldSurefire)
}

// mentions reports whether the command, its output or the project's settings hold such text.
func (m maven) mentions(job Job, out Output, text *regexp.Regexp) bool {
	given := strings.Join(m.args, " ") + "\n" + out.Log
	return text.MatchString(given) || anyFileMatches(m.rootIn(job), mavenSettings, text)
}

// hadMoreToDo errs toward yes: that costs only a run of the whole build.
func (m maven) hadMoreToDo(job Job) bool {
	pom, err := os.ReadFile(filepath.Join(m.rootIn(job), filepath.Base(m.pom())))
	_, goals := m.split()
	failsFast := job.Stage == evidence.StageFirst && strings.Contains(strings.Join(m.args, " "), "skipAfterFailureCount")
	signs := []string{"<module>", "<subproject>", "skipAfterFailureCount", "<phase>test<"}
	inPOM := func(s string) bool { return bytes.Contains(pom, []byte(s)) }
	return err != nil || failsFast || len(goals) == 0 || goals[len(goals)-1] != "test" || slices.ContainsFunc(signs, inPOM)
}
