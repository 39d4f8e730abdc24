package rules

import (
	"fmt"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

const maxComplexity = 10

func complexity() *Rule {
	return &Rule{
		ID: "complexity", Category: Complexity, Summary: "The test has a cyclomatic complexity over 10",
		Fix: "Split it into tests that each take one path",
		check: func(t *syntax.Test, report reporter) {
			if paths := t.Node.Complexity(); paths > maxComplexity {
				const reason = "Has a cyclomatic complexity of %d, so runs can differ in which path they take."
				report(t.Node, Low, 1, fmt.Sprintf(reason, paths))
			}
		},
	}
}
