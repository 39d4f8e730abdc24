package setup

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"golang.org/x/mod/modfile"
)

// stacksIn returns the projects whose root is dir. One with no tests has no command, and may still need its tools.
func (r *repository) stacksIn(dir string) (found []Suite) {
	for _, look := range []func(string) Suite{r.bazel, r.golang, r.cargo, r.gradle, r.maven, r.dotnet, r.python, r.node} {
		suite := look(dir)
		if suite.stack == "" {
			continue
		}
		suite.Dir = dir
		if suite.covers == nil {
			suite.covers = func(inner Suite) bool { return inner.stack == suite.stack }
		}
		found = append(found, suite)
	}
	return found
}

func (r *repository) golang(dir string) Suite {
	manifest := r.first(dir, "go.work", "go.mod")
	if manifest == "" {
		return Suite{}
	}
	modules := []string{dir}
	if path.Base(manifest) == "go.work" {
		modules = r.workspaceModules(manifest)
	}
	suite := Suite{stack: "go"}
	suite.tools = []tool{{
		Action: "actions/setup-go@v5", With: map[string]string{"go-version-file": manifest}, image: "golang:1",
	}}
	suite.covers = func(inner Suite) bool { return inner.stack == "go" && slices.Contains(modules, inner.Dir) }
	if len(modules) > 0 && r.hasBelow(dir, "*_test.go") {
		words := []string{"go", "test"}
		for _, module := range modules {
			words = append(words, "./"+strings.TrimPrefix(relative(module, dir), "./")+"...")
		}
		suite.Command = shellquote.Join(words...)
	}
	return suite
}

// workspaceModules returns the folders that a go.work uses, as far as they are within its own.
func (r *repository) workspaceModules(file string) (modules []string) {
	work, err := modfile.ParseWork(file, []byte(r.read(file)), nil)
	if err != nil {
		return nil
	}
	for _, use := range work.Use {
		module := path.Join(path.Dir(file), use.Path)
		if r.has(module, "go.mod") && within(module, path.Dir(file)) && writable(module) {
			modules = append(modules, module)
		}
	}
	return modules
}

func (r *repository) cargo(dir string) Suite {
	if !r.has(dir, "Cargo.toml") {
		return Suite{}
	}
	if !r.exists(path.Join(dir, ".config/nextest.toml")) {
		return Suite{stack: "rust", Command: "cargo test --workspace", tools: []tool{{image: "rust:1"}}}
	}
	return Suite{
		stack: "rust", Command: "cargo nextest run --workspace",
		tools: []tool{{
			Action: "taiki-e/install-action@nextest", image: "rust:1", inImage: "cargo install --locked cargo-nextest",
		}},
		remark: "nextest runs no doctests. If you have some, add a step with: cargo test --doc",
	}
}

var javaTest = regexp.MustCompile(`(?i)(test|spec).*\.(java|kt|groovy|scala)$`)

func (r *repository) java(dir, command, image string) Suite {
	with := map[string]string{"distribution": "temurin", "java-version": "21"}
	suite := Suite{stack: "java", tools: []tool{{Action: "actions/setup-java@v4", With: with, image: image}}}
	if slices.ContainsFunc(r.under(dir), javaTest.MatchString) {
		suite.Command = command
	}
	return suite
}

func (r *repository) gradle(dir string) Suite {
	if r.first(dir, "settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts") == "" {
		return Suite{}
	}
	if r.has(dir, "gradlew") {
		return r.java(dir, "./gradlew test", "gradle:jdk21")
	}
	return r.java(dir, "gradle test", "gradle:jdk21")
}

func (r *repository) maven(dir string) Suite {
	if !r.has(dir, "pom.xml") {
		return Suite{}
	}
	if r.has(dir, "mvnw") {
		return r.java(dir, "./mvnw -B verify", "maven:3-eclipse-temurin-21")
	}
	return r.java(dir, "mvn -B verify", "maven:3-eclipse-temurin-21")
}

func (r *repository) dotnet(dir string) Suite {
	var solutions []string
	var project string
	for _, file := range r.under(dir) {
		switch {
		case path.Dir(file) != dir || !writable(file):
		case fits(path.Base(file), []string{"*.sln", "*.slnx"}):
			solutions = append(solutions, file)
		case fits(path.Base(file), []string{"*Test*.[cf]sproj"}):
			project = file
		}
	}
	target := cmp.Or(append(solutions, project)...)
	if target == "" {
		return Suite{}
	}
	return Suite{
		stack: "dotnet", Reports: "TestResults",
		Command: shellquote.Join("dotnet", "test", "./"+path.Base(target)) + " --logger trx --results-directory TestResults",
		tools:   []tool{{image: "mcr.microsoft.com/dotnet/sdk"}}, // GitHub's runners have it.
	}
}

func (r *repository) bazel(dir string) Suite {
	if r.first(dir, "MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel") == "" {
		return Suite{}
	}
	return Suite{
		stack: "bazel", Command: "bazelisk test --keep_going //...", Reports: "bazel-testlogs",
		tools:  []tool{{image: "node:lts", inImage: "npm install --global @bazel/bazelisk"}}, // GitHub's runners have it.
		covers: func(Suite) bool { return true },
	}
}

var (
	toxSection = regexp.MustCompile(`(?m)^\[(tool\.tox|tox:tox)[\].]`)
	// testExtra finds an extra or a dependency group for tests, in pyproject.toml, setup.cfg or setup.py.
	testExtra = regexp.MustCompile(`(?m)^\s*["']?(tests?|testing|dev)["']?\s*[=:]\s*(\[|$)`)
	tomlTable = regexp.MustCompile(`(?m)^\[+([^\]\n]+)\]`)
)

func (r *repository) python(dir string) Suite {
	marks := []string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "tox.toml", "pytest.ini", "requirements.txt"}
	if r.first(dir, marks...) == "" || !r.hasBelow(dir, "*.py") {
		return Suite{}
	}
	project := r.read(path.Join(dir, "pyproject.toml"))
	python := tool{
		Action: "actions/setup-python@v5", With: map[string]string{"python-version": "3.x"}, image: "python:3", Dir: dir,
	}
	if pinned := r.first(dir, ".python-version"); pinned != "" {
		python.With = map[string]string{"python-version-file": pinned}
	}
	suite := Suite{stack: "python"}
	switch {
	// A tox.ini may hold no more than other tools' settings.
	case strings.Contains(r.read(path.Join(dir, "tox.ini")), "[testenv"), r.has(dir, "tox.toml"),
		toxSection.MatchString(project + r.read(path.Join(dir, "setup.cfg"))):
		python.Install, suite.Command = []string{"pip install tox"}, "tox -e py"
	case r.has(dir, "uv.lock"):
		python.Install, suite.Command = []string{"pip install uv", "uv sync --all-extras --all-groups"}, "uv run pytest"
	case r.has(dir, "poetry.lock"), strings.Contains(project, "[tool.poetry"):
		python.Install, suite.Command = []string{"pip install poetry", "poetry install --all-extras"}, "poetry run pytest"
	default:
		python.Install, suite.Command = r.pipInstall(dir, project), "python -m pytest"
	}
	if !r.hasBelow(dir, "test_*.py", "*_test.py", "tests.py", "conftest.py") {
		return Suite{}
	}
	suite.tools = []tool{python}
	return suite
}

func (r *repository) pipInstall(dir, project string) []string {
	words := []string{"pip", "install", "pytest"}
	for _, name := range []string{
		"requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt",
		"requirements-test.txt", "test-requirements.txt", "requirements/test.txt", "requirements/tests.txt",
	} {
		if r.has(dir, name) {
			words = append(words, "-r", name)
		}
	}
	setup := r.read(path.Join(dir, "setup.py")) + "\n" + r.read(path.Join(dir, "setup.cfg"))
	if r.has(dir, "setup.py") || table(project, "project") != "" || table(project, "build-system") != "" {
		target := "."
		if extra := testExtra.FindStringSubmatch(table(project, "project.optional-dependencies") + setup); extra != nil {
			target = "'.[" + extra[1] + "]'"
		}
		words = append(words, "-e", target)
	}
	if group := testExtra.FindStringSubmatch(table(project, "dependency-groups")); group != nil {
		return []string{"pip install --upgrade pip", strings.Join(append(words, "--group", group[1]), " ")}
	}
	return []string{strings.Join(words, " ")}
}

// table returns the lines of a TOML file from the heading of that name up to the next.
func table(toml, name string) string {
	headings := tomlTable.FindAllStringSubmatchIndex(toml, -1)
	for i, at := range headings {
		if toml[at[2]:at[3]] != name {
			continue
		} else if i+1 < len(headings) {
			return toml[at[0]:headings[i+1][0]]
		}
		return toml[at[0]:]
	}
	return ""
}

type packageFile struct {
	Scripts        map[string]string
	PackageManager string
	Workspaces     json.RawMessage
}

func (r *repository) packageIn(dir string) (file packageFile) {
	_ = json.Unmarshal([]byte(r.read(path.Join(dir, "package.json"))), &file) // What could be read still counts.
	if strings.Contains(file.Scripts["test"], "no test specified") {          // npm's placeholder
		delete(file.Scripts, "test")
	}
	return file
}

func (r *repository) node(dir string) Suite {
	if !r.has(dir, "package.json") {
		return Suite{}
	}
	file := r.packageIn(dir)
	manager, node := r.packageManager(dir)
	suite := Suite{stack: "node", tools: []tool{node}}
	workspace := file.Workspaces != nil || r.has(dir, "pnpm-workspace.yaml")
	memberHasTests := func(file string) bool {
		return path.Base(file) == "package.json" && r.packageIn(path.Dir(file)).Scripts["test"] != ""
	}
	switch {
	case file.Scripts["test"] != "":
		suite.Command = manager + " test"
	case file.Scripts["test:unit"] != "":
		suite.Command = manager + " run test:unit"
	case !workspace || !slices.ContainsFunc(r.under(dir), memberHasTests):
	case manager == "npm":
		suite.Command = "npm test --workspaces --if-present"
	case manager == "pnpm":
		suite.Command = "pnpm --recursive test"
	}
	// A package with a lock file of its own is apart from the one above it.
	suite.covers = func(inner Suite) bool { return inner.stack == "node" && r.first(inner.Dir, lockFiles...) == "" }
	return suite
}

var lockFiles = []string{
	"pnpm-lock.yaml", "yarn.lock", "package-lock.json", "npm-shrinkwrap.json", "bun.lock", "bun.lockb",
}

// packageManager goes by the nearest folder, from dir upward, that names one or has a lock file.
func (r *repository) packageManager(dir string) (string, tool) {
	node := tool{
		Action: "actions/setup-node@v4", With: map[string]string{"node-version": "lts/*"}, image: "node:lts", Dir: dir,
	}
	var named, lock string
	for at := dir; ; at = path.Dir(at) {
		named, _, _ = strings.Cut(r.packageIn(at).PackageManager, "@")
		if lock = r.first(at, lockFiles...); lock != "" || named != "" {
			node.Dir = at
			break
		} else if at == "." {
			break
		}
	}
	if pinned := cmp.Or(r.first(node.Dir, ".nvmrc", ".node-version"), r.first(".", ".nvmrc")); pinned != "" {
		node.With = map[string]string{"node-version-file": pinned}
	}
	const corepack = "npm install --global --force corepack && corepack enable" // Node no longer comes with it.
	switch manager := cmp.Or(named, path.Base(lock)); {
	case strings.HasPrefix(manager, "pnpm"):
		node.Install = []string{corepack, "pnpm install"}
		return "pnpm", node
	case strings.HasPrefix(manager, "yarn"):
		node.Install = []string{corepack, "yarn install"}
		return "yarn", node
	case strings.HasPrefix(manager, "bun"):
		node.Install = []string{"npm install --global bun", "bun install"}
	case lock != "":
		node.Install = []string{"npm ci"}
	default:
		node.Install = []string{"npm install"}
	}
	return "npm", node
}
