package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// served is a running serve command.
type served struct {
	t    *testing.T
	url  string
	stop func()
}

// inEmptyFolder moves the test away from the checkout and the user's settings.
func inEmptyFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	t.Setenv("FLAKEWARDEN_DB", "")
	t.Setenv("FLAKEWARDEN_TOKENS", "")
	testenv.WriteFiles(t, ".", files)
}

func startServe(t *testing.T, args ...string) served {
	ctx, cancel := context.WithCancel(t.Context())
	out, in := io.Pipe()
	root := (&app{stdout: in, stderr: io.Discard}).rootCommand()
	root.SetArgs(append([]string{"serve", "--addr", "127.0.0.1:0"}, args...))
	done := make(chan error, 1)
	go func() {
		err := root.ExecuteContext(ctx)
		in.CloseWithError(err)
		done <- err
	}()
	stop := sync.OnceFunc(func() { cancel(); assert.NoError(t, <-done) })
	t.Cleanup(stop)
	line, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	return served{t, regexp.MustCompile(`http://\S+`).FindString(line), stop}
}

func (s served) ask(method, path, token string) (int, string) {
	r, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, nil)
	require.NoError(s.t, err)
	r.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(r)
	require.NoError(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return response.StatusCode, string(body)
}

func (s served) read(path string) string {
	status, body := s.ask(http.MethodGet, path, "")
	require.Equal(s.t, http.StatusOK, status, body)
	return body
}

func TestServeTriagesTheBundledHistoryOnce(t *testing.T) {
	testenv.SkipIfShort(t)
	history, err := filepath.Abs("../../examples/demo/history.jsonl")
	require.NoError(t, err)
	inEmptyFolder(t, nil)
	s := startServe(t, "--history", history)
	overview, audit := s.read("api/v1/overview"), s.read("api/v1/audit")
	assert.Regexp(t, `"flaky":[1-9]`, overview)
	assert.Regexp(t, `"pending":[1-9]`, overview)
	assert.Contains(t, s.read(""), "TestPaymentWebhook")
	s.stop()

	s = startServe(t, "--history", history)
	assert.Equal(t, overview, s.read("api/v1/overview"))
	assert.Equal(t, audit, s.read("api/v1/audit"))
}

func TestServeBehindAProxyNeedsATokenToRead(t *testing.T) {
	inEmptyFolder(t, map[string]string{"tokens.txt": "\ufeff# Metrics\r\nscraper: fedcba9876543210 :Read-Only\r\n"})
	t.Setenv("FLAKEWARDEN_TOKENS", "a@example.com:0123456789abcdef, b@example.com:0123456789abcdeg")
	s := startServe(t, "--allow-host", "flakes.example.com", "--tokens-file", "tokens.txt")
	for token, want := range map[string][2]int{"": {401, 401}, "fedcba9876543210": {200, 403}, "0123456789abcdeg": {200, 404}} {
		reading, _ := s.ask(http.MethodGet, "metrics", token)
		deciding, _ := s.ask(http.MethodPost, "decide", token)
		assert.Equal(t, want, [2]int{reading, deciding}, token)
	}
}

func TestServeListsTheQuarantineFileAsTheCommandDoes(t *testing.T) {
	inEmptyFolder(t, nil)
	const entry = "  - {suite: %s, name: TestTotal, signature: 5d41402abc4b2a76, approved_by: a@example.com, approved_at: %s, expires: %s}\n"
	from, until := time.Now().AddDate(0, 0, -2).Format(time.DateOnly), time.Now().AddDate(0, 0, 9).Format(time.DateOnly)
	repo := gittest.New(t)
	repo.Commit("a@example.com", "Quarantine two failures", map[string]string{
		".flakewarden-quarantine.yaml": "quarantines:\n" + fmt.Sprintf(entry, "cart", from, until) + fmt.Sprintf(entry, "billing", from, until),
		".flakewarden.yaml":            "never_quarantine: [billing]\n",
	})
	t.Chdir(repo.Dir)
	listed := startServe(t).read("api/v1/quarantines")
	assert.Regexp(t, `"suite":"cart".*"source":"file".*"total":1,`, listed)
}

const sleepyTest = "package a\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\n\nfunc TestA(t *testing.T) {\n\tgo work()\n\ttime.Sleep(time.Second)\n\tt.Fatal(done)\n}\n"

func TestServeScansThePathsGiven(t *testing.T) {
	inEmptyFolder(t, map[string]string{"a/a_test.go": sleepyTest})
	s := startServe(t, "--scan", "./...")
	assert.Contains(t, s.read("scan"), "a/a_test.go:10")
	assert.Contains(t, s.read("source?file=a/a_test.go"), "go work()")
}

func TestAScanResultCannotLeadOutOfTheFolder(t *testing.T) {
	inEmptyFolder(t, map[string]string{"outside.txt": "not for the dashboard", "checkout/a_test.go": sleepyTest})
	absolute, err := filepath.Abs("outside.txt")
	require.NoError(t, err)
	t.Chdir("checkout")
	outside := []string{"../outside.txt", filepath.ToSlash(absolute)}
	result := `{"findings": [], "tests": [{"file": "a_test.go"}, {"file": "` + strings.Join(outside, `"}, {"file": "`) + `"}]}`
	require.NoError(t, os.WriteFile("scan.json", []byte(result), 0o600))

	s := startServe(t, "--scan-result", "scan.json")
	assert.Contains(t, s.read("source?file=a_test.go"), "go work()")
	for _, file := range outside {
		assert.NotContains(t, s.read("source?file="+url.QueryEscape(file)), "not for the dashboard")
	}
}
