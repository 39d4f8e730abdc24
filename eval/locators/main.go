// Command locators measures the element matcher on pages before and after a redesign.
//
//	go run ./eval/locators [-fit] FILE
//
// FILE is JSON Lines, gzipped if its name ends in .gz. A line is a site:
// "candidates" are the elements of its new page, and each of its "cases" has
// "old", an element of the old page, and "answer", an index into the candidates.
// Each case is also tried with the answer, its ancestors and its descendants
// taken away, where the right reply is that the element is gone.
//
// It prints the counts of the shipped matcher, which sees one old element at a time.
//
// With -fit it fits the weights and the threshold afresh, and prints them with the
// counts that are reached when each site is judged by a fit to all the others. Those
// are also given without boxes, and with a site's other old elements as its old page.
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
	flag.Parse()
	if err := run(os.Stdout, flag.Args(), *refit); err != nil {
		fmt.Fprintln(os.Stderr, "locators:", err)
		os.Exit(2)
	}
}

func run(out io.Writer, args []string, refit bool) error {
	if len(args) != 1 {
		return errors.New("usage: locators [-fit] FILE")
	}
	sites, err := readSites(args[0])
	if err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	if refit {
		return encoder.Encode(crossValidate(sites))
	}
	var total counts
	for _, s := range sites {
		trials := newTrials(&s, s.pairs(true), &similarity.Shipped.Weights)
		total.add(trials, &similarity.Shipped)
	}
	return encoder.Encode(total)
}
