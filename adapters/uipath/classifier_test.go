package uipath_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/uipath"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/grounding"
	"github.com/flakewarden/flakewarden/internal/testutil/uipathtest"
)

var update = flag.Bool("update", false, "rewrite the agent's prompt and output schema")

func TestTheShippedAgentHasTheSharedPrompt(t *testing.T) {
	for name, want := range map[string]string{"agent/system-prompt.txt": grounding.Instructions, "agent/output-schema.json": grounding.ReplySchema} {
		if *update {
			require.NoError(t, os.WriteFile(name, []byte(want+"\n"), 0o644))
		}
		got, err := os.ReadFile(name)
		require.NoError(t, err)
		assert.Equal(t, want+"\n", strings.ReplaceAll(string(got), "\r\n", "\n"), "run: go test ./adapters/uipath -update")
	}
}

const blamesTheDisk = `{"label":"environment","reasons":["The disk is full."],"citations":["testimony"]}`

func newClassifier(t *testing.T, fake *uipathtest.Tenant, timeout time.Duration) *uipath.Classifier {
	c, err := uipath.NewClassifier(uipath.ClassifierConfig{Tenant: uipath.Tenant(fake.Config()), Agent: uipathtest.AgentName, Timeout: timeout})
	require.NoError(t, err)
	return c
}

// judge puts a failure that the scorer leaves open to the classifier.
func judge(t *testing.T, c flakewarden.Classifier, stack string) evidence.Verdict {
	engine, err := flakewarden.New(flakewarden.WithClassifier(c))
	require.NoError(t, err)
	a, err := engine.Judge(t.Context(), evidence.Run{Results: []evidence.Result{{
		Test: evidence.Test{Suite: "SHOP:1", Name: "Export"}, Outcome: evidence.Fail, Message: "write /data/out.csv: no space left on device", Stack: stack,
	}}})
	require.NoError(t, err)
	return a.Verdicts[0]
}

func TestTheAgentsAnswer(t *testing.T) {
	for name, tc := range map[string]struct {
		output string
		fault  error
		faults []uipathtest.Fault
		// doubt is part of the reason for a real defect, or empty if the answer stands.
		doubt string
	}{
		"grounded":              {output: blamesTheDisk},
		"in a file":             {output: blamesTheDisk + strings.Repeat(" ", 20_000)},
		"after a lost reply":    {output: blamesTheDisk, faults: []uipathtest.Fault{{Call: "StartJobs", Status: 503, Committed: true}}},
		"after a 429":           {output: blamesTheDisk, faults: []uipathtest.Fault{{Call: "StartJobs", Status: 429}}},
		"from an unknown state": {output: blamesTheDisk, faults: []uipathtest.Fault{{Call: "Jobs(", Status: 200, Body: `{"State":"Hibernating"}`}}},
		"a fault":               {fault: errors.New("out of agent units"), doubt: "ended as Faulted: out of agent units"},
		"stopped":               {faults: []uipathtest.Fault{{Call: "Jobs(", Status: 200, Body: `{"State":"Stopped"}`}}, doubt: "ended as Stopped"},
		"no output":             {faults: []uipathtest.Fault{{Call: "Jobs(", Status: 200, Body: `{"State":"Successful"}`}}, doubt: "has no output"},
		"no state":              {faults: []uipathtest.Fault{{Call: "Jobs(", Status: 200, Body: `{}`}}, doubt: "unexpected reply"},
		"prose":                 {output: `"It looks flaky."`, doubt: "classifier failed"},
		"an invented citation":  {output: strings.Replace(blamesTheDisk, "testimony", "status-page", 1), doubt: "classifier failed"},
		"ungrounded":            {output: `{"label":"flaky","reasons":["It says so."],"citations":["message"]}`, doubt: "classifier failed"},
	} {
		t.Run(name, func(t *testing.T) {
			fake := uipathtest.New(t)
			fake.Agent = func(string) (string, error) { return tc.output, tc.fault }
			fake.Fail(tc.faults...)
			v := judge(t, newClassifier(t, fake, 0), "")
			if tc.doubt == "" {
				assert.Equal(t, []any{evidence.Environment, evidence.ByClassifier}, []any{v.Label, v.DecidedBy}, v.Reasons)
			} else {
				assert.Equal(t, evidence.RealDefect, v.Label)
				assert.Contains(t, v.Reasons[0], tc.doubt)
			}
			assert.Len(t, fake.Jobs(), 1)
		})
	}
}

func TestTheInputFitsAJobAndItsSchema(t *testing.T) {
	fake := uipathtest.New(t)
	fake.Agent = func(string) (string, error) { return blamesTheDisk, nil }
	assert.Equal(t, evidence.Environment, judge(t, newClassifier(t, fake, 0), strings.Repeat(`<"😀">`, 10_000)).Label)

	var input map[string]any
	require.NoError(t, json.Unmarshal([]byte(fake.Jobs()[0].Input), &input))
	data, err := os.ReadFile("agent/input-schema.json")
	require.NoError(t, err)
	var schema openapi3.Schema
	require.NoError(t, json.Unmarshal(data, &schema))
	require.NoError(t, schema.VisitJSON(input))
	assert.Contains(t, input["evidence"], `"id":"testimony"`)
}

func TestAJobThatIsGivenUpOnIsStopped(t *testing.T) {
	fake := uipathtest.New(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	fake.Agent = func(string) (string, error) { cancel(); return "", nil }
	_, err := newClassifier(t, fake, 0).Classify(ctx, &evidence.Case{})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, "Stopped", fake.Jobs()[0].State)
}

func TestATimeOutIsADefect(t *testing.T) {
	fake := uipathtest.New(t)
	fake.Agent = func(string) (string, error) { return "", nil }
	v := judge(t, newClassifier(t, fake, 50*time.Millisecond), "")
	assert.Equal(t, evidence.RealDefect, v.Label)
	assert.Contains(t, v.Reasons[0], "deadline exceeded")
}

func TestAStartThatMayHaveGotThroughIsNotRepeated(t *testing.T) {
	fake := uipathtest.New(t)
	fake.Fail(uipathtest.Fault{Call: "StartJobs", Status: 504})
	assert.Equal(t, evidence.RealDefect, judge(t, newClassifier(t, fake, 0), "").Label)
	assert.Equal(t, 1, fake.Calls("StartJobs"))
}

func TestNoModelLibraryIsLinked(t *testing.T) {
	deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".", "../testmanager").Output()
	require.NoError(t, err)
	assert.Contains(t, string(deps), "internal/grounding")
	assert.NotContains(t, string(deps), "langchaingo")
}
