package main

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/internal/testutil/uipathtest"
)

// TestUiPathScripts gives each script a fake tenant with one failed execution, $EXECUTION.
func TestUiPathScripts(t *testing.T) {
	testenv.SkipIfShort(t)
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/uipath",
		UpdateScripts: *update,
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "tenant": actOnTenant},
		Setup: func(env *testscript.Env) error {
			fake := uipathtest.New(env.T().(testing.TB))
			defer fake.Handover()
			fake.Now = fake.Now.Add(-time.Hour)
			fake.Agent = func(string) (string, error) {
				return `{"label":"real_defect","reasons":["It never failed before."],"citations":["history"]}`, nil
			}
			fake.Execute(uipathtest.Passed("Pay"), uipathtest.Passed("Total"))
			execution := fake.Execute(
				uipathtest.Failed("Pay", "Could not find the user-interface element <webctrl id='pay'/> within the timeout"),
				uipathtest.Failed("Total", "Verification failed: the order total was 41.00, expected 42.00"))
			env.Values["tenant"], env.Values["execution"] = fake, execution
			for name, value := range fake.Env() {
				env.Setenv(name, value)
			}
			env.Setenv("EXECUTION", execution.ID)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv("GIT_CEILING_DIRECTORIES", env.WorkDir)
			return nil
		},
	})
}

// actOnTenant runs "tenant pass TEST", "tenant complete ACTION PERSON", "tenant fail CALL STATUS" or "tenant writes N".
func actOnTenant(ts *testscript.TestScript, _ bool, args []string) {
	fake := ts.Value("tenant").(*uipathtest.Tenant)
	fake.Handover()
	defer fake.Handover()
	switch args[0] {
	case "pass":
		fake.Retry(ts.Value("execution").(*uipathtest.Execution), uipathtest.Passed(args[1]))
	case "complete":
		fake.Complete(fake.Tasks()[0], args[1], args[2])
	case "fail":
		status, err := strconv.Atoi(args[2])
		ts.Check(err)
		fake.Fail(uipathtest.Fault{Call: args[1], Status: status, Times: -1})
	case "writes":
		if got := strconv.Itoa(fake.Writes()); got != args[1] {
			ts.Fatalf("the tenant got %s writes", got)
		}
	default:
		ts.Fatalf("unknown: tenant %s", strings.Join(args, " "))
	}
}
