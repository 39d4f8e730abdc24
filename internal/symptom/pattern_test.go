package symptom_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

func fault(message string) symptom.Fault { return symptom.Faults(said(message))[0] }

func TestAPatternCoversWhatWasSeenAndWhatIsNear(t *testing.T) {
	for _, tc := range []struct {
		seen          []string
		text          string
		near, another []string
	}{
		{[]string{"holds 206 bytes, want under 128"}, "holds 206 bytes, want under 128", nil, []string{"holds 207 bytes, want under 128"}},
		{
			[]string{"holds 2727 bytes, want under 128", "holds 206 bytes, want under 128"}, "holds <n> bytes, want under 128",
			[]string{"holds 5414 bytes, want under 128", "holds 1,500 bytes, want under 128"},
			[]string{"holds 5414 bytes, want under 4096", "holds 900000 bytes, want under 128", "holds 0 bytes, want under 128", "holds -300 bytes, want under 128", "holds 3s bytes, want under 128"},
		},
		{
			[]string{"took 104ms, want under 100ms"}, "took <duration>, want under 100ms",
			[]string{"took 0.25s, want under 100ms"}, []string{"took 48.2s, want under 100ms", "took 260ms, want under 200ms"},
		},
		{[]string{"gave up after 5s", "gave up after 1m0s"}, "gave up after <duration>", []string{"gave up after 90 seconds"}, []string{"gave up after 1h0m0s"}},
		{[]string{"took 0:00:01.300000"}, "took <duration>", []string{"took 0:00:02.100000"}, []string{"took 0:40:00.500000"}},
		{[]string{"took PT1.304S"}, "took <duration>", []string{"took PT1.506S"}, []string{"took PT2M1.5S"}},
		{[]string{"over 100 ms by 65 ms"}, "over 100 ms by <duration>", []string{"over 100 ms by 120 ms"}, nil},
		{[]string{"status 502", "status 503"}, "status <n>", []string{"status 500"}, []string{"status 404"}},
		{[]string{"node-1 lags", "node-2 lags"}, "node-<i> lags", []string{"node-0 lags", "node-40 lags"}, []string{"db-1 lags"}},
		{[]string{`no seat "row a" in 3`, `no seat "box" in 3`}, `no seat "<text>" in 3`, []string{`no seat "pit" in 3`}, []string{`no seat "pit" in 4`, `no seat "the whole house is sold" in 3`}},
		{[]string{`"92ms" is not less than "60ms"`}, `"<duration>" is not less than "60ms"`, []string{`"71ms" is not less than "60ms"`}, []string{`"9.2s" is not less than "60ms"`}},
		{[]string{"timed out waiting:\ndb starting", "timed out waiting:\nweb idle\nmail idle"}, "timed out waiting:\n<more>", []string{"timed out waiting:\nqueue full"}, []string{"timed out writing:\ndb starting"}},
		{[]string{"the tag <n> is open"}, "the tag ‹n› is open", nil, []string{"the tag 5 is open"}},
	} {
		p := fault(tc.seen[0]).Pattern()
		for _, next := range tc.seen[1:] {
			var fit symptom.Fit
			p, fit = symptom.Widen(p, fault(next))
			require.NotContains(t, []symptom.Fit{symptom.Unlike, symptom.Covered}, fit, next)
		}
		assert.Equal(t, tc.text, p.Text)
		require.NoError(t, symptom.CheckPattern(p))
		for _, message := range append(tc.seen, tc.near...) {
			assert.True(t, symptom.Covers(p, fault(message)), "%q under %+v", message, p)
		}
		for _, message := range tc.another {
			assert.False(t, symptom.Covers(p, fault(message)), "%q under %+v", message, p)
		}
	}
}

func TestSomeFailuresNeverShareAPattern(t *testing.T) {
	for name, pair := range map[string][2]evidence.Result{
		"other words":          {said("connection refused"), said("connection reset")},
		"another diff":         {said("Not equal:\n- total"), said("Not equal:\n- name")},
		"a wait that compares": {said("Timed out after 1s.\nExpected paid to be open"), said("Timed out after 1s.\nExpected void to be shut")},
		"another selector":     {said(`no element for "#pay"`), said(`no element for "#buy"`)},
		"another locator":      {click("locator('#row1')", 0), click("locator('#row2')", 0)},
		"another assertion":    {sourced(said("a_test.go:9: got 1"), "a_test.go:9", "t.Error(a)"), sourced(said("a_test.go:9: got 2"), "a_test.go:9", "t.Error(b)")},
		"an error after a log": {said("a_test.go:5: timeout is 5s\na_test.go:9: late"), said("a_test.go:5: timeout is 5s\na_test.go:9: wrong")},
	} {
		_, fit := symptom.Widen(patterns(pair[0])[0], symptom.Faults(pair[1])[0])
		assert.Equal(t, symptom.Unlike, fit, name)
	}
}

func TestAFaultyPatternIsNamed(t *testing.T) {
	for want, p := range map[string]evidence.Pattern{
		"give one for each":   {Text: "got <n>"},
		"is no range for <n>": {Text: "got <n>", Seen: []string{"9..1"}},
		"is no range for <d":  {Text: "took <duration>", Seen: []string{"5"}},
		"not a test":          {Text: "<more>"},
	} {
		assert.ErrorContains(t, symptom.CheckPattern(p), want)
		assert.False(t, symptom.Covers(p, fault("got 5")))
	}
	assert.False(t, symptom.Covers(evidence.Pattern{}, fault("")))
}

func TestAPatternInWords(t *testing.T) {
	p := evidence.Pattern{Text: "<n> in <duration>", Seen: []string{"30..60", "90ms"}, At: []string{"a_test.go"}, Assertion: "t.Error(n)"}
	assert.Equal(t, "<n> in <duration>\nwhere <n> is from 10 to 180 (seen: 30..60)\n"+
		"where <duration> is from 30ms to 270ms (seen: 90ms)\nasserted by t.Error(n)\nat a_test.go", symptom.DescribePattern(p))
}

func FuzzWiden(f *testing.F) {
	f.Add(`took 104ms for "a 1" on node-2`, `took 3s for "b" on node-7`)
	f.Add("timed out after 5.01s:\n1 left", "timed out after 5.2s:\nall <n> gone")
	f.Add(`'91ms' -3 1e+9`, `'x' 1,000 2`)
	f.Fuzz(func(t *testing.T, a, b string) {
		first, second := fault(a), fault(b)
		if first.Generic() || first.Cut || symptom.CheckPattern(first.Pattern()) != nil {
			return
		}
		require.True(t, symptom.Covers(first.Pattern(), first), "its own: %+v", first.Pattern())
		if p, fit := symptom.Widen(first.Pattern(), second); fit != symptom.Unlike {
			require.True(t, symptom.Covers(p, first) && symptom.Covers(p, second), "%+v", p)
		}
	})
}
