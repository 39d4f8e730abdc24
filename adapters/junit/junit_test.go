package junit_test

import (
	"bytes"
	"fmt"
	"testing"

	peer "github.com/joshdk/go-junit"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/junit"
)

func BenchmarkRead(b *testing.B) {
	const suites, perSuite = 500, 200
	doc := []byte("<testsuites>\n")
	for s := range suites {
		doc = fmt.Appendf(doc, "<testsuite name=\"example.com/shop/svc%d\">\n", s)
		for i := range perSuite {
			body := ""
			if i == 0 {
				body = `<failure message="got 3, want 4">got 3, want 4</failure>`
			}
			doc = fmt.Appendf(doc, "<testcase classname=\"example.com/shop/svc%d\" name=\"TestOrderLifecycle%d\" time=\"0.25\">%s</testcase>\n", s, i, body)
		}
		doc = append(doc, "</testsuite>\n"...)
	}
	doc = append(doc, "</testsuites>"...)
	b.Run("flakewarden", func(b *testing.B) {
		for b.Loop() {
			run, err := junit.Read(b.Context(), bytes.NewReader(doc))
			require.NoError(b, err)
			require.Equal(b, suites*perSuite, len(run.Results))
		}
	})
	b.Run("go-junit", func(b *testing.B) {
		for b.Loop() {
			_, err := peer.Ingest(doc)
			require.NoError(b, err)
		}
	})
}
