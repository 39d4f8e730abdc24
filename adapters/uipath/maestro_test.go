package uipath_test

import (
	"encoding/json"
	"encoding/xml"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/grounding"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

const processFile = "FlakeTriage.bpmn"

func packageFile(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join("maestro", "FlakeTriage", name))
	require.NoError(t, err)
	return string(data)
}

type element struct {
	XMLName    xml.Name
	ID         string   `xml:"id,attr"`
	Source     string   `xml:"sourceRef,attr"`
	Target     string   `xml:"targetRef,attr"`
	Default    string   `xml:"default,attr"`
	AttachedTo string   `xml:"attachedToRef,attr"`
	Incoming   []string `xml:"incoming"`
	Outgoing   []string `xml:"outgoing"`
	Condition  string   `xml:"conditionExpression"`
	Script     string   `xml:"script"`
}

type process map[string]element

func parseProcess(t *testing.T, source string) process {
	var definitions struct {
		Process struct {
			Elements []element `xml:",any"`
		} `xml:"process"`
	}
	require.NoError(t, xml.Unmarshal([]byte(source), &definitions))
	p := process{}
	for _, e := range definitions.Process.Elements {
		if e.ID != "" {
			p[e.ID] = e
		}
	}
	return p
}

// reaches reports whether any way leads from one element to another, never entering the third.
func (p process) reaches(from, to, avoiding string) bool {
	seen := map[string]bool{avoiding: true}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		if at := queue[0]; !seen[at] {
			seen[at] = true
			for _, e := range p {
				if e.Source == at || e.AttachedTo == at || p[at].Target == e.ID {
					queue = append(queue, e.ID)
				}
			}
		}
	}
	return seen[to] && to != avoiding
}

func TestNoPathHealsWithoutAPerson(t *testing.T) {
	source := packageFile(t, processFile)
	p := parseProcess(t, source)
	require.Equal(t, "userTask", p["Review"].XMLName.Local)
	for id := range p {
		assert.True(t, p.reaches("Start", id, ""), "%s hangs on the one start", id)
	}
	for _, needed := range []string{"Agent", "Verdict", "Label_Review", "Review", "Review_Answer", "Answer_Heal"} {
		assert.False(t, p.reaches("Start", "Heal", needed), "a path to the heal avoids %s", needed)
	}
	assert.Equal(t, `=vars.Var_Verdict == "flaky"`, p["Label_Review"].Condition)
	assert.Equal(t, `=vars.Var_Answer == "Approve"`, p["Answer_Heal"].Condition)
	assert.Equal(t, 1, strings.Count(source, `var="Var_Answer"`), "only the person's task sets the answer")

	shortCut := parseProcess(t, strings.Replace(source, `sourceRef="Label" targetRef="Retry"`, `sourceRef="Label" targetRef="Heal"`, 1))
	assert.True(t, shortCut.reaches("Start", "Heal", "Review"), "the walk would see a short cut")
}

func TestDoubtEscalates(t *testing.T) {
	p := parseProcess(t, packageFile(t, processFile))
	for _, doubt := range []string{p["Label"].Default, p["Answer"].Default, "AgentFault"} {
		assert.Equal(t, []bool{true, false, false}, []bool{p.reaches(doubt, "Escalate", ""), p.reaches(doubt, "Heal", ""), p.reaches(doubt, "Retry", "")}, doubt)
	}
	assert.Equal(t, `=vars.Var_Verdict == "environment"`, p["Label_Retry"].Condition)
	assert.False(t, p.reaches("Start", "Retry", "Label_Retry"))
}

func TestTheProcessKeepsMaestrosRules(t *testing.T) {
	source := packageFile(t, processFile)
	p := parseProcess(t, source)
	for id, e := range p {
		assert.Contains(t, source, `bpmnElement="`+id+`"`, "it is drawn")
		if e.XMLName.Local == "sequenceFlow" {
			assert.Contains(t, p[e.Source].Outgoing, id)
			assert.Contains(t, p[e.Target].Incoming, id)
			assert.Equal(t, len(p[e.Source].Outgoing) > 1 && p[e.Source].Default != id, e.Condition != "", "the condition of %s", id)
		} else {
			assert.Equal(t, e.XMLName.Local == "exclusiveGateway", len(e.Incoming) > 1 || len(e.Outgoing) > 1, "gateways, and only they, join or split: %s", id)
		}
	}
	for _, use := range regexp.MustCompile(`(?:=vars\.|=bindings\.| var=")(\w+)`).FindAllStringSubmatch(source, -1) {
		assert.Contains(t, source, ` id="`+use[1]+`"`, "it is declared")
	}
}

func TestThePackageFilesAgree(t *testing.T) {
	var files struct {
		Name, Main  string
		EntryPoints []struct{ FilePath, UniqueID string }
		Files       map[string]string
	}
	for _, name := range []string{"project.uiproj", "operate.json", "entry-points.json", "bindings_v2.json", "package-descriptor.json"} {
		require.NoError(t, json.Unmarshal([]byte(packageFile(t, name)), &files), name)
	}
	assert.Equal(t, "/content/"+files.Name+".bpmn#Start", files.Main)
	require.Len(t, files.EntryPoints, 1)
	assert.Equal(t, files.Main, files.EntryPoints[0].FilePath)
	assert.Contains(t, packageFile(t, files.Name+".bpmn"), `<uipath:entryPointId value="`+files.EntryPoints[0].UniqueID+`"`)
	for _, name := range files.Files {
		assert.NotEmpty(t, packageFile(t, name))
	}
}

// node runs a module that finds its input in "input", beside the test packages.
func node(t *testing.T, module string, input any) string {
	data, err := json.Marshal(input)
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "node"), "--input-type=module")
	cmd.Dir, cmd.Stdin = filepath.Dir(testenv.NodeModules(t)), strings.NewReader("const input = "+string(data)+";\n"+module)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	return strings.TrimSpace(string(out))
}

func TestTheProcessParsesWithoutWarnings(t *testing.T) {
	source := packageFile(t, processFile)
	assert.Equal(t, "false\ntrue", node(t, `
		import { BpmnModdle } from "bpmn-moddle";
		for (const xml of input) console.log(String((await new BpmnModdle().fromXML(xml)).warnings.length > 0));`,
		[]string{source, strings.Replace(source, `targetRef="Heal"`, `targetRef="Nowhere"`, 1)}))
}

func TestTheVerdictStepDoubts(t *testing.T) {
	given := `{"facts":[{"id":"` + strings.Join([]string{"message", grounding.RetryID, grounding.TestimonyID}, `"},{"id":"`) + `"}]}`
	want := map[string]string{
		`"flaky", ["It passed."], ["retry"]`:           "flaky",
		`"environment", ["The disk."], ["testimony"]`:  "environment",
		`"real_defect", ["It is wrong."], ["message"]`: "real_defect",
		`"flaky", ["It says so."], ["message"]`:        "real_defect",
		`"flaky", ["It passed."], ["retry", "commit"]`: "real_defect",
		`"environment", ["It passed."], ["retry"]`:     "real_defect",
		`"flaky", [" "], ["retry"]`:                    "real_defect",
		`"Flaky", ["It passed."], ["retry"]`:           "real_defect",
		`"flaky", "It passed.", "retry"`:               "real_defect",
		`null, null, null`:                             "real_defect",
	}
	replies := slices.Sorted(maps.Keys(want))
	got := strings.Fields(node(t, `
		const step = new Function("evidence", "label", "reasons", "citations", input.script);
		for (const reply of input.replies) console.log(step(input.given, ...JSON.parse("[" + reply + "]")).response);`,
		map[string]any{"script": parseProcess(t, packageFile(t, processFile))["Verdict"].Script, "given": given, "replies": replies}))
	require.Len(t, got, len(replies))
	for i, reply := range replies {
		assert.Equal(t, want[reply], got[i], reply)
	}
}
