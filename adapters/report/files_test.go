package report_test

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

func gzipped(t testing.TB, content string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, content)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return packed.String()
}

func archived(t *testing.T, kind, name, content string) string {
	var packed strings.Builder
	files := fstest.MapFS{name: {Data: []byte(content)}}
	if kind == "zip" {
		w := zip.NewWriter(&packed)
		require.NoError(t, w.AddFS(files))
		require.NoError(t, w.Close())
	} else {
		w := tar.NewWriter(&packed)
		require.NoError(t, w.AddFS(files))
		require.NoError(t, w.Close())
	}
	return packed.String()
}

func readFolder(t *testing.T, files map[string]string) (evidence.Run, error) {
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, files)
	return report.ReadFiles(t.Context(), dir)
}

// unreadFormats has, in each, a test "adds" that failed.
var unreadFormats = map[string]string{
	"tap.txt":       "> shop test\n\nTAP version 13\n    not ok 1 - adds\nnot ok 1 - cart\nnot ok 2 - pays # TODO\n1..2\n",
	"bats":          "1..1\nnot ok 1 adds\n",
	"mocha.json":    `{"stats":{},"tests":[{"title":"adds","fullTitle":"C adds","err":{"message":"x"}}]}`,
	"rspec.json":    `{"version":"3","examples":[{"description":"adds","full_description":"C adds","status":"failed"}]}`,
	"cucumber.json": `[{"name":"C","elements":[{"name":"adds","steps":[{"name":"a step","result":{"status":"failed"}}]}]}]`,
	"pytest.json":   `{"collectors":[{"nodeid":"","outcome":"passed"}],"tests":[{"nodeid":"c.py::adds","outcome":"failed"}]}`,
	"wdio.json":     `{"suites":[{"name":"C","tests":[{"name":"adds","state":"failed"}]}]}`,
	"gtest.json":    `{"testsuites":[{"name":"C","testsuite":[{"name":"adds","result":"COMPLETED","failures":[{"failure":"x"}]}]}]}`,
	"cargo.jsonl":   `{"type":"test","event":"started","name":"c::adds"}` + "\n" + `{"type":"test","name":"c::adds","event":"failed"}`,
	"xunit.xml":     `<assemblies><assembly><collection><test name="C.adds" result="Fail"/></collection></assembly></assemblies>`,
	"nunit2.xml":    `<test-results><test-suite name="C" result="Failure"><test-case name="C.adds" success="False"/></test-suite></test-results>`,
	"testng.xml":    `<testng-results><test-method name="open" is-config="true" status="PASS"/><test-method name="adds" status="FAIL"/></testng-results>`,
	"catch.xml":     `<Catch2TestRun><TestCase name="adds"><OverallResult success="false"/></TestCase></Catch2TestRun>`,
	"qt.xml":        `<TestCase name="C"><TestFunction name="adds"><Incident type="fail"/></TestFunction></TestCase>`,
	"wrapped.xml":   `<all><testsuite><testcase name="adds"><failure/></testcase></testsuite></all>`,
}

func TestResultsThatAreNotReadAreRefusedUnlessATwinHasThem(t *testing.T) {
	files := map[string]string{
		"all.zip":        archived(t, "zip", "out/r.xml", suiteOf("", "-adds")),
		"all.tar":        archived(t, "tar", "r.json", events("fail adds,fail")),
		"all.tgz":        gzipped(t, archived(t, "tar", "r.xml", suiteOf("", "-adds"))),
		"packed.json.gz": gzipped(t, unreadFormats["mocha.json"]),
	}
	maps.Copy(files, unreadFormats)
	for name, content := range files {
		for _, beside := range []string{"other", "adds", "-other"} {
			run, err := readFolder(t, map[string]string{name: content, "read.xml": suiteOf("", beside)})
			assert.ErrorIs(t, err, report.ErrFormat, "%s beside %s", name, beside)
			assert.Contains(t, run.Incomplete, name+": it holds test results")
		}
		run, err := readFolder(t, map[string]string{name: content, "read.xml": suiteOf("", "-adds")})
		assert.NoError(t, err, name)
		assert.Equal(t, "adds:fail", outline(run), name)
	}
}

func TestOtherFilesArePassedOver(t *testing.T) {
	run, err := readFolder(t, map[string]string{
		"read.xml":             suiteOf("", "a"),
		"CartTest.txt":         "Tests run: 1, Failures: 0",
		"failsafe-summary.xml": `<failsafe-summary result="255"><completed>1</completed><failures>0</failures></failsafe-summary>`,
		"jacoco.xml.gz":        gzipped(t, `<report name="tests"><class name="CartTest"><counter type="LINE"/></class></report>`),
		"lint.xml":             `<checkstyle><file name="a_test.go"><error severity="error"/></file></checkstyle>`,
		".last-run.json":       `{"status":"failed","failedTests":["1"]}`,
		"reply.json":           `{"latest":{"name":"order","status":"failed"}}`,
		"server.log":           "starting\nTAP version 13\nok 1\n",
		"server.log.gz":        gzipped(t, "starting")[:12],
		"shot.png":             "\x89PNG\r\n\x1a\n\x00\x00",
		"index.html":           `<table class="tests"><testcase name="a"/></table>`,
		"trace.zip":            archived(t, "zip", "resources/1.json", unreadFormats["rspec.json"]),
	})
	require.NoError(t, err)
	assert.Equal(t, "a:pass", outline(run))
}

func TestGzippedReports(t *testing.T) {
	for format, s := range samples {
		packed := gzipped(t, s.input)
		run, err := readFolder(t, map[string]string{"r.json.gz": packed, "r.json": s.input})
		require.NoError(t, err, format)
		assert.Equal(t, s.want, outline(run), format)
		for _, end := range []int{5, len(packed) / 2, len(packed) - 1} {
			_, err = readFolder(t, map[string]string{"r.json.gz": packed[:end]})
			assert.ErrorIs(t, err, report.ErrCutOff, "%s cut at %d", format, end)
		}
	}
}

func TestLinkedFoldersAreReadOnce(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{"out/a.xml": suiteOf("", "a"), "far/b.xml": suiteOf("", "-b"), "outside.xml": suiteOf("", "c")})
	for link, target := range map[string]string{"out/first": "../far", "out/logs": "../far", "out/up": "..", "far/back": "../out", "out/gone": "nowhere"} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	for pattern, want := range map[string]string{"out": "a:pass b:fail", "out/**/*.xml": "a:pass b:fail", "out/**/logs/*.xml": "b:fail"} {
		run, err := report.ReadFiles(t.Context(), filepath.Join(dir, pattern))
		require.NoError(t, err, pattern)
		assert.Equal(t, want, outline(run), pattern)
	}

	require.NoError(t, os.Symlink("nowhere", filepath.Join(dir, "out/gone.xml")))
	_, err := report.ReadFiles(t.Context(), filepath.Join(dir, "out"))
	assert.ErrorContains(t, err, "gone.xml")
}

func FuzzFileInAFolder(f *testing.F) {
	for _, content := range unreadFormats {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		run, err := readFolder(t, map[string]string{"found": content, "read.xml": suiteOf("", "-a")})
		require.NotEmpty(t, run.Failed())
		if err != nil {
			require.NotEmpty(t, run.Incomplete)
		}
	})
}

func TestResultsAreFoundLateInADocumentAndWithoutNames(t *testing.T) {
	for _, content := range []string{
		`{"collectors":[` + strings.Repeat(`{"nodeid":"a.py"},`, 20_000) + `{}],"tests":[{"nodeid":"b","outcome":"failed"}]}`,
		`{"method":"onBegin"}` + "\n" + `{"method":"onTestEnd","params":{"result":{"status":"failed"}}}`,
	} {
		_, err := readFolder(t, map[string]string{"other.json": content, "read.xml": suiteOf("", "-a")})
		assert.ErrorIs(t, err, report.ErrFormat)
	}
}
