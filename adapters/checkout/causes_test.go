package checkout_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
)

const sleepyTest = `package cart

import "time"

func TestTotal(t *testing.T) {
	time.Sleep(time.Second)
	fill()
	if !full {
		t.Fatal("empty")
	}
	pay(); time.Sleep(time.Second)
	require.True(t, paid)
	send(); time.Sleep(time.Second)
	require.True(t, sent)
	finish(); time.Sleep(time.Second)
	require.True(t, done)
}
`

var causeLine = regexp.MustCompile(`Possible cause at cart_test.go:(\d+)`)

func TestAPossibleCauseIsOneThatTheTestReached(t *testing.T) {
	const trace = "cart.TestTotal(0xc0)\n\t/build/cart_test.go:7 +0x1d"
	for name, c := range map[string]struct {
		messages []string
		want     string
	}{
		"worse findings come later": {[]string{"cart_test.go:9: empty"}, "6"},
		"two attempts":              {[]string{"cart_test.go:9: empty", "cart_test.go:12: unpaid"}, "11 6"},
		"a panic":                   {[]string{"panic: no cart\n" + trace}, "6"},
		"another file's line":       {[]string{"mail_test.go:9: empty"}, "11 13 15"},
		"an attempt with no line":   {[]string{"cart_test.go:9: empty", "slow"}, "11 13 15"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, t.TempDir(), files{"go.mod": "module cart\n", "cart_test.go": sleepyTest})
			e, err := s.load().Open(t.Context())
			require.NoError(t, err)
			defer e.Close()
			test := evidence.Test{Suite: "cart", Name: "TestTotal"}
			run := evidence.Run{Commit: "c1", Results: []evidence.Result{{Test: test, Outcome: evidence.Pass}}}
			_, err = e.Triage(t.Context(), run)
			require.NoError(t, err)
			run.Results = nil
			for _, message := range c.messages {
				run.Results = append(run.Results, evidence.Result{Test: test, Outcome: evidence.Fail, Message: message})
			}
			a, err := e.Triage(t.Context(), run)
			require.NoError(t, err)
			var lines []string
			for _, m := range causeLine.FindAllStringSubmatch(strings.Join(a.Verdicts[0].Reasons, "\n"), -1) {
				lines = append(lines, m[1])
			}
			assert.Equal(t, c.want, strings.Join(lines, " "), a.Verdicts[0].Reasons)
		})
	}
}
