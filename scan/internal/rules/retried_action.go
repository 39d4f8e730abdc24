package rules

import (
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func retriedAction() *Rule {
	return &Rule{
		ID: "retried-action", Category: Timing, Summary: "A callback that is retried has a side effect",
		Fix: "Act once before the wait, and only check inside it",
		check: func(t *syntax.Test, report reporter) {
			for wait := range t.With(syntax.Repeat) {
				if len(wait.Args()) == 0 || wait.Kids[1].Kind != syntax.Func {
					continue
				}
				for _, n := range wait.Kids[1].All() {
					switch {
					case n.Kind != syntax.Call:
					case n.Is(syntax.Action), n.Text == "click", n.Text == "render", n.Text == "rerender":
						report(n, Medium, 0.8, "Acts again at each try, so how often depends on the machine's speed.")
					case strings.HasPrefix(n.Text, "toMatch") && strings.HasSuffix(n.Text, "Snapshot"):
						report(n, Medium, 0.7, "Takes a snapshot at each try, so how many depends on the machine's speed.")
					}
				}
			}
		},
	}
}
