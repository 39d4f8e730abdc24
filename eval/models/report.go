package main

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/flakewarden/flakewarden/evidence"
)

// row is one way to label the cases.
type row struct {
	name  string
	label func(*openCase) evidence.Label
}

var (
	offlineRow = row{"offline", func(c *openCase) evidence.Label { return c.offline }}
	modelRow   = row{"model", func(c *openCase) evidence.Label { return c.model }}
	boldestRow = row{"offline, then the boldest model", func(c *openCase) evidence.Label { return c.boldest }}
	chainRow   = row{"offline, then the model", func(c *openCase) evidence.Label {
		if c.passedOn {
			return c.model
		}
		return c.offline
	}}
)

func printLabels(out io.Writer, cases []*openCase, rows ...row) {
	for _, r := range rows {
		all, cleared := map[evidence.Label]int{}, map[evidence.Label]int{}
		for _, c := range cases {
			all[c.truth]++
			if r.label(c) != evidence.RealDefect {
				cleared[c.truth]++
			}
		}
		share := func(truth evidence.Label) string { return fmt.Sprintf("%d of %d", cleared[truth], all[truth]) }
		fmt.Fprintf(out, "%s: flakes cleared %s, environment cleared %s, defects hidden %s\n",
			r.name, share(evidence.Flaky), share(evidence.Environment), share(evidence.RealDefect))
	}
}

func printReplies(out io.Writer, cases []*openCase) {
	var valid, usable, ungrounded int
	for _, c := range cases {
		isJSON := json.Valid([]byte(c.reply))
		if isJSON {
			valid++
		}
		if c.refusal == nil {
			usable++
		} else if isJSON {
			ungrounded++
		}
	}
	fmt.Fprintf(out, "%d replies: %d valid JSON, %d of those refused, %d usable\n", len(cases), valid, ungrounded, usable)
}
