package rules

import "github.com/flakewarden/flakewarden/scan/internal/syntax"

func environment() *Rule {
	return &Rule{
		ID: "environment", Category: State, Summary: "The test changes the process's environment and does not put it back",
		Fix: "Restore the old value however the test ends",
		Idioms: map[string]string{
			"go": "use t.Setenv", "python": "use monkeypatch.setenv or mock.patch.dict",
			"java": "restore it in @AfterEach", "javascript": "use vi.stubEnv, or restore it in afterEach",
		},
		check: unrestored(syntax.SetEnv,
			"Changes the environment of the whole process, so later tests depend on the order.", "environ", "env"),
	}
}

func workingDirectory() *Rule {
	return &Rule{
		ID: "working-directory", Category: State, Summary: "The test changes the working directory and does not change back",
		Fix:    "Use absolute paths, or change back however the test ends",
		Idioms: map[string]string{"go": "use t.Chdir", "python": "use monkeypatch.chdir"},
		check: unrestored(syntax.Chdir,
			"Changes the working directory of the whole process, so later tests' relative paths break.", "chdir"),
	}
}

// unrestored reports a change unless clean-up code makes another, or mentions one of the names.
func unrestored(change syntax.Role, reason string, names ...string) func(*syntax.Test, reporter) {
	return func(t *syntax.Test, report reporter) {
		if !t.Has(change) || t.Any(change, t.InCleanup) || t.Any(syntax.Sandbox, restoresAll) || namedInCleanup(t, names...) {
			return
		}
		for n := range t.With(change) {
			report(n, Medium, 0.9, reason)
		}
	}
}

// restoresAll tells a snapshot of the environment from a change to one variable.
func restoresAll(sandbox *syntax.Node) bool {
	return sandbox.Mentions("environ", "restore")
}
