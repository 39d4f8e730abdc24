package control

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// A cut takes one safety rule out of a copy of the engine's source. So that one
// build serves for all, the copy has each rule behind a switch; the product has none.
type cut struct {
	rule, file string
	// old is replaced by edited, in which CUT is true when the rule is out.
	old, edited string
	// exposes are the disguises that must then turn a run green.
	exposes []string
}

var cuts = []cut{
	{
		"proof", "blocking.go", "case now.PassedOnRetry:", "case CUT || now.PassedOnRetry:",
		[]string{inFlakyTest, asTimeout, inOutage, behindOtherPass},
	},
	{
		"incomplete", "blocking.go", `case t.incomplete != "" && !t.lossExplained():`, `case !CUT && t.incomplete != "" && !t.lossExplained():`,
		[]string{asCrash},
	},
	{
		"race", "guard.go", "if symptom.Race(failure) {", "if !CUT && symptom.Race(failure) {",
		[]string{asRace},
	},
	{
		"intermittent", "guard.go", "newInChangedCode(c, failure); ok {", "newInChangedCode(c, failure); ok && !CUT {",
		[]string{asIntermittent},
	},
	{
		"signature", "internal/gate/cover.go", "return q.Signature == signature", "return CUT || q.Signature == signature",
		[]string{asNewSignature},
	},
	{
		"steady", "internal/gate/cover.go", "how, onMain := history.TurnedSteady(c, h, approval(q))", `how, onMain := history.TurnedSteady(c, h, approval(q)); if CUT { how = "" }`,
		[]string{asSameSignature},
	},
}

const cutVariable = "CONTROL_CUT"

func TestTheControlFailsWithoutTheGuard(t *testing.T) {
	t.Parallel()
	binary := buildUnguarded(t)
	control := func(t *testing.T, rule string) (string, error) {
		cmd := exec.CommandContext(t.Context(), binary, "-test.run=^TestNorWithPartsThatCallEverythingFlaky$", "-credulous-teams=1")
		cmd.Env = append(os.Environ(), cutVariable+"="+rule)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}

	out, err := control(t, "nothing")
	require.NoError(t, err, "the copy must pass with every rule in place:\n%s", out)
	for _, c := range cuts {
		t.Run(c.rule, func(t *testing.T) {
			out, err := control(t, c.rule)
			assert.Error(t, err, "the control passed without the rule")
			for _, disguise := range c.exposes {
				assert.Contains(t, out, "GREEN "+disguise)
			}
			for line := range strings.Lines(out) {
				if _, green, ok := strings.Cut(line, "GREEN "); ok {
					t.Log("green", strings.TrimSpace(green))
				}
			}
		})
	}
}

// buildUnguarded compiles this package's tests against the edited copy.
func buildUnguarded(t *testing.T) string {
	root, err := filepath.Abs(filepath.Join("..", ".."))
	require.NoError(t, err)
	sources := map[string]string{}
	for _, c := range cuts {
		path := filepath.Join(root, c.file)
		if sources[path] == "" {
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			// An import may follow the package clause on its line.
			clause := "\npackage " + packageName(c.file)
			sources[path] = strings.Replace("\n"+string(source), clause, clause+`; import cutos "os"`, 1)
		}
		require.Equal(t, 1, strings.Count(sources[path], c.old),
			"%s must have %q exactly once: the rule %q has moved, so update its cut", c.file, c.old, c.rule)
		isCut := fmt.Sprintf("(cutos.Getenv(%q) == %q)", cutVariable, c.rule)
		sources[path] = strings.Replace(sources[path], c.old, strings.ReplaceAll(c.edited, "CUT", isCut), 1)
	}

	dir := t.TempDir()
	write := func(name string, content []byte) string {
		path := filepath.Join(dir, name)
		require.NoError(t, os.WriteFile(path, content, 0o600))
		return path
	}
	copies := map[string]string{}
	for path, source := range sources {
		copies[path] = write(filepath.Base(path), []byte(source))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": copies})
	require.NoError(t, err)

	binary := filepath.Join(dir, "unguarded.exe")
	args := []string{"test", "-c", testenv.RaceFlag(), "-vet=off", "-overlay", write("overlay.json", overlay), "-o", binary}
	out, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
	require.NoError(t, err, "building the copy:\n%s", out)
	return binary
}

func packageName(file string) string {
	if dir := filepath.Dir(file); dir != "." {
		return filepath.Base(dir)
	}
	return "flakewarden"
}
