package rerun

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
)

func TestNew(t *testing.T) {
	for want, lines := range map[string][]string{
		"*rerun.goTest":    {"go test ./...", "/usr/bin/env A=1 /opt/go/bin/go test", "A=1 go -C sub test", `C:\Go\bin\go.exe test`},
		"rerun.pytest":     {"pytest -x", ".venv/bin/python3.12 -W error -m pytest", "uv run pytest", "coverage run -m pytest"},
		"rerun.maven":      {"mvn test", "./mvnw -B verify", "mvnw.cmd test"},
		"rerun.jest":       {"npx jest", "yarn jest", "node --expose-gc node_modules/jest/bin/jest.js", "pnpm exec jest"},
		"rerun.playwright": {"npx playwright test", "xvfb-run -a npx --yes playwright test"},
		"<nil>":            {"", "make test", "go vet test", "go test -c", "echo pytest", "npx playwright install", "python -I -m pytest", "docker run image pytest", "python other.py pytest"},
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
			"go test -tags e2e -coverprofile c.out -json -count=1 -failfast=false -vet=off -coverprofile=S/coverprofile.out m/p -db x -args -v"},
		{"go test -count 3 -run A a_test.go", Alone, "command-line-arguments", "TestA/f(x)|y",
			`go test -count 3 -run A -json -count=3 -failfast=false -vet=off -run=^TestA$/^f\(x\)\|y$ a_test.go`},
		{"npx jest --ci src --shard=1/2 -w 2 --bail", Alone, "src/a.test.js", `"&calc`,
			"npx jest /src.a.test.js$ --ci -w 2 --bail=0 --coverageDirectory=S/coverage --reporters=default --coverageThreshold={} --testNamePattern=..calc$ --json --outputFile=S/jest.json"},
		{"npx playwright test e2e -x --project a b --reporter html", Suites, "a.spec.ts", "x",
			"npx playwright test /a.spec.ts$ --project a b --max-failures=0 --reporter=line --output=S/output"},
		{"mvn -P ci clean deploy", Alone, "a.BTest", "m(int)[1],*",
			"mvn -P ci -Dsurefire.skipAfterFailureCount=0 -Dfailsafe.skipAfterFailureCount=0 -Dtest=NoSuchTest,a.BTest#m+m[*] -Dit.test=NoSuchTest " +
				"-DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false -Dit.failIfNoSpecifiedTests=false -Dfailsafe.failIfNoSpecifiedTests=false test"},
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
