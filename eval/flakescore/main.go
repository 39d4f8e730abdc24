// Command flakescore fits the weights of the flake score, and checks them.
//
//	go run ./eval/flakescore [-fit N] RUNS LABELS [RUNS LABELS]...
//
// Each pair is a run file and its labels. It fits on the first two thirds of the first N
// histories, and prints the weights for scorer/features.go. It then checks them on the rest
// of those, and on the whole of each other history. With N of 0 it checks the score as it is.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/flakewarden/flakewarden/adapters/runfile"
	"github.com/flakewarden/flakewarden/eval"
	"github.com/flakewarden/flakewarden/evidence"
)

func main() {
	fitted := flag.Int("fit", 0, "fit on this many of the histories")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, flag.Args(), *fitted); err != nil {
		fmt.Fprintln(os.Stderr, "flakescore:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context, out io.Writer, args []string, fitted int) error {
	if len(args) == 0 || len(args)%2 != 0 || fitted < 0 || fitted > len(args)/2 {
		return errors.New("usage: flakescore [-fit N] RUNS LABELS [RUNS LABELS]..., with at least N pairs")
	}
	var training []example
	var checks [][]example
	for pair := range slices.Chunk(args, 2) {
		early, late, err := readHistory(ctx, pair[0], pair[1])
		if err != nil {
			return fmt.Errorf("%s: %w", pair[0], err)
		}
		if len(checks) < fitted {
			training, early = append(training, early...), nil
		}
		checks = append(checks, append(early, late...))
	}
	chance := func(e example) float64 { return e.score }
	if fitted > 0 {
		if len(training) == 0 {
			return errors.New("the first two thirds of those histories have no labelled failure")
		}
		m := fit(training)
		chance = m.chance
		fmt.Fprintf(out, "intercept %.2f\n", m.intercept)
		for i, f := range training[0].features {
			fmt.Fprintf(out, "%s %.2f\n", f.Name, m.weights[i])
		}
	}
	for i, examples := range checks {
		fmt.Fprintf(out, "%s: %s\n", filepath.Base(args[2*i]), check(examples, chance))
	}
	return nil
}

// example is a failure that is known to be flaky, or known not to be.
type example struct {
	features []evidence.Feature
	score    float64
	flaky    bool
	// weight is less for one of many in a run, since tests that fail together are close to one sighting.
	weight float64
}

// readHistory returns the examples of the first two thirds of the runs, and of the rest.
func readHistory(ctx context.Context, runsFile, labelsFile string) (early, late []example, err error) {
	labels, err := os.Open(labelsFile)
	if err != nil {
		return nil, nil, err
	}
	defer labels.Close()
	truths, err := eval.ReadLabels(labels)
	if err != nil {
		return nil, nil, err
	}
	file, err := os.Open(runsFile)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	places := map[string]int{}
	runs := func(yield func(evidence.Run, error) bool) {
		for run, err := range runfile.Read(ctx, file) {
			if _, seen := places[run.ID]; !seen {
				places[run.ID] = len(places)
			}
			if !yield(run, err) {
				return
			}
		}
	}
	labelled, _, err := eval.Match(eval.Replay(ctx, runs), truths)
	labelled = slices.DeleteFunc(labelled, func(l eval.Labelled) bool {
		estimated := len(l.Verdict.Features) > 1 // After a pass in the run, or with no history, the score is fixed.
		return l.Label == evidence.Environment || !estimated
	})
	inRun := map[string]float64{}
	for _, l := range labelled {
		inRun[l.Run]++
	}
	for _, l := range labelled {
		e := example{l.Verdict.Features, l.Verdict.FlakeScore, l.Label == evidence.Flaky, 1 / math.Sqrt(inRun[l.Run])}
		if places[l.Run] < 2*len(places)/3 {
			early = append(early, e)
		} else {
			late = append(late, e)
		}
	}
	return early, late, err
}
