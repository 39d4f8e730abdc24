package setup_test

import (
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"

	"github.com/flakewarden/flakewarden/adapters/checkout"
	"github.com/flakewarden/flakewarden/adapters/setup"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

var update = flag.Bool("update", false, "rewrite docs/recipes from the templates")

type files = map[string]string

const (
	goMod     = "module shop\n\ngo 1.26\n"
	jsTests   = `{"scripts": {"test": "vitest"}}`
	pyProject = "[project]\nname = \"shop\"\n"
)

func goProject(more files) files {
	all := files{"go.mod": goMod, "cart_test.go": ""}
	maps.Copy(all, more)
	return all
}

func folder(t *testing.T, content files) string {
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, content)
	return dir
}

func prepare(t *testing.T, options setup.Options) *setup.Plan {
	plan, err := setup.Prepare(t.Context(), options)
	require.NoError(t, err)
	return plan
}

// contents returns the files that the plan would write, by their base names.
func contents(plan *setup.Plan) files {
	all := files{}
	for _, file := range plan.Files {
		if !file.Exists {
			all[filepath.Base(file.Path)] = file.Content
		}
	}
	return all
}

func TestTheRecipesAreWhatInitWrites(t *testing.T) {
	dir := folder(t, goProject(nil))
	github := contents(prepare(t, setup.Options{Dir: dir, System: setup.GitHub}))
	gitlab := contents(prepare(t, setup.Options{Dir: dir, System: setup.GitLab}))
	for name, want := range (files{"ci.yml": github["ci.yml"], "flakewarden.yml": github["flakewarden.yml"], "gitlab-ci.yml": gitlab[".gitlab-ci.yml"]}) {
		path := filepath.Join("../../docs/recipes", name)
		if *update {
			require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
		}
		got, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, want, string(got), "edit the template, and run this test with -update")
	}
}

var projects = map[string]struct {
	files files
	// want has "FOLDER: COMMAND" for each suite, and needs is part of the workflow.
	want  []string
	needs string
}{
	"go":               {goProject(nil), []string{".: go test ./..."}, "go-version-file: go.mod"},
	"go without tests": {files{"go.mod": goMod}, nil, ""},
	"go workspace": {
		files{"go.work": "go 1.26\nuse (\n./a\n./b/c\n../out\n)\n", "a/go.mod": goMod, "a/a_test.go": "", "b/c/go.mod": goMod, "d/go.mod": goMod, "d/d_test.go": ""},
		[]string{".: go test ./a/... ./b/c/...", "d: go test ./..."}, "go-version-file: go.work",
	},
	"make":               {goProject(files{"Makefile": "lint test: build ## a=b\n\tgo test\n"}), []string{".: make test"}, "setup-go"},
	"make without tests": {goProject(files{"Makefile": ".PHONY: test\ntest := 1\ntest: A=b\ncheck:\npretest:\n"}), []string{".: go test ./..."}, ""},
	"make check":         {files{"GNUmakefile": "check: all\n"}, []string{".: make check"}, ""},
	"make over services": {files{"Makefile": "test:\n", "api/go.mod": goMod, "web/package.json": jsTests}, []string{".: make test"}, "npm install\n        working-directory: web"},
	"make beside a service": {
		goProject(files{"Makefile": "test:\n\tcd ui && npm test\n", "ui/package.json": jsTests, "web/package.json": jsTests}),
		[]string{".: make test", "web: npm test"}, "working-directory: ui",
	},
	"just":             {goProject(files{"Justfile": "@test *args: build\n  go test\n"}), []string{".: just test"}, "install-action@just"},
	"just with a must": {goProject(files{"justfile": "test name:\n  go test\n"}), []string{".: go test ./..."}, ""},
	"npm":              {files{"package.json": jsTests, "package-lock.json": "", ".nvmrc": "22"}, []string{".: npm test"}, "node-version-file: .nvmrc\n      - run: npm ci"},
	"npm placeholder":  {files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, nil, ""},
	"npm workspaces":   {files{"package.json": `{"workspaces": ["a"]}`, "a/package.json": jsTests}, []string{".: npm test --workspaces --if-present"}, ""},
	"pnpm": {
		files{"package.json": "{}", "pnpm-lock.yaml": "", "pnpm-workspace.yaml": "", "a/package.json": jsTests},
		[]string{".: pnpm --recursive test"}, "pnpm install",
	},
	"yarn": {
		files{"package.json": `{"packageManager": "yarn@4.1.0", "workspaces": ["a"]}`, "a/package.json": jsTests},
		[]string{"a: yarn test"}, "run: yarn install\n      - uses",
	},
	"tox":          {files{"tox.ini": "[testenv]\n", "test_a.py": ""}, []string{".: tox -e py"}, "pip install tox"},
	"tox for lint": {files{"tox.ini": "[flake8]\n", "requirements.txt": "", "test_a.py": ""}, []string{".: python -m pytest"}, "pip install pytest -r requirements.txt"},
	"pytest": {
		files{"pyproject.toml": pyProject + "[project.optional-dependencies]\ntests = [\"x\"]\n[dependency-groups]\ndev = []\n", "tests/test_a.py": ""},
		[]string{".: python -m pytest"}, "''.[tests]'' --group dev",
	},
	"uv":      {files{"pyproject.toml": pyProject, "uv.lock": "", "test_a.py": ""}, []string{".: uv run pytest"}, "uv sync"},
	"poetry":  {files{"pyproject.toml": "[tool.poetry]\n", "test_a.py": ""}, []string{".: poetry run pytest"}, "poetry install"},
	"maven":   {files{"pom.xml": "", "mvnw": "", "a/pom.xml": "", "a/src/test/java/A.java": ""}, []string{".: ./mvnw -B verify"}, "setup-java"},
	"gradle":  {files{"settings.gradle.kts": "", "gradlew": "", "a/build.gradle.kts": "", "a/src/test/A.kt": ""}, []string{".: ./gradlew test"}, "setup-java"},
	"cargo":   {files{"Cargo.toml": "", "crates/a/Cargo.toml": ""}, []string{".: cargo test --workspace"}, ""},
	"nextest": {files{"Cargo.toml": "", ".config/nextest.toml": ""}, []string{".: cargo nextest run --workspace"}, "install-action@nextest"},
	"make over a workspace": {
		files{"Makefile": "test:\n", "a/package.json": jsTests, "b/package.json": jsTests, "b/package-lock.json": "", "b/c/package.json": jsTests},
		[]string{".: make test"}, "working-directory: a\n      - run: npm ci\n        working-directory: b\n      - uses: YOUR_ORG",
	},
	"dotnet": {files{"My Shop.sln": "", "a/A.Tests.csproj": ""}, []string{".: dotnet test './My Shop.sln' --logger trx --results-directory TestResults"}, "reports: TestResults"},
	"bazel":  {goProject(files{"MODULE.bazel": ""}), []string{".: bazelisk test --keep_going //..."}, "reports: bazel-testlogs"},
	"samples": {
		goProject(files{"examples/a/package.json": jsTests, "node_modules/a/package.json": jsTests, "testdata/Cargo.toml": ""}),
		[]string{".: go test ./..."}, "",
	},
	"odd folders": {
		files{"a: 'b' #$(c)/package.json": jsTests, "a-b-c/package.json": jsTests, "${{ github.token }}/package.json": jsTests, "x\ny/package.json": jsTests, "true/package.json": jsTests},
		[]string{"a-b-c: npm test", "a: 'b' #$(c): npm test", "true: npm test"}, "test-a-b-c-2:",
	},
}

func TestTheProjectsOwnCommandIsFound(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for name, project := range projects {
		t.Run(name, func(t *testing.T) {
			windows := files{}
			for name, content := range project.files {
				windows[name], _ = utf16.String(strings.ReplaceAll(content, "\n", "\r\n"))
			}
			for _, content := range []files{project.files, windows} {
				plan := prepare(t, setup.Options{Dir: folder(t, content), System: setup.GitHub})
				var got []string
				for _, suite := range plan.Suites {
					got = append(got, suite.Dir+": "+suite.Command)
				}
				assert.Equal(t, project.want, got)
				assert.Contains(t, contents(plan)["ci.yml"], project.needs)
				assert.NotContains(t, contents(plan)["ci.yml"], "github.token")
			}
		})
	}
}

func TestWhatIsWrittenIsValid(t *testing.T) {
	actionlint := testenv.Program(t, "actionlint")
	shellcheck := testenv.Program(t, "shellcheck")
	const branch = "release/c++'#1"
	action, err := os.ReadFile("../../action.yml")
	require.NoError(t, err)
	linted, scripts := files{".git/HEAD": "", "action.yml": string(action)}, "#!/bin/sh\nset -e\n"
	for name, project := range projects {
		if project.want == nil {
			continue
		}
		dir := folder(t, project.files)
		plan := prepare(t, setup.Options{Dir: dir, System: setup.GitHub, MainBranch: branch})
		// As a local action, its inputs are checked too.
		linted[".github/workflows/"+name+".yml"] = strings.ReplaceAll(contents(plan)["ci.yml"], "YOUR_ORG/flakewarden@main", "./")

		var jobs map[string]struct{ Script []string }
		plan = prepare(t, setup.Options{Dir: dir, System: setup.GitLab, MainBranch: branch})
		require.NoError(t, yaml.Unmarshal([]byte(contents(plan)[".gitlab-ci.yml"]), &jobs))
		assert.Len(t, jobs, 4+len(project.want))
		for _, job := range jobs {
			scripts += strings.Join(job.Script, "\n") + "\n"
		}

		require.NoError(t, plan.Write())
		loaded, err := checkout.Load(t.Context(), checkout.Options{Dir: dir, TrustWorkTree: true})
		require.NoError(t, err)
		assert.Equal(t, branch, loaded.Settings().MainBranch)
	}
	linted["gitlab.sh"] = scripts
	dir := folder(t, linted)
	for _, args := range [][]string{{actionlint, "-shellcheck="}, {actionlint, ".github/workflows/dotnet.yml"}, {shellcheck, "--severity=warning", "gitlab.sh"}} {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		assert.NoError(t, err, "%s", out)
	}
}

func TestAnExistingWorkflowIsFollowed(t *testing.T) {
	const name = "!C++ [all]: \"it's\" #1"
	dir := folder(t, goProject(files{
		".github/workflows/$(a) b.yaml": "name: |-\n  " + name + "\non: [pull_request]\njobs:\n  unit:\n    steps:\n      - name: Test\n        run: make cover\n",
		".github/workflows/lint.yml":    "on: pull_request\njobs:\n  lint:\n    steps:\n      - run: pip install pytest\n",
		".github/workflows/main.yml":    "on: {push: {}}\njobs:\n  a:\n    steps:\n      - run: go test ./...\n",
		".github/workflows/broken.yml":  "{",
	}))
	plan := prepare(t, setup.Options{Dir: dir})
	require.Len(t, contents(plan), 2)
	var keeper struct {
		On struct {
			Run struct{ Workflows []string } `yaml:"workflow_run"`
		}
		Jobs map[string]struct {
			Steps []struct{ Env map[string]string }
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(contents(plan)["flakewarden.yml"]), &keeper))
	assert.Equal(t, []string{`\!C\+\+ \[all\]: "it's" #1`}, keeper.On.Run.Workflows)
	assert.Equal(t, "$(a) b.yaml", keeper.Jobs["history"].Steps[2].Env["WORKFLOW"])
	next := strings.Join(plan.Next, "\n")
	assert.Contains(t, next, "the job unit")
	assert.Contains(t, next, "run: make cover")
	assert.Contains(t, next, "Other workflows seem to run tests: main.yml.")

	dir = folder(t, goProject(files{".github/workflows/ci.yml": "name: Tests\non: release\n"}))
	assert.Contains(t, contents(prepare(t, setup.Options{Dir: dir}))["tests-2.yml"], "name: Tests 2")
}

func TestTheSystemAndTheBranchAreFound(t *testing.T) {
	origin := gittest.New(t)
	origin.Git("checkout", "-b", "stable")
	origin.Commit("a@example.com", "Start", goProject(files{"cart/cart.go": "", ".gitignore": "built\n"}))
	origin.Git("branch", "master")
	repo := origin.Clone()
	repo.Git("checkout", "-b", "topic")
	repo.Write(files{"built/package.json": jsTests})
	for _, c := range []struct {
		origin, file string
		want         setup.System
		says         string
	}{
		{"git@github.com:acme/shop.git", "", setup.GitHub, "acme/flakewarden@main"},
		{"https://me:secret@gitlab.example.com/acme/web/shop", "", setup.GitLab, "https://gitlab.example.com/acme/web/flakewarden.git"},
		{"https://git.example.com/acme/shop", "", setup.Other, "flakewarden run -- go test ./..."},
		{"git@github.com:acme/shop.git", "Jenkinsfile", setup.Other, "FLAKEWARDEN_DB"},
		{"https://git.example.com/acme/shop", ".gitlab-ci.yml", setup.GitLab, "- local: .gitlab/flakewarden.yml"},
	} {
		repo.Git("remote", "set-url", "origin", c.origin)
		if c.file != "" {
			repo.Write(files{c.file: ""})
		}
		plan := prepare(t, setup.Options{Dir: filepath.Join(repo.Dir, "cart")})
		assert.Equal(t, c.want, plan.System, c)
		assert.Equal(t, "stable", plan.MainBranch)
		assert.Len(t, plan.Suites, 1)
		assert.Contains(t, strings.Join(plan.Next, "\n"), c.says)
	}
}

func TestNothingIsOverwritten(t *testing.T) {
	for _, system := range []setup.System{setup.GitHub, setup.GitLab, setup.Other} {
		options := setup.Options{Dir: folder(t, goProject(nil)), System: system}
		plan := prepare(t, options)
		testenv.WriteFiles(t, options.Dir, files{".flakewarden.yaml": "main_branch: trunk\n"})
		require.NoError(t, plan.Write())
		assert.False(t, plan.Files[0].Written)
		again := prepare(t, options)
		assert.Equal(t, "trunk", again.MainBranch)
		assert.Empty(t, contents(again))
	}
}

func TestNoLinkLeadsOutOfTheRepository(t *testing.T) {
	outside := folder(t, files{"package.json": jsTests})
	dir := folder(t, goProject(nil))
	for name, to := range (files{"package.json": "package.json", ".flakewarden.yaml": "missing", ".github": "."}) {
		require.NoError(t, os.Symlink(filepath.Join(outside, to), filepath.Join(dir, name)))
	}
	_, err := setup.Prepare(t.Context(), setup.Options{Dir: dir, System: setup.GitHub})
	assert.ErrorContains(t, err, ".github is a link")

	plan := prepare(t, setup.Options{Dir: dir, System: setup.GitLab})
	require.NoError(t, plan.Write())
	assert.Len(t, plan.Suites, 1)
	entries, err := os.ReadDir(outside)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestAnExpressionIsNeverWritten(t *testing.T) {
	for _, options := range []setup.Options{{MainBranch: "${{github.token}}"}, {Command: []string{"make", "a\nb"}}, {Source: "a b"}} {
		options.Dir, options.System = folder(t, goProject(nil)), setup.GitHub
		_, err := setup.Prepare(t.Context(), options)
		assert.Error(t, err, options)
	}
}
