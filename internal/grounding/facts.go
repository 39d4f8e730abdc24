// Package grounding keeps a classifier to the evidence: the facts that it is given
// and may cite, the prompt for a language model, and the checks on its reply.
package grounding

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/text"
)

// The IDs of facts that quote the run, and that whoever wrote the change controls.
const (
	messageID = "message"
	stackID   = "stack"
	domID     = "dom"
	commitsID = "commits"
	changesID = "changes"
	logID     = "log"
)

// The IDs of facts that the engine established. Only the history is always there.
const (
	HistoryID    = "history"
	RetryID      = "retry"      // the test also passed in this run
	CommitID     = "commit"     // it passed on this commit in another run
	recoveriesID = "recoveries" // it failed in this way elsewhere, and got over it
	CompanyID    = "company"
	TestimonyID  = "testimony"
)

// HintID returns the ID of the case's hint at index i.
func HintID(i int) string { return fmt.Sprintf("hint-%d", i+1) }

// PrecedentID returns the ID of the case's precedent at index i.
func PrecedentID(i int) string { return fmt.Sprintf("precedent-%d", i+1) }

// Facts returns the facts of a case.
func Facts(c *evidence.Case) []evidence.Fact {
	var facts []evidence.Fact
	add := func(id, s string) {
		if s != "" {
			facts = append(facts, evidence.Fact{ID: id, Text: s})
		}
	}
	failure := c.Failure()
	add(messageID, text.Ends(failure.Message, 1500))
	add(stackID, text.Head(failure.Stack, 2500))
	add(domID, text.Head(failure.DOMDiff, 1500))
	add(commitsID, text.Head(strings.Join(c.Run.CommitMessages, "\n"), 600))
	add(changesID, text.Head(strings.Join(c.Run.ChangedFiles, "\n"), 1000))
	add(logID, text.Clean(c.Run.Log[max(len(c.Run.Log)-2000, 0):]))

	s := c.Summary
	streak := "It was not failing on this branch before this run."
	if s.Streak > 0 {
		streak = fmt.Sprintf("It failed in the %s on this branch before this one.", text.Last(s.Streak, "run"))
	}
	add(HistoryID, strings.TrimSpace(history.DescribeRecord(s)+" "+streak+" "+history.BrokenOnMain(c).Reason))
	_, passed := history.DescribePass(c)
	add(RetryID, passed)
	add(CommitID, history.DescribeCommit(s))
	add(recoveriesID, history.DescribeRecoveries(s))
	add(CompanyID, DescribeCompany(c.Company))
	if c.Testimony != nil {
		add(TestimonyID, DescribeTestimony(c.Testimony))
	}
	for i, hint := range c.Hints {
		add(HintID(i), hint.Text)
	}
	for i, p := range c.Precedents {
		add(PrecedentID(i), DescribePrecedent(p)+" It said: "+text.Line(p.Text, 300))
	}
	return facts
}

// DescribeCompany says what else failed, or nothing if nothing did.
func DescribeCompany(c evidence.Company) string {
	var sentences []string
	if c.Failed > 1 {
		sentence := fmt.Sprintf("%d tests failed in this run, %d of them in a way not seen before.", c.Failed, c.New)
		sentences = append(sentences, sentence)
	}
	if c.AlikeBranches > 1 {
		suites, branches := text.Count(c.AlikeSuites, "suite"), text.Count(c.AlikeBranches, "branch")
		sentence := fmt.Sprintf("%s on %s failed with this message at about the same time.", suites, branches)
		sentences = append(sentences, sentence)
	}
	return strings.Join(sentences, " ")
}

// DescribeTestimony quotes the runner.
func DescribeTestimony(t *evidence.Testimony) string {
	where := "The failure itself"
	if t.LineNumber > 0 {
		where = fmt.Sprintf("Line %d of the runner's log", t.LineNumber)
	}
	return fmt.Sprintf("%s reports a fault of the infrastructure: %q.", where, text.Line(t.Line, 200))
}

// DescribePrecedent says who or what settled a precedent.
func DescribePrecedent(p evidence.Precedent) string {
	likeness := "alike in signature"
	if p.Similarity > 0 {
		likeness = fmt.Sprintf("%.0f%% similar", 100*p.Similarity)
	}
	failure := fmt.Sprintf("failure of %s in run %s (%s, %s)", p.Test, p.Run, p.Time.Format(time.DateOnly), likeness)
	if p.By == "" {
		branch := cmp.Or(p.Branch, "the main branch")
		return fmt.Sprintf("A %s on %s was proved flaky by a pass on the same commit.", failure, branch)
	}
	sentence := fmt.Sprintf("%s confirmed a %s as %s.", p.By, failure, p.Label)
	if p.Note != "" {
		sentence += fmt.Sprintf(" Their note: %q.", text.Line(p.Note, 200))
	}
	return sentence
}
