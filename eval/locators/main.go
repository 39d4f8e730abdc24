// Command locators measures the element matcher on pages before and after a redesign.
//
//	go run ./eval/locators [-fit | -snapshots] FILE
//
// FILE is JSON Lines, gzipped if its name ends in .gz. A line is a site:
// "candidates" are the elements of its new page, and each of its "cases" has
// "old", an element of the old page, and "answer", an index into the candidates.
// Each case is also tried with the answer, its ancestors and its descendants
// taken away, where the right reply is that the element is gone.
//
// It prints the counts of the shipped matcher, which sees one old element at a time.
//
// With -snapshots it prints those of the whole repair, as it runs on HTML. The pages
// are rebuilt from the elements' paths, attributes and text.
//
// With -fit it fits the weights and the threshold afresh, and prints them with the
// counts that are reached when each site is judged by a fit to all the others. Those
// are also given without boxes, with a site's other old elements as its old page,
// and for the rebuilt pages.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/flakewarden/flakewarden/internal/snapshot/similarity"
)

func main() {
	refit := flag.Bool("fit", false, "fit the matcher, and measure it leaving each site out in turn")
	pages := flag.Bool("snapshots", false, "measure the shipped repair on pages rebuilt as HTML")
	flag.Parse()
	measure := measureMatcher
	if *refit {
		measure = crossValidate
	} else if *pages {
		measure = measureSnapshots
	}
	if err := run(os.Stdout, flag.Args(), measure); err != nil {
		fmt.Fprintln(os.Stderr, "locators:", err)
		os.Exit(2)
	}
}

// measurement returns a result to print.
type measurement func([]site) (any, error)

func run(out io.Writer, args []string, measure measurement) error {
	if len(args) != 1 {
		return errors.New("usage: locators [-fit | -snapshots] FILE")
	}
	sites, err := readSites(args[0])
	if err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	result, err := measure(sites)
	if err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

func measureMatcher(sites []site) (any, error) {
	var total counts
	for _, s := range sites {
		trials := newTrials(&s, s.pairs(true), &similarity.Shipped.Weights)
		total.add(trials, &similarity.Shipped)
	}
	return total, nil
}

func measureSnapshots(sites []site) (any, error) {
	var total snapshotCounts
	for i, s := range sites {
		if err := total.add(&s, &similarity.Shipped); err != nil {
			return nil, fmt.Errorf("site %d: %w", i+1, err)
		}
	}
	return total, nil
}
