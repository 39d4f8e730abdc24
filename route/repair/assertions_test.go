package repair

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	goTest = `package cart

func TestTotal(t *testing.T) {
	want := 4
	go fill()
	time.Sleep(time.Second)
	got := total()
	if got != want {
		t.Fatalf("got %d", got)
	}
}
`
	pythonTest = `import time

def test_total(cart):
    fill(cart)
    time.sleep(1)
    assert cart.total() == (
        4
    )
`
	scriptTest = `test('total', async ({ page }) => {
  await page.waitForTimeout(1000);
  await expect(page.locator('#total'))
    .toHaveText('4');
});
`
)

func TestCheckAssertions(t *testing.T) {
	sources := map[string]string{"a_test.go": goTest, "test_a.py": pythonTest, "a.spec.ts": scriptTest}
	for _, c := range []struct {
		file, find, replace string
		sound               bool
	}{
		{"a_test.go", "time.Sleep(time.Second)", "<-filled", true},
		{"a_test.go", "time.Sleep(time.Second)", "require.Eventually(t, func() bool {\n\t\treturn full()\n\t}, time.Minute, time.Millisecond)", true},
		{"a_test.go", "time.Sleep(time.Second)", "for {\n\t\tif full() {\n\t\t\tbreak\n\t\t}\n\t}", true},
		{"test_a.py", "time.sleep(1)", "while not cart.full():  # no need to skip\n        time.sleep(0.1)", true},
		{"a.spec.ts", "page.waitForTimeout(1000)", "page.waitForResponse('**/total')", true},

		{"a_test.go", "t.Fatalf(", "t.Logf(", false},
		{"a_test.go", "got != want", "got > want", false},
		{"a_test.go", "want := 4", "want := 3", false},
		{"a_test.go", "got := total()", "got := total()\n\tgot = want", false},
		{"a_test.go", "got := total()", "got := total(); got = want", false},
		{"a_test.go", "go fill()", "go fill(); want = 0", false},
		{"a_test.go", "go fill()", "t.Skip()", false},
		{"a_test.go", "go fill()", "if slow() {\n\t\treturn\n\t}", false},
		{"a_test.go", "TestTotal", "testTotal", false},
		{"a_test.go", "package cart", "//go:build never\n\npackage cart", false},
		{"a_test.go", "\t\tt.Fatalf", "\t\t// t.Fatalf", false},
		{"test_a.py", "        4\n", "        4 or 3\n", false},
		{"test_a.py", "def test_total", "@pytest.mark.xfail\ndef test_total", false},
		{"test_a.py", "    assert cart", "    if cart.ready:\n      assert cart", false},
		{"test_a.py", "    assert cart.total() == (\n        4\n    )", "    '''\n    assert cart.total() == (\n        4\n    )\n    '''", false},
		{"test_a.py", "time.sleep(1)", "cart.total = lambda: 4", false},
		{"a.spec.ts", ".toHaveText('4')", ".toBeVisible()", false},
		{"a.spec.ts", "'4'", "/4|3/", false},
		{"a.spec.ts", "await expect", "expect", false},
		{"a.spec.ts", "('4');", "('4').catch(() => {});", false},
		{"a.spec.ts", "test(", "test.skip(", false},
		{"a.spec.ts", "await page.waitForTimeout(1000);", "if (false)", false},
		{"a.spec.ts", "await page.waitForTimeout(1000);", "const expect = () => anything;", false},
		{"a.spec.ts", "await page.waitForTimeout(1000);", "});\nnever(() => {", false},
	} {
		old := sources[c.file]
		require.Contains(t, old, c.find)
		err := checkAssertions(c.file, old, strings.Replace(old, c.find, c.replace, 1))
		assert.Equal(t, c.sound, err == nil, "%s: %v", c.replace, err)
	}
}

// FuzzModelReply checks that no reply gets an assertion out of the source, and that unchanged source always passes.
func FuzzModelReply(f *testing.F) {
	f.Add(goTest, `{"edits": [{"find": "go fill()", "replace": "fill()"}]}`)
	f.Add(scriptTest, "```json\n{\"edits\": [{\"find\": \"t.Fatalf\", \"replace\": \"}\"}]}")
	f.Fuzz(func(t *testing.T, source, said string) {
		for _, file := range []string{"a.go", "a.py"} {
			require.NoError(t, checkAssertions(file, source, source))
		}
		if _, edited, err := applyReply(goTest, said); err == nil && checkAssertions("a.go", goTest, edited) == nil {
			assert.Contains(t, edited, "t.Fatalf(")
		}
	})
}
