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
type maven struct{ commandLine }

var (
	mavenReports    = []string{"**/surefire-reports/TEST-*.xml", "**/failsafe-reports/TEST-*.xml"}
	mavenValueFlags = strings.Fields(`-f --file -s --settings -gs --global-settings -t --toolchains -P --activate-profiles
		-pl --projects -rf --resume-from -T --threads -D --define -l --log-file -b --builder --color`)
	javaClass       = regexp.MustCompile(`^[\pL\pN_.$]+$`)
	javaMethod      = regexp.MustCompile(`^[\pL\pN_$]+`)
	integrationTest = regexp.MustCompile(`(^|\.)(IT[^.]*|[^.]*IT|[^.]*ITCase)$`)
	forkDied        = regexp.MustCompile(`The forked VM terminated|There was a timeout in the fork|` +
		`There was an error in the forked process`)
)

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
	if job.Stage != evidence.StageFirst {
		options = append(options, "-Dsurefire.skipAfterFailureCount=0", "-Dfailsafe.skipAfterFailureCount=0")
	}
	// Only the build as given may go on to publish anything.
	if job.Stage > evidence.StageRetry || job.Scope != All || job.verifying {
		goals = []string{"test"}
		if slices.ContainsFunc(job.suites(), integrationTest.MatchString) {
			goals = []string{"verify"}
		}
	}
	if job.Scope != All {
		options = append(options, mavenSelection(job)...)
	}
	c := m.command(slices.Concat(options, goals))
	if job.Scope == Alone {
		c.Env = append(c.Env, "JAVA_TOOL_OPTIONS="+m.getenv("JAVA_TOOL_OPTIONS")+` "-Djava.io.tmpdir=`+job.tempDir()+`"`)
	}
	for _, pattern := range mavenReports {
		c.Reports = append(c.Reports, filepath.Join(m.root(), pattern))
	}
	kept := []string{"**/{surefire,failsafe}-reports/*", "**/jacoco*.exec", "**/site/jacoco*/jacoco.{xml,csv}"}
	for _, pattern := range kept {
		c.Keep = append(c.Keep, filepath.Join(m.root(), pattern))
	}
	return c, nil
}

// mavenSelection leaves out a name that Surefire's syntax cannot hold as plain text.
func mavenSelection(job Job) []string {
	unit, integration := []string{"NoSuchTest"}, []string{"NoSuchTest"}
	for _, class := range job.suites() {
		selector, _, _ := strings.Cut(class, "$") // A nested class runs with its outer one.
		if !javaClass.MatchString(selector) {
			continue
		}
		list := &unit
		if integrationTest.MatchString(selector) {
			list = &integration
		}
		method := javaMethod.FindString(job.Tests[0].Name)
		if job.Scope == Alone && method != "" && javaClass.MatchString(class) {
			selector = class + "#" + method + "+" + method + "[*]"
		}
		*list = append(*list, selector)
	}
	return []string{
		"-Dtest=" + strings.Join(unit, ","), "-Dit.test=" + strings.Join(integration, ","),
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

func (m maven) Read(ctx context.Context, job Job, out Output) Report {
	r := readReports(ctx, out)
	r.Shared, r.Redo = true, All
	for i := range r.Run.Results {
		// JUnit 4 and TestNG report a class's own failure under a name that cannot be selected.
		res := &r.Run.Results[i]
		unselectable := []string{"initializationError", "classMethod", res.Suite}
		if res.Outcome == evidence.Fail && slices.Contains(unselectable, res.Name) {
			res.Name = ""
		}
	}
	switch {
	case forkDied.MatchString(out.Log):
		r.Run.MarkIncomplete("a JVM that ran tests crashed or timed out")
	case out.Status != 0 && len(r.Run.Failed()) > 0 && job.Scope == All && m.hadMoreToDo(job):
		r.Run.MarkIncomplete("Maven stopped at the failed tests, before its other tests, modules or goals")
	}
	return r
}

// hadMoreToDo errs toward yes: that costs only a run of the whole build.
func (m maven) hadMoreToDo(job Job) bool {
	path := m.pom()
	if !filepath.IsAbs(path) {
		path = filepath.Join(job.Dir, path)
	}
	pom, err := os.ReadFile(path)
	_, goals := m.split()
	failsFast := job.Stage == evidence.StageFirst && strings.Contains(strings.Join(m.args, " "), "skipAfterFailureCount")
	signs := []string{"<module>", "<subproject>", "skipAfterFailureCount", "<phase>test<"}
	inPOM := func(s string) bool { return bytes.Contains(pom, []byte(s)) }
	return err != nil || failsFast || len(goals) == 0 || goals[len(goals)-1] != "test" || slices.ContainsFunc(signs, inPOM)
}
