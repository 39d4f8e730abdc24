package junit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/junit"
)

func TestGoRetries(t *testing.T) {
	const (
		attr     = `=== ATTR  TestA flakewarden.retried.1 {"message":"locked"}`
		property = `<properties><property name="flakewarden.retried" value="locked"/></properties>`
	)
	open := `=== ATTR  TestA flakewarden.retried {"message":"` + strings.Repeat("x", 1000)
	for name, c := range map[string]struct{ cases, want string }{
		"property":         {`<testcase name="TestA">` + property + `</testcase>`, "TestA:fail+ TestA:pass"},
		"line":             {`<testcase name="TestA"><system-out>` + attr + `</system-out></testcase>`, "TestA:fail+ TestA:pass"},
		"both":             {`<testcase name="TestA">` + property + `<system-out>` + attr + `</system-out></testcase>`, "TestA:fail+ TestA:pass"},
		"in another test":  {`<testcase name="TestB"><system-out>` + attr + `</system-out></testcase><testcase name="TestA"/>`, "TestB:pass TestA:fail+ TestA:pass"},
		"in the suite":     {`<testcase name="TestA"/><system-out>` + attr + `</system-out>`, "TestA:fail+ TestA:pass"},
		"of no test":       {`<testcase name="TestB"><system-out>` + attr + `</system-out></testcase>`, "TestB:pass"},
		"another key":      {`<testcase name="TestA"><system-out>=== ATTR  TestA flakewarden.retriedness 1</system-out></testcase>`, "TestA:pass"},
		"logged":           {`<testcase name="TestA"><system-out>    ` + attr + `</system-out></testcase>`, "TestA:pass"},
		"not of Go":        {`<testcase name="test_a">` + property + `</testcase>`, "test_a:pass"},
		"before a failure": {`<testcase name="TestA"><failure message="Failed">` + attr + "\nwrong</failure></testcase>", "TestA:fail+ TestA:fail(wrong)"},
		"around a failure": {`<testcase name="TestA"><failure message="Failed">` + open + "\nwrong\n\"}</failure></testcase>", "TestA:fail+ TestA:fail(wrong\n\"})"},
		"of a lost test":   {`<testcase name="TestB"><failure message="Failed">panic: no&#10;&#10;goroutine 1 [running]:&#10;p.TestB()&#10;&#9;b_test.go:3&#10;testing.tRunner.func1</failure></testcase><testcase name="TestA"><error message="No test result found">` + attr + `</error></testcase>`, "TestB:fail(panic: no) TestA:fail+ :fail(cut short: TestB ended the process, losing 1 test)"},
	} {
		run, err := junit.Read(t.Context(), strings.NewReader(`<testsuite name="p">`+c.cases+`</testsuite>`))
		require.NoError(t, err, name)
		var got []string
		for _, r := range run.Results {
			switch attempt := fmt.Sprint(r.Name, ":", r.Outcome); {
			case r.Retried:
				got = append(got, attempt+"+")
			case r.Message != "":
				got = append(got, attempt+"("+r.Message+")")
			default:
				got = append(got, attempt)
			}
		}
		assert.Equal(t, c.want, strings.Join(got, " "), name)
	}
}
