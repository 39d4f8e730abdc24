package rerun

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

func TestNew(t *testing.T) {
	for want, lines := range map[string][]string{
		"*rerun.goTest": {"go test ./...", "/usr/bin/env A=1 /opt/go/bin/go test", "A=1 go -C sub test", `C:\Go\bin\go.exe test`,
			"gotestsum", "go tool gotestsum ./...", "gotestsum --raw-command -- go test -json"},
		"rerun.pytest": {
			"pytest -x", ".venv/bin/python3.12 -W error -m pytest", "uv run pytest", "coverage run -m pytest",
			"/v/bin/python -bb /v/bin/pytest", "python -Im pytest", "python -mpytest", "python -X dev -Wd -Imcoverage run -p -m pytest",
			"/v/bin/python /v/bin/coverage run --rcfile c.ini -m pytest", "pytest -- --co",
		},
		"rerun.maven": {
			"mvn test", "./mvnw -B verify", "mvnw.cmd test", "mvn", "mvn -V -DskipTests=false package", "mvn surefire:test@it",
			"/j/bin/java -classpath b.jar -Dmaven.home=/m org.codehaus.plexus.classworlds.launcher.Launcher test",
			"java --add-opens a/b=c @options -cp w.jar org.apache.maven.wrapper.MavenWrapperMain install",
		},
		"rerun.gradle": {
			"./gradlew build", "gradle", "gradlew.bat -p app clean :a:test --tests help", "gradle check -x test",
			"/j/bin/java -Xmx64m -classpath /p/gradle/wrapper/gradle-wrapper.jar org.gradle.wrapper.GradleWrapperMain test",
			"java -jar /p/gradle/wrapper/gradle-wrapper.jar test", "java -cp l.jar org.gradle.launcher.GradleMain test",
			"java -javaagent:a.jar -jar /g/lib/gradle-gradle-cli-main-9.3.1.jar test",
		},
		"rerun.nextest":   {"cargo nextest run", "cargo +beta --locked nextest -P ci r", "/c/bin/cargo-nextest nextest run"},
		"rerun.cargoTest": {"cargo test", "cargo +1.80 --color never t --workspace -- --nocapture"},
		"rerun.jest": {
			"npx jest", "yarn jest", "node --expose-gc node_modules/jest/bin/jest.js", "pnpm exec jest", "jest --watchAll=false",
			"/n/node -r dotenv/config --import tsx /p/node_modules/jest-cli/bin/jest.js", "/n/node /p/node_modules/.bin/jest",
		},
		"rerun.vitest": {"vitest", "/n/node /p/node_modules/vitest/vitest.mjs run", "vitest --watch=false", "vitest related a.js"},
		"rerun.playwright": {
			"npx playwright test", "xvfb-run -a npx --yes playwright test",
			"/n/node /p/node_modules/@playwright/test/cli.js test", "node node_modules/playwright/cli.js test",
		},
		"<nil>": {
			"", "make test", "go vet test", "echo pytest", "docker run image pytest", "python other.py pytest", "python -m",
			"node -r jest app.js", "node other/cli.js test", "uv run --with pytest ruff", "python -c pytest", "java -cp mvn Main",
			// These run no tests, or never end.
			"gotestsum tool slowest", "gotestsum --watch", "gotestsum -- -list .", "go run ./cmd gotestsum",
			"go test -c", "go test -h", "pytest --version", "pytest -q --collect-only", "PYTEST_ADDOPTS=--co pytest",
			"jest --listTests", "jest --watch src", "vitest list", "vitest --version", "vitest -w", "vitest -c v.js bench",
			"npx playwright install", "playwright test --list",
			"gradle --stop", "gradlew clean :app:assembleDebug", "gradlew build -x test", "gradle help --task test", "gradle -t test",
			"java -cp gradle-launcher-8.jar org.gradle.launcher.daemon.bootstrap.GradleDaemon 8",
			"cargo", "cargo build", "cargo test --no-run", "cargo test -- --list", "cargo nextest list", "cargo nextest run --no-run",
			"mvn -v", "mvn clean compile", "mvn -DskipTests install", "mvn -D maven.test.skip=true package", "mvn help:evaluate",
		},
	} {
		for _, line := range lines {
			runner, err := New(strings.Fields(line))
			assert.Equal(t, want, fmt.Sprintf("%T", runner), line)
			assert.Equal(t, runner == nil, err != nil, line)
		}
	}
}

func TestRerunCommands(t *testing.T) {
	t.Setenv("GOFLAGS", "")
	for _, c := range []struct {
		line        string
		scope       Scope
		suite, name string
		want        string
	}{
		{"go test -tags e2e ./... -coverprofile c.out -db x -args -v", Suites, "m/p", "TestA",
			"go test -tags e2e -coverprofile c.out -json -count=1 -failfast=false -coverprofile=S/coverprofile.out m/p -db x -args -v"},
		{"go test -count 3 -run A a_test.go", Alone, "command-line-arguments", "TestA/f(x)|y",
			`go test -count 3 -run A -json -count=3 -failfast=false -run=^TestA$/^f\(x\)\|y$ a_test.go`},
		{"npx jest --ci src --shard=1/2 -w 2 --bail", Alone, "src/a.test.js", `"&calc`,
			"npx jest /src.a.test.js$ --ci -w 2 --bail=0 --coverageDirectory=S/coverage --reporters=default --coverageThreshold={} --testNamePattern=..calc$ --json --outputFile=S/jest.json"},
		{"npx playwright test e2e -x --project a b --reporter html", Suites, "a.spec.ts", "x",
			"npx playwright test /a.spec.ts$ --project a b --max-failures=0 --output=S/output --reporter=line"},
	} {
		runner, err := New(strings.Fields(c.line))
		require.NoError(t, err)
		command, err := runner.Command(t.Context(), Job{
			Stage: evidence.StageRetry, Scope: c.scope, Scratch: "S", Tests: []evidence.Result{{Test: evidence.Test{Suite: c.suite, Name: c.name}}},
		})
		require.NoError(t, err)
		assert.Equal(t, c.want, strings.Join(command.Args, " "))
	}
}

func TestMavenGivesAClassToThePluginThatRanIt(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{
		"target/surefire-reports/TEST-a.UnitIT.xml":      `<testsuite name="a.UnitIT"/>`,
		"m/target/failsafe-reports/TEST-TestSuite.xml":   `<testcase classname="a.PayTest$Card"/>`,
		"m/src/test/resources/junit-platform.properties": "junit.jupiter.execution.order.random.seed=7",
	})
	runner, err := New(strings.Fields("mvn -P ci clean deploy"))
	require.NoError(t, err)
	for suite, want := range map[string]string{
		"a.UnitIT":       "-Dtest=NoSuchTest,a.UnitIT#m+m[*] -Dit.test=NoSuchTest ",
		"a.PayTest$Card": "-Dtest=NoSuchTest -Dit.test=NoSuchTest,a.PayTest$Card#m+m[*] ",
		"a.Pay":          "skipAfterFailureCount=0 verify", // No report tells, so all of them run.
	} {
		test := evidence.Result{Test: evidence.Test{Suite: suite, Name: "m(int)[1],*"}}
		command, err := runner.Command(t.Context(), Job{Stage: evidence.StageRetry, Scope: Alone, Dir: dir, Tests: []evidence.Result{test}})
		require.NoError(t, err)
		line := strings.Join(command.Args, " ")
		assert.Contains(t, line, want)
		assert.NotContains(t, line, "deploy")
		assert.NotContains(t, line, "seed", "the project has its own")
	}
}

func TestMavenNeverDeploysTwice(t *testing.T) {
	const stopped = "[ERROR] Failed to execute goal org.apache.maven.plugins:maven-surefire-plugin:3.5.2:test"
	const modules = "<modules><module>a</module></modules>"
	for _, c := range []struct {
		line, pom, log string
		finishes       bool
	}{
		{"mvn deploy", "", stopped, true},
		{"mvn install", modules, stopped, true},
		{"mvn -DdeployAtEnd deploy", modules, stopped, true},
		{"mvn deploy", modules, stopped, false},
		{"mvn -DdeployAtEnd deploy", modules, "--- maven-deploy-plugin:2.7:deploy\n" + stopped, false},
		{"mvn -DdeployAtEnd deploy jib:build", modules, stopped, false},
		{"mvn deploy site", "", "[ERROR] Failed to execute goal org.apache.maven.plugins:maven-site-plugin", false},
	} {
		dir := t.TempDir()
		testenv.WriteFiles(t, dir, map[string]string{"pom.xml": c.pom})
		runner, err := New(strings.Fields(c.line))
		require.NoError(t, err)
		first := &outcome{Report: runner.Read(t.Context(), Job{Scope: All, Dir: dir}, Output{Status: 1, Log: c.log})}
		retry := Job{Stage: evidence.StageRetry, Scope: All, Dir: dir, first: first}
		lastGoal := func() string {
			command, err := runner.Command(t.Context(), retry)
			require.NoError(t, err)
			return command.Args[len(command.Args)-1]
		}
		assert.Equal(t, c.finishes, lastGoal() != "verify", c)
		assert.Equal(t, c.finishes, !strings.Contains(first.Run.Incomplete, "deployed part"), c)
		runner.Read(t.Context(), retry, Output{})
		assert.Equal(t, "verify", lastGoal(), "after a retry that succeeded")
	}
}

func TestAFoldersNameIsNoPattern(t *testing.T) {
	if filepath.Separator != '/' {
		t.Skip("patterns have no escapes here")
	}
	dir := filepath.Join(t.TempDir(), "build [1] {a}")
	testenv.WriteFiles(t, dir, map[string]string{"out/r.xml": ""})
	for _, pattern := range []string{"out", "out/r.xml", "*/r.xml", "**/*.xml"} {
		assert.Equal(t, []string{filepath.Join(dir, "out", "r.xml")}, findFiles(dir, []string{pattern}).paths(), pattern)
	}
}

func TestGoShuffleGetsASeedWhereverItIsAskedFor(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "env")
	require.NoError(t, os.WriteFile(saved, []byte("GOFLAGS=-shuffle=on\n"), 0o600))
	t.Setenv("GOFLAGS", "")
	for _, line := range []string{
		"go test -shuffle on", "GOFLAGS=-shuffle=on go test", "GOENV=" + saved + " go test", "go test . -args -test.shuffle=on",
		"gotestsum --junitfile {report} -- -shuffle on",
	} {
		runner, err := Choose(Template{Command: strings.Fields(line)})
		require.NoError(t, err)
		var seeds []string
		for _, stage := range []evidence.Stage{evidence.StageFirst, evidence.StageRetry} {
			command, err := runner.Command(t.Context(), Job{Stage: stage, Scope: All})
			require.NoError(t, err)
			seeds = append(seeds, regexp.MustCompile(`shuffle[= ]\d+`).FindString(strings.Join(command.Args, " ")))
		}
		assert.NotEmpty(t, seeds[0], line)
		assert.Equal(t, seeds[0], seeds[1], line)
	}
}

func TestASeedIsHandedBackToAProgramThatTakesOne(t *testing.T) {
	for line, want := range map[string]string{
		"npx vitest run src":  "npx vitest run --sequence.seed=7 src",
		"bin/ginkgo -r ./...": "bin/ginkgo --seed=7 -r ./...",
		"mix test --seed 3":   "mix test --seed 3",
		"make jest":           "make jest",
	} {
		assert.Equal(t, want, strings.Join(seed{value: "7"}.addTo(strings.Fields(line)), " "))
	}
}

func TestTemplateKeepsNamesAsText(t *testing.T) {
	runner, err := NewTemplate(Template{Command: []string{"x"}, Suite: []string{"x", "--in={suite}", "{report}"}, Test: []string{"x", "{name}"}})
	require.NoError(t, err)
	job := Job{Scope: Suites, Scratch: "S", Tests: []evidence.Result{{Test: evidence.Test{Suite: "a b", Name: "--help"}}, {Test: evidence.Test{Suite: "{report}"}}}}
	command, err := runner.Command(t.Context(), job)
	require.NoError(t, err)
	assert.Equal(t, []string{"x", "--in=a b", "--in={report}", "S/report.xml"}, command.Args)

	job.Scope = Alone
	_, err = runner.Command(t.Context(), job)
	assert.ErrorContains(t, err, "taken for an option")
	_, err = NewTemplate(Template{Command: []string{"x"}, Test: []string{"bash", "-ec", "x {name}"}})
	assert.ErrorContains(t, err, "run as code")
}
