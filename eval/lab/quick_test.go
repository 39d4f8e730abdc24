//go:build unix

package lab

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/rerun"
)

func TestQuickCases(t *testing.T) {
	testenv.SkipIfShort(t)
	for _, framework := range frameworks {
		t.Run(framework, func(t *testing.T) {
			t.Parallel()
			testenv.Program(t, "faketime")
			p := unpack(t, framework)
			cases := slices.DeleteFunc(p.cases, func(c planted) bool { return !c.quick })
			o := rerun.Options{Retries: 1, Shifts: []time.Duration{30 * time.Hour}, Elsewhere: otherHost(t)}
			assessment, result, log := p.judge(t, o, p.command(cases...))
			defer func() {
				if t.Failed() {
					t.Log(log)
				}
			}()

			assert.Empty(t, assessment.Incomplete)
			assert.Equal(t, 1, assessment.ExitCode())
			require.Len(t, assessment.Verdicts, len(cases))
			for _, c := range cases {
				at := slices.IndexFunc(assessment.Verdicts, func(v evidence.Verdict) bool { return strings.Contains(v.Suite, c.name) })
				require.GreaterOrEqual(t, at, 0, c.name)
				v := assessment.Verdicts[at]
				assert.Equal(t, c.kind != string(evidence.Nondeterminism), v.Blocking, c.name)
				if c.kind == defect {
					assert.Equal(t, evidence.RealDefect, v.Label, c.name)
				} else {
					assert.Equal(t, "flaky "+c.kind, string(v.Label)+" "+string(v.Cause), c.name)
				}
				if c.name == "polluted" {
					assert.Contains(t, strings.Join(v.Reasons, " "), "alone")
				}
			}
			assert.True(t, slices.ContainsFunc(result.Run.Results, func(r evidence.Result) bool { return strings.HasSuffix(r.Host, "(ssh)") }))
		})
	}
}

func TestTheLabIsLargeEnough(t *testing.T) {
	kinds := map[string]int{}
	for _, framework := range frameworks {
		for _, c := range unpack(t, framework).cases {
			kinds[c.kind]++
		}
	}
	assert.Len(t, kinds, 4)
	assert.GreaterOrEqual(t, kinds[defect], 20)
	assert.GreaterOrEqual(t, kinds["nondeterminism"]+kinds["time"]+kinds["shared_state"], 40)
}
