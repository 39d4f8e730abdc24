// Command models measures a language model on a sample of open cases, beside the offline classifier.
//
//	go run ./eval/models -model PROVIDER:MODEL [FLAGS] RUNS LABELS [RUNS LABELS]...
//
// Each pair is a run file and its labels. It prints each case with the model's reply as it
// comes, and then the counts. A key, if the server wants one, is read from $MODEL_KEY.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/classifier/llm"
)

type options struct {
	cases       int
	replyTokens int
	seed        uint64
	schema      bool
}

func main() {
	var o options
	name := flag.String("model", "", "the model, as `PROVIDER:MODEL`")
	url := flag.String("url", "", "the base `URL` of its API")
	flag.IntVar(&o.cases, "cases", 40, "the size of the sample, half of it defects")
	flag.Uint64Var(&o.seed, "seed", 1, "the seed of the sample")
	flag.IntVar(&o.replyTokens, "reply-tokens", 0, "the longest reply (default: the product's)")
	flag.BoolVar(&o.schema, "schema", true, "send the reply's schema; false asks only for JSON")
	flag.Parse()
	p := llm.Provider{URL: *url, Key: os.Getenv("MODEL_KEY")}
	p.Name, p.Model, _ = strings.Cut(*name, ":")
	if err := run(context.Background(), os.Stdout, flag.Args(), p, o); err != nil {
		fmt.Fprintln(os.Stderr, "models:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context, out io.Writer, args []string, p llm.Provider, o options) error {
	if len(args) == 0 || len(args)%2 != 0 || o.cases < 0 {
		return errors.New("usage: models -model PROVIDER:MODEL [FLAGS] RUNS LABELS [RUNS LABELS]")
	}
	model, err := llm.Open(p)
	if err != nil {
		return err
	}
	var sets []*set
	var open []*openCase
	for pair := range slices.Chunk(args, 2) {
		s, err := readSet(ctx, pair[0], pair[1])
		if err != nil {
			return fmt.Errorf("%s: %w", pair[0], err)
		}
		sets, open = append(sets, s), append(open, s.open...)
	}
	fmt.Fprintln(out, "All open cases")
	printLabels(out, open, offlineRow, boldestRow)

	sample := draw(sets, o.cases, o.seed)
	for _, s := range sets {
		if err := s.ask(ctx, out, sample, &recorder{Model: model, schema: o.schema}, o.replyTokens); err != nil {
			return fmt.Errorf("%s: %w", s.runs, err)
		}
	}
	fmt.Fprintln(out, "\nThe sample")
	printReplies(out, sample)
	printLabels(out, sample, offlineRow, modelRow, chainRow, boldestRow)
	return nil
}
