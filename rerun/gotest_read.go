package rerun

import (
	"bufio"
	"context"
	"os"
	"regexp"
	"strings"

	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/rerun/internal/goout"
)

// readGoEvents reads what `go test -json` printed, with the status that the go command would give.
func readGoEvents(ctx context.Context, out Output, failsFast bool) Report {
	r := readReports(ctx, out)
	if out.Status == 0 {
		return r
	}
	r.Redo, r.Final, r.CanSkip = Suites, finalPackages(out.Reports[0]), true
	for _, name := range r.Final {
		if r.Run.Incomplete == "" {
			r.Run.MarkIncomplete(name + " exited with a failing status, and no failed test explains that")
		}
	}
	if failsFast {
		r.Redo = All // It stops other packages too.
		r.Run.MarkIncomplete("go test stopped at its first failure (-failfast)")
	}
	// A race outside any test stands, and a go command that was killed may have lost whole packages unseen.
	if out.Status != 1 || strings.Contains(r.Run.Incomplete, parse.RaceMarker) {
		r.Redo = 0
	}
	return r
}

var notBuilt = regexp.MustCompile(`^FAIL\s+(\S+)\s+\[(build|setup) failed\]`)

// finalPackages returns those that did not build, and those that failed after all their tests had passed.
func finalPackages(path string) (final []string) {
	file, err := os.Open(path)
	if err != nil {
		return nil // The report's reader has said so.
	}
	defer file.Close()
	allPassed := map[string]bool{}
	goout.Events(bufio.NewReader(file), func(e goout.Event) {
		switch {
		case e.Test != "":
		case e.Output == "PASS\n":
			allPassed[e.Package] = true
		case e.Action == "fail" && (allPassed[e.Package] || e.FailedBuild != ""):
			final = append(final, e.Package)
		case notBuilt.MatchString(e.Output):
			final = append(final, notBuilt.FindStringSubmatch(e.Output)[1])
		}
	})
	return final
}
