package rules

import (
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func fixedPath() *Rule {
	return &Rule{
		ID: "fixed-path", Category: State, Summary: "The test writes to a fixed path",
		Fix: "Write in a directory of the test's own",
		Idioms: map[string]string{
			"go": "use t.TempDir", "python": "use tmp_path", "java": "use @TempDir", "javascript": "use fs.mkdtemp",
		},
		check: func(t *syntax.Test, report reporter) {
			isChdir := func(n *syntax.Node) bool { return strings.EqualFold(n.Text, "chdir") }
			moved := t.Has(syntax.Chdir) || t.Any(syntax.Sandbox, isChdir)
			for n := range t.With(syntax.WriteFile) {
				path, whole := "", false
				if r := n.Receiver(); r != nil && r.Resolve().Is(syntax.JoinPath) {
					path, whole = r.Prefix()
				} else if len(n.Args()) > 0 && (r == nil || isImported(r) || r.Text == "Files") {
					path, whole = n.Kids[1].Prefix()
				}
				absolute := strings.IndexAny(path, "/$") == 0 || strings.Index(path, ":") == 1
				if whole && path != "" && !strings.HasPrefix(path, "/dev/") && (absolute || !moved) && !expectsError(n) {
					report(n, Medium, 0.8, "Writes to "+quote(path)+", which other tests and earlier runs share.")
				}
			}
		},
	}
}

// isImported reports whether a name starts with something that the file imports.
func isImported(n *syntax.Node) bool {
	v := n.Root().Var
	return v != nil && v.Decl.Kind == syntax.Import
}
