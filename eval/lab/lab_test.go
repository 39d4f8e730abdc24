//go:build unix

package lab

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/rerun"
)

// TestMain gives this host the leftovers that the other host lacks.
func TestMain(m *testing.M) {
	home, err := filepath.Abs("testdata/home")
	if err != nil {
		panic(err)
	}
	_ = os.Setenv("LAB_HOME", home)
	_ = os.Setenv("LAB_REGION", "eu")
	m.Run()
}

// planted is a row of an archive's table.
type planted struct {
	name  string
	kind  string    // "defect", or the cause of a flake
	at    time.Time // at=TIME: the moment at which a flake of time fails
	args  []string  // arg=WORD: an argument of the test command
	quick bool      // it behaves alike in every run, and is part of the quick test
}

const defect = "defect"

var frameworks = []string{"maven", "go", "playwright", "jest", "pytest"}

// project is a framework's archive, unpacked.
type project struct {
	framework, dir string
	program        []string
	cases          []planted
}

func unpack(t testing.TB, framework string) *project {
	archive, err := txtar.ParseFile("testdata/" + framework + ".txtar")
	require.NoError(t, err)
	p := &project{framework: framework, dir: t.TempDir()}
	files, err := txtar.FS(archive)
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(p.dir, files))
	p.install(t)

	for line := range strings.Lines(string(archive.Comment)) {
		row := strings.Fields(line)
		if len(row) == 0 || row[0] == "#" {
			continue
		}
		c := planted{name: row[0], kind: row[1], quick: slices.Contains(row, "quick")}
		for _, setting := range row[2:] {
			if value, ok := strings.CutPrefix(setting, "at="); ok {
				c.at, err = time.Parse(time.RFC3339, value)
				require.NoError(t, err)
			} else if value, ok := strings.CutPrefix(setting, "arg="); ok {
				c.args = append(c.args, value)
			}
		}
		p.cases = append(p.cases, c)
	}
	return p
}

func (p *project) install(t testing.TB) {
	switch p.framework {
	case "go":
		p.program = []string{"go", "test", "-count=1"}
	case "pytest":
		p.program = []string{testenv.Variable(t, "FLAKEWARDEN_TEST_PYTHON", "a Python with the packages of .ci/setup.d/30-rerun.sh"), "-m", "pytest"}
	case "maven":
		repository := testenv.Variable(t, "FLAKEWARDEN_TEST_MAVEN_REPOSITORY", "a Maven repository with what testdata/pom.xml uses")
		pom, err := os.ReadFile("testdata/pom.xml")
		require.NoError(t, err)
		testenv.WriteFiles(t, p.dir, map[string]string{"pom.xml": string(pom)})
		p.program = []string{"MAVEN_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC", testenv.Program(t, "mvn"), "-B", "-o", "-Dmaven.repo.local=" + repository, "test"}
	default:
		require.NoError(t, os.Symlink(testenv.NodeModules(t), filepath.Join(p.dir, "node_modules")))
		p.program = []string{"node_modules/.bin/jest", "-i"}
		if p.framework == "playwright" {
			p.program = []string{"node_modules/.bin/playwright", "test"}
		}
	}
}

// command returns the command line that runs the cases.
func (p *project) command(cases ...planted) []string {
	format := map[string]string{"go": "./%s", "pytest": "test_%s.py", "maven": "%sTest", "jest": "/%s.test.js", "playwright": "/%s.spec.js"}[p.framework]
	env, args, selectors := []string{"env"}, slices.Clone(p.program), []string{}
	for _, c := range cases {
		if !c.at.IsZero() {
			env = append(env, fmt.Sprint("LAB_SKEW=", int(time.Until(c.at).Seconds())))
		}
		args, selectors = append(args, c.args...), append(selectors, fmt.Sprintf(format, c.name))
	}
	if p.framework == "maven" {
		selectors = []string{"-Dtest=" + strings.Join(selectors, ",")}
	}
	return slices.Concat(env, args, selectors)
}

// judge does what `flakewarden run` does, with no history.
func (p *project) judge(t testing.TB, o rerun.Options, command []string) (*flakewarden.Assessment, rerun.Result, string) {
	runner, err := rerun.New(command)
	require.NoError(t, err)
	var log bytes.Buffer
	o.Dir, o.Stdout, o.Stderr = p.dir, &log, &log
	o.Progress = func(s string) { fmt.Fprintln(&log, "flakewarden:", s) }
	result, err := rerun.Run(t.Context(), runner, o)
	require.NoError(t, err)
	engine, err := flakewarden.New()
	require.NoError(t, err)
	result.Run.ID = "lab"
	assessment, err := engine.Triage(t.Context(), result.Run)
	require.NoError(t, err)
	return assessment, result, log.String()
}
