package rules

import "github.com/flakewarden/flakewarden/scan/internal/syntax"

func random() *Rule {
	return &Rule{
		ID: "random", Category: State, Summary: "The test draws random values with no fixed seed",
		Fix: "Draw from a generator with a fixed seed",
		Idioms: map[string]string{
			"go":         "rand.New(rand.NewPCG(1, 2))",
			"python":     "random.Random(1)",
			"java":       "new Random(1)",
			"javascript": "use fixed values, or mock Math.random",
		},
		check: func(t *syntax.Test, report reporter) {
			seeded := t.Has(syntax.Seed) && !t.Any(syntax.Seed, func(n *syntax.Node) bool { return !fixedSeed(n) })
			noted := map[*syntax.Node]bool{}
			for n := range t.With(syntax.Random | syntax.Seed) {
				if !seeded && !noted[body(n)] && (n.Is(syntax.Random) || !fixedSeed(n)) {
					noted[body(n)] = true
					report(n, Medium, 0.6, "Draws different values in each run, so a rare one fails and cannot be repeated.")
				}
			}
		},
	}
}

func fixedSeed(n *syntax.Node) bool {
	return len(n.Args()) > 0 && !n.Kids[1].Resolve().Has(syntax.Clock|syntax.Stopwatch|syntax.Random)
}
