package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flakewarden/flakewarden/adapters/events"
)

// TestEventScripts gives each script $HOOK, which adds what is rightly signed to the file "posted".
// It refuses all while there is a file "down".
func TestEventScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/events",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			posted, err := os.Create(filepath.Join(env.WorkDir, "posted"))
			if err != nil {
				return err
			}
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				_, missing := os.Stat(filepath.Join(env.WorkDir, "down"))
				if missing == nil || r.Header.Get(events.SignatureHeader) != events.Signature("secret", body) {
					w.WriteHeader(http.StatusServiceUnavailable)
					return
				}
				fmt.Fprintf(posted, "%s\n", body)
			}))
			env.Defer(func() { server.Close(); posted.Close() })
			env.Setenv("HOOK", server.URL+"/key-in-the-path")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv("GIT_CEILING_DIRECTORIES", env.WorkDir)
			return nil
		},
	})
}
