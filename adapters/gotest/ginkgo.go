package gotest

import (
	"regexp"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
)

// ginkgoFlaked is in the line by which Ginkgo sums up a spec that passed under FlakeAttempts.
const ginkgoFlaked = "[FLAKEY TEST - TOOK "

var (
	ginkgoRule    = regexp.MustCompile(`(?m)^-{30}$`)
	ginkgoSummary = regexp.MustCompile(`(?m)^\S+ \[FLAKEY TEST - TOOK \d+ ATTEMPTS TO PASS\].*\n`)
	// ginkgoHeading is a spec's title and place. Under -vv, each of its containers has one before it.
	ginkgoHeading = regexp.MustCompile(`^\s*(.+)\n\s*(.+\.go:\d+)\n`)
)

// addGinkgoFlakes adds a failed attempt of a passed test for each of its specs that Ginkgo retried.
// All of a package's specs are one Go test, and by default the output does not say why one failed.
func (s *stream) addGinkgoFlakes(p *packageRun, name, output string) {
	for _, block := range ginkgoRule.Split(output, -1) {
		if !ginkgoSummary.MatchString(block) {
			continue
		}
		block = ginkgoSummary.ReplaceAllString(block, "")
		title, place := []string{"a spec failed, and Ginkgo retried it:"}, ""
		for m := ginkgoHeading.FindStringSubmatch(block); m != nil; m = ginkgoHeading.FindStringSubmatch(block) {
			title, place, block = append(title, m[1]), m[2], block[len(m[0]):]
		}
		res := &evidence.Result{Test: evidence.Test{Suite: p.name, Name: name}, Outcome: evidence.Fail, Retried: true}
		parse.Explain(res, strings.Join(title, " "), place)
		p.attempts = append(p.attempts, int32(s.Len()))
		s.Add(res)
	}
}
