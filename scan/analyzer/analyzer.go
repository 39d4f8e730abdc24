// Package analyzer offers scan's rules for Go as a go/analysis Analyzer, for go
// vet and other drivers. It needs no cgo.
package analyzer

import (
	"context"
	"fmt"
	"go/ast"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/flakewarden/flakewarden/internal/testsource"
	"github.com/flakewarden/flakewarden/scan/internal/golang"
	"github.com/flakewarden/flakewarden/scan/internal/project"
	"github.com/flakewarden/flakewarden/scan/internal/rules"
)

// New returns the Analyzer. Its flag "severity" is the least severity that it
// reports: low, medium (the default) or critical. A diagnostic's category is its rule.
func New() *analysis.Analyzer {
	a := &analysis.Analyzer{Name: "flakewarden", Doc: "report patterns that make tests flaky", RunDespiteErrors: true}
	least := a.Flags.String("severity", rules.Medium, "least severity to report: low, medium or critical")
	a.Run = func(pass *analysis.Pass) (any, error) {
		severities := []string{rules.Low, rules.Medium, rules.Critical}
		from := slices.Index(severities, strings.ToLower(*least))
		if from < 0 {
			return nil, fmt.Errorf("unknown severity %q: use low, medium or critical", *least)
		}
		var siblings *project.Project
		for _, tree := range pass.Files {
			name := pass.Fset.File(tree.FileStart).Name()
			if !strings.HasSuffix(name, "_test.go") {
				continue
			}
			if siblings == nil {
				siblings = project.New(testsource.Dir(filepath.Dir(name)))
			}
			if err := check(pass, tree, siblings, severities[from:]); err != nil {
				return nil, err
			}
		}
		return nil, nil
	}
	return a
}

func check(pass *analysis.Pass, tree *ast.File, siblings *project.Project, severities []string) error {
	positions := pass.Fset.File(tree.FileStart)
	src, err := pass.ReadFile(positions.Name())
	if err != nil {
		return err
	}
	file, all := golang.Convert(positions, tree), rules.All()
	siblings.Link(context.Background(), filepath.Base(positions.Name()), file, golang.Language())
	hits := make([][]rules.Hit, len(file.Tests))
	for i, t := range file.Tests {
		hits[i] = rules.Check(all, t)
	}
	findings, _ := rules.Suppress(all, file, rules.Merge(file.Tests, hits), strings.Split(string(src), "\n"))
	for _, f := range findings {
		if slices.Contains(severities, f.Severity) {
			pass.Report(analysis.Diagnostic{
				Pos: positions.LineStart(f.Line), Category: f.Rule.ID,
				Message: fmt.Sprintf("%s (%s): %s %s", f.Rule.ID, f.Severity, f.Reason, f.Rule.FixIn("go")),
			})
		}
	}
	return nil
}
