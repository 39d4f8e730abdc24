package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/route"
)

// browserProject is a copy of the Playwright example.
type browserProject struct {
	t             *testing.T
	dir, chromium string
	runs          int
}

func newBrowserProject(t *testing.T) *browserProject {
	t.Helper()
	modules := testenv.NodeModules(t)
	p := &browserProject{t: t, dir: t.TempDir(), chromium: testenv.Program(t, "chromium")}
	for _, name := range []string{"package.json", "playwright.config.ts", "fixtures.ts", "checkout.spec.ts", "checkout.html"} {
		content, err := os.ReadFile(filepath.Join("..", "..", "examples", "playwright", name))
		require.NoError(t, err)
		testenv.WriteFiles(t, p.dir, map[string]string{name: string(content)})
	}
	require.NoError(t, os.Symlink(modules, filepath.Join(p.dir, "node_modules")))
	return p
}

// exec runs a program with none of the CI system's variables, and returns its output.
func (p *browserProject) exec(wantExit int, env []string, args ...string) []byte {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), args[0], args[1:]...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = p.dir, &stderr
	cmd.Env = append(env, "PATH="+os.Getenv("PATH"), "HOME="+p.dir, "CHROMIUM="+p.chromium,
		"GIT_CEILING_DIRECTORIES="+filepath.Dir(p.dir), "GORACE=atexit_sleep_ms=0")
	out, err := cmd.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(p.t, err)
	}
	require.Equal(p.t, wantExit, cmd.ProcessState.ExitCode(), "%v\n%s%s", args, out, &stderr)
	return out
}

// test runs Playwright and then triage, which must both exit so, and returns the verdicts.
func (p *browserProject) test(wantExit int) []evidence.Verdict {
	p.t.Helper()
	timeout := "ACTION_TIMEOUT=120000"
	if wantExit != 0 { // Only a step that cannot succeed may have a short limit.
		timeout = "ACTION_TIMEOUT=2000"
	}
	p.exec(wantExit, []string{timeout}, "node", "node_modules/@playwright/test/cli.js", "test", "--timeout=240000")
	p.runs++
	var assessment struct{ Verdicts []evidence.Verdict }
	out := p.exec(wantExit, nil, "flakewarden", "triage", "report.json", "--branch=main", "--run-id="+strconv.Itoa(p.runs), "--format=json")
	require.NoError(p.t, json.Unmarshal(out, &assessment))
	return assessment.Verdicts
}

func (p *browserProject) pending() (proposals []route.Proposal) {
	p.t.Helper()
	var all []route.Proposal
	require.NoError(p.t, json.Unmarshal(p.exec(0, nil, "flakewarden", "review", "list", "--format=json"), &all))
	for _, proposal := range all {
		if proposal.State == route.Pending {
			proposals = append(proposals, proposal)
		}
	}
	return proposals
}

func (p *browserProject) read(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(filepath.Join(p.dir, name))
	require.NoError(p.t, err)
	return string(content)
}

func (p *browserProject) edit(name, old, replacement string) {
	p.t.Helper()
	require.Contains(p.t, p.read(name), old)
	testenv.WriteFiles(p.t, p.dir, map[string]string{name: strings.Replace(p.read(name), old, replacement, 1)})
}

func (p *browserProject) approveAndApply(kind route.Kind) {
	p.t.Helper()
	proposals := p.pending()
	require.Len(p.t, proposals, 1)
	require.Equal(p.t, kind, proposals[0].Kind)
	p.exec(0, nil, "flakewarden", "review", "approve", proposals[0].ID, "--by=reviewer")
	p.exec(0, nil, "flakewarden", "review", "apply", "--by=reviewer")
}

func TestSelectorRepairInARealBrowser(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	p := newBrowserProject(t)
	spec := p.read("checkout.spec.ts")
	assert.Empty(t, p.test(0))

	p.edit("checkout.html", `id="pay"`, `id="place-order"`)
	verdicts := p.test(1)
	require.Len(t, verdicts, 1)
	assert.Equal(t, evidence.SelectorChanged, verdicts[0].Cause)
	assert.True(t, verdicts[0].Blocking)
	assert.Equal(t, spec, p.read("checkout.spec.ts"), "a draft changes nothing")

	p.approveAndApply(route.KindRepair)
	assert.Equal(t, strings.Replace(spec, "#pay", "#place-order", 1), p.read("checkout.spec.ts"))
	assert.Empty(t, p.test(0))

	p.edit("checkout.html", `<button id="place-order" class="button" onclick="report('Paid')">Pay now</button>`, "")
	verdicts = p.test(1)
	require.Len(t, verdicts, 1)
	assert.Equal(t, evidence.RealDefect, verdicts[0].Label)
	assert.Equal(t, evidence.ElementRemoved, verdicts[0].Cause)
	assert.Empty(t, p.pending())
}

func TestBaselineWithRealPlaywright(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	p := newBrowserProject(t)
	testenv.WriteFiles(t, p.dir, map[string]string{
		"playwright.config.ts": "export default { reporter: [['json', { outputFile: 'report.json' }]], snapshotPathTemplate: 'snapshots/{arg}{ext}' };",
		"checkout.spec.ts":     "import { expect, test } from '@playwright/test';\ntest('bill', () => expect('Total: 4').toMatchSnapshot('bill.txt'));",
		"snapshots/bill.txt":   "Total: 3",
	})
	p.test(1)
	p.approveAndApply(route.KindBaseline)
	assert.Equal(t, "Total: 4", p.read("snapshots/bill.txt"))
	assert.Empty(t, p.test(0))
}
