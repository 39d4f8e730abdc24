package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

func command(t *testing.T, dir string, env []string, name string, args ...string) (output string, exit int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, name), args...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.Output()
	require.NotNil(t, cmd.ProcessState, err)
	return string(out), cmd.ProcessState.ExitCode()
}

func must(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	out, exit := command(t, dir, env, name, args...)
	require.Zero(t, exit, "%s %s\n%s", name, args, out)
	return strings.TrimSpace(out)
}

const embedder = `package main

import (
	"context"
	"fmt"
	"os"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/report"
)

func main() {
	engine, _ := flakewarden.New()
	run, _ := report.ReadFiles(context.Background(), os.Args[1])
	assessment, _ := engine.Triage(context.Background(), run)
	for _, v := range assessment.Verdicts {
		fmt.Println(v.Label)
	}
}
`

// TestAnotherModuleEmbedsTheLibrary fetches this module from a git repository, as the README shows.
func TestAnotherModuleEmbedsTheLibrary(t *testing.T) {
	testenv.SkipIfShort(t)
	checkout, err := filepath.Abs(root)
	require.NoError(t, err)
	origin, user := t.TempDir(), t.TempDir()
	git := []string{"--git-dir", origin, "--work-tree", checkout, "-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"}
	must(t, origin, nil, "git", "init", "--quiet", "--bare", "--initial-branch=main")
	must(t, checkout, nil, "git", append(git, "add", "--all")...)
	must(t, checkout, nil, "git", append(git, "commit", "--quiet", "--no-verify", "--message=Snapshot")...)

	// Its own module cache keeps the snapshot out of the user's, whose downloads serve for the rest.
	downloads := filepath.Join(must(t, user, nil, "go", "env", "GOMODCACHE"), "cache", "download")
	env := []string{
		"CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-modcacherw -mod=mod -buildvcs=false", "GOSUMDB=off", "GOPRIVATE=" + module,
		"GOMODCACHE=" + t.TempDir(), "GOPROXY=" + fileURL(downloads) + "," + must(t, user, nil, "go", "env", "GOPROXY"),
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url." + fileURL(origin) + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}
	testenv.WriteFiles(t, user, map[string]string{"go.mod": "module user\n\ngo 1.26.0\n", "main.go": embedder})
	must(t, user, env, "go", "mod", "edit", "-require", module+"@main")
	assert.Equal(t, "real_defect\nenvironment\nflaky", must(t, user, env, "go", "run", ".", filepath.Join(checkout, "examples/demo/report.xml")))

	linked := must(t, user, env, "go", "list", "-deps", ".")
	for _, heavy := range []string{"database/sql", "sqlite", "pgx", "langchaingo", "go-github", "tree-sitter"} {
		assert.NotContains(t, strings.ReplaceAll(linked, "database/sql/driver", ""), heavy)
	}
}

// A module's go.sum also covers what the tests of the packages that it imports need.
func TestTheRootPutsNothingHeavyInAnEmbeddersGoSum(t *testing.T) {
	testenv.SkipIfShort(t)
	checkout, err := filepath.Abs(root)
	require.NoError(t, err)
	user := t.TempDir()
	testenv.WriteFiles(t, user, map[string]string{
		"go.mod":  "module user\n\ngo 1.26.0\n",
		"user.go": "package user\n\nimport _ " + strconv.Quote(module) + "\n",
	})
	env := []string{"GOWORK=off", "GOSUMDB=off"}
	must(t, user, env, "go", "mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+checkout)
	must(t, user, env, "go", "mod", "tidy")

	sums, err := os.ReadFile(filepath.Join(user, "go.sum"))
	require.NoError(t, err)
	require.NotEmpty(t, sums)
	heavy := regexp.MustCompile(`\S*(pgx|sqlite|goose|langchaingo|go-github|tree-sitter)\S*`)
	assert.Empty(t, heavy.FindAllString(string(sums), -1), "see what the root package and its tests import")
}

func TestCheckoutBuildsWithoutCgo(t *testing.T) {
	testenv.SkipIfShort(t)
	must(t, root, []string{"CGO_ENABLED=0"}, "go", "build", "./adapters/checkout")
}

func fileURL(path string) string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/") }

func TestTheInstalledCommandWorksOutsideTheCheckout(t *testing.T) {
	testenv.SkipIfShort(t)
	bin, elsewhere := t.TempDir(), t.TempDir()
	must(t, root, []string{"GOBIN=" + bin}, "go", "install", testenv.RaceFlag(), "./cmd/flakewarden")
	require.NoError(t, os.CopyFS(elsewhere, os.DirFS(filepath.Join(root, "examples/demo"))))

	out, exit := command(t, elsewhere, []string{"FLAKEWARDEN_DB="}, filepath.Join(bin, "flakewarden"), "triage", "--history", "history.jsonl", "--log", "job.log", "report.xml")
	assert.Equal(t, 1, exit)
	assert.Regexp(t, `(?s)UNEXPLAINED.*Run it again.*ENVIRONMENT.*FLAKY.*plain retry`, out)
}
