package repair

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/memstore"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/route"
)

const paySpec = "test('pays', async ({ page }) => {\n  await page.locator('#pay').click();\n});\n"

var renamed = &evidence.Element{Selector: "#pay", Fate: evidence.Renamed, Replacement: "#go"}

func checkout(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, files)
	return dir
}

func failing(attempts ...evidence.Result) *evidence.Case {
	attempts[0].Outcome = evidence.Fail
	return &evidence.Case{Test: evidence.Test{Name: "pays"}, Run: &evidence.Run{}, Attempts: attempts}
}

func draft(t *testing.T, options Options, label evidence.Label, c *evidence.Case) []route.Proposal {
	t.Helper()
	proposals, err := New(options).Draft(t.Context(), c, evidence.Verdict{Label: label})
	require.NoError(t, err)
	return proposals
}

// applied returns the path and the new content of the file that the one proposal changes.
func applied(t *testing.T, root string, proposals []route.Proposal) (path, content string) {
	t.Helper()
	require.Len(t, proposals, 1)
	require.NoError(t, proposals[0].Validate())
	change := proposals[0].Change
	old, err := os.ReadFile(filepath.Join(root, change.Path))
	require.NoError(t, err)
	edited, err := change.Apply(old)
	require.NoError(t, err)
	return change.Path, string(edited)
}

func TestADiffLeavesSecretsOut(t *testing.T) {
	secret := strings.Repeat("a1B2c3D4", 2)
	login, pay := "await page.getByLabel('Password').fill('"+secret+"');\n", "await page.locator('#pay').click();\n"
	for name, source := range map[string]string{
		"two lines above": login + "await next();\n" + pay + "await next();\n",
		"just above":      "await next();\n" + login + pay + "await next();\n",
	} {
		c := ReplaceSelector("pay.spec.ts", []byte(source), *renamed)
		require.NotNil(t, c, name)
		assert.NotContains(t, c.Diff, secret, name)
		edited, err := c.Apply([]byte(source))
		require.NoError(t, err, name)
		assert.Equal(t, strings.Replace(source, "#pay", "#go", 1), string(edited), name)
	}
	assert.Nil(t, ReplaceSelector("pay.spec.ts", []byte(strings.TrimSpace(login)+pay), *renamed), "on the line itself")
	assert.Nil(t, change("pay.spec.ts", "first\n"+login+pay, "first\n"+login+"wait\n"+pay), "a line with nothing to place it by")
}

func TestSelectorRepairFindsTheFile(t *testing.T) {
	const object = "import { Page } from '@playwright/test';\nexport const pay = (page: Page) => page.locator('#pay');"
	for name, c := range map[string]struct {
		files   map[string]string
		failure evidence.Result
		want    string
	}{
		"named from the test folder": {
			map[string]string{"e2e/pay.spec.ts": paySpec}, evidence.Result{File: "pay.spec.ts"}, "e2e/pay.spec.ts"},
		"with CRLF, a byte order mark and a space in its name": {
			map[string]string{"my e2e/pay.spec.ts": "\ufeff" + strings.ReplaceAll(paySpec, "\n", "\r\n")}, evidence.Result{File: `my e2e\pay.spec.ts`}, "my e2e/pay.spec.ts"},
		"page object in a stack from another machine": {
			map[string]string{"e2e/pay.spec.ts": paySpec, "e2e/cart.ts": object, "old/cart.ts": object},
			evidence.Result{Stack: "    at Cart.pay (/ci/shop/e2e/cart.ts:2:9)\n    at /ci/shop/e2e/pay.spec.ts:2:3"}, "e2e/cart.ts"},
		"imported page object": {
			map[string]string{"e2e/pay.spec.ts": "import '../app';\nimport { a } from '../app';\nimport { pay } from './cart';", "e2e/cart.ts": object, "app.ts": "$('#pay')"},
			evidence.Result{File: "e2e/pay.spec.ts"}, "e2e/cart.ts"},
		"Java frame": {
			map[string]string{"src/test/java/shop/Cart.java": `class Cart { By pay = By.id("pay"); }`},
			evidence.Result{Stack: "\tat shop.Cart.pay(Cart.java:1)"}, "src/test/java/shop/Cart.java"},

		"two files of that name": {map[string]string{"a/pay.spec.ts": paySpec, "b/pay.spec.ts": paySpec}, evidence.Result{File: "pay.spec.ts"}, ""},
		"a dependency":           {map[string]string{"node_modules/x/pay.js": paySpec}, evidence.Result{File: "node_modules/x/pay.js"}, ""},
		"outside the repository": {map[string]string{"../pay.spec.ts": paySpec, "a.txt": ""}, evidence.Result{File: "../pay.spec.ts"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			root := filepath.Join(t.TempDir(), "shop")
			testenv.WriteFiles(t, root, c.files)
			c.failure.Element = renamed
			proposals := draft(t, Options{Root: root}, evidence.RealDefect, failing(c.failure))
			if c.want == "" {
				assert.Empty(t, proposals)
				return
			}
			path, content := applied(t, root, proposals)
			assert.Equal(t, c.want, path)
			assert.Equal(t, strings.NewReplacer("#pay", "#go", `"pay"`, `"go"`).Replace(c.files[path]), content)
		})
	}
}

func TestNoDraftForARemovedElementOrAnUntrustedRun(t *testing.T) {
	options := Options{
		Root:  checkout(t, map[string]string{"pay.spec.ts": paySpec}),
		Model: func(context.Context, string) (string, error) { return "", errors.New("must not be asked") },
	}
	removed := failing(evidence.Result{File: "pay.spec.ts", Element: &evidence.Element{Selector: "#pay", Fate: evidence.Removed, Replacement: "#go"}})
	untrusted := failing(evidence.Result{File: "pay.spec.ts", Element: renamed})
	untrusted.Run.Untrusted = true
	for _, label := range []evidence.Label{evidence.RealDefect, evidence.Flaky} {
		assert.Empty(t, draft(t, options, label, removed))
		assert.Empty(t, draft(t, options, label, untrusted))
	}
	assert.Empty(t, draft(t, options, evidence.RealDefect, failing(evidence.Result{File: "pay.spec.ts"})), "a real defect is not for the test to fix")
}

func TestWaitForALateElementCitesFindings(t *testing.T) {
	root := checkout(t, map[string]string{"pay.spec.ts": paySpec})
	options := Options{Root: root, Findings: func(_ context.Context, file, test string) []string { return []string{file + " " + test} }}
	proposals := draft(t, options, evidence.Flaky, failing(evidence.Result{
		Stack: "    at " + filepath.Join(root, "pay.spec.ts") + ":2:30", Element: &evidence.Element{Selector: "#pay", Fate: evidence.Late},
	}))
	_, content := applied(t, root, proposals)
	assert.Contains(t, content, "{\n  await page.locator('#pay').waitFor({ timeout: 20000 });\n  await page.locator('#pay').click();")
	assert.Contains(t, proposals[0].Evidence, filepath.Join(root, "pay.spec.ts")+" pays")
}

func TestModelIsAskedOnceAndSeesNoSecret(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2", 9)
	source := strings.ReplaceAll(goTest+"\nconst key = \""+token+"\"\n", "\n", "\r\n")
	root := checkout(t, map[string]string{"cart/cart_test.go": source})
	var prompts []string
	options := Options{Root: root, Records: memstore.New(), Model: func(_ context.Context, prompt string) (string, error) {
		prompts = append(prompts, prompt)
		return "```json\n" + `{"summary": "Fill first.", "edits": [{"find": "go fill()\n\ttime.Sleep(time.Second)", "replace": "fill()"}]}` + "\n```", nil
	}}
	c := failing(evidence.Result{Message: "    cart_test.go:9: got 3"})

	first := draft(t, options, evidence.Flaky, c)
	_, content := applied(t, root, first)
	assert.Contains(t, content, "want := 4\r\n\tfill()\r\n\tgot")
	assert.Equal(t, first, draft(t, options, evidence.Flaky, c))
	require.Len(t, prompts, 1)
	assert.Contains(t, prompts[0], "got 3")
	assert.NotContains(t, prompts[0], token)
}

func TestBadModelRepliesAreRefused(t *testing.T) {
	root := checkout(t, map[string]string{"cart_test.go": goTest})
	for said, want := range map[string]string{
		"Just add a sleep.": "not the JSON",
		`{"edits": [{"find": "missing", "replace": "x"}]}`:            "occurs 0 times",
		`{"edits": [{"find": "want", "replace": "x"}]}`:               "occurs 2 times",
		`{"edits": [{"find": "go fill()", "replace": "a\u202eb()"}]}`: "control characters",
		`{"edits": [{"find": "t.Fatalf", "replace": "t.Logf"}]}`:      "assertion",
	} {
		agent := New(Options{Root: root, Model: func(context.Context, string) (string, error) { return said, nil }})
		proposals, err := agent.Draft(t.Context(), failing(evidence.Result{File: "cart_test.go"}), evidence.Verdict{Label: evidence.Flaky})
		assert.ErrorContains(t, err, want)
		assert.Empty(t, proposals)
	}
}

func TestBaselines(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n"
	outside := checkout(t, map[string]string{"a-actual.png": png + "outside"})
	root := checkout(t, map[string]string{
		"snapshots/a.png": png + "old", "out/a-actual.png": png + "new", "retry/a-actual.png": png + "other", "out/private.png": png + "private",
		"snapshots/a.txt": "Total: 3\n", "out/a-actual.txt": "Total: 4\n", "token/a-actual.txt": "password=hunter2hunter2\n", "fake/a-actual.png": "text",
		"logo.png": png + "logo", "test-results/a-expected.png": png + "old",
	})
	require.NoError(t, os.Symlink("private.png", filepath.Join(root, "out", "link-actual.png")))
	mismatch := func(expected, actual string) evidence.Result {
		if !filepath.IsAbs(actual) {
			actual = filepath.Join(root, actual)
		}
		return evidence.Result{Outcome: evidence.Fail, Attachments: []evidence.Attachment{
			{Name: "a-expected" + filepath.Ext(expected), Path: filepath.Join(root, expected)}, {Name: "a-actual" + filepath.Ext(expected), Path: actual},
		}}
	}
	propose := func(attempts ...evidence.Result) []route.Proposal {
		return draft(t, Options{Root: root}, evidence.RealDefect, failing(attempts...))
	}
	image := mismatch("snapshots/a.png", "out/a-actual.png")

	proposals := propose(image, image)
	path, content := applied(t, root, proposals)
	assert.Equal(t, []string{"baseline", "snapshots/a.png", png + "new"}, []string{string(proposals[0].Kind), path, content})

	proposals = propose(mismatch("snapshots/a.txt", "out/a-actual.txt"))
	_, content = applied(t, root, proposals)
	assert.Equal(t, "Total: 4\n", content)
	assert.Contains(t, proposals[0].Change.Diff, "-Total: 3\n+Total: 4\n")

	for name, attempts := range map[string][]evidence.Result{
		"passed on retry":         {image, {Outcome: evidence.Pass}},
		"different each time":     {image, mismatch("snapshots/a.png", "retry/a-actual.png")},
		"not a baseline":          {mismatch("logo.png", "out/a-actual.png")},
		"a copy of the baseline":  {mismatch("test-results/a-expected.png", "out/a-actual.png")},
		"not a test's output":     {mismatch("snapshots/a.png", "out/private.png")},
		"a link":                  {mismatch("snapshots/a.png", "out/link-actual.png")},
		"outside the repository":  {mismatch("snapshots/a.png", filepath.Join(outside, "a-actual.png"))},
		"another kind of content": {mismatch("snapshots/a.png", "fake/a-actual.png")},
		"holds a secret":          {mismatch("snapshots/a.txt", "token/a-actual.txt")},
	} {
		assert.Empty(t, propose(attempts...), name)
	}
}
