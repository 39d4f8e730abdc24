// Package fact turns a case into the citable facts that a classifier is given.
package fact

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/past"
	"github.com/flakewarden/flakewarden/internal/text"
)

// The IDs of facts that quote the run, and that whoever wrote the change controls.
const (
	Message = "message"
	Stack   = "stack"
	DOM     = "dom"
	Commits = "commits"
	Changes = "changes"
	Log     = "log"
)

// The IDs of facts that the engine established. Only History is always there.
const (
	History   = "history"
	Retry     = "retry"      // the test also passed in this run
	Commit    = "commit"     // it passed on this commit in another run
	Sightings = "recoveries" // it failed in this way elsewhere, and got over it
	Company   = "company"
	Testimony = "testimony"
)

// Hint returns the ID of the case's hint at index i.
func Hint(i int) string { return fmt.Sprintf("hint-%d", i+1) }

// Precedent returns the ID of the case's precedent at index i.
func Precedent(i int) string { return fmt.Sprintf("precedent-%d", i+1) }

// Of returns the facts of a case, whose history s sums up.
func Of(c *evidence.Case, s *past.Summary) []evidence.Fact {
	var facts []evidence.Fact
	add := func(id, s string) {
		if s != "" {
			facts = append(facts, evidence.Fact{ID: id, Text: s})
		}
	}
	failure := c.Failure()
	add(Message, text.Ends(failure.Message, 1500))
	add(Stack, text.Head(failure.Stack, 2500))
	add(DOM, text.Head(failure.DOMDiff, 1500))
	add(Commits, text.Head(strings.Join(c.Run.CommitMessages, "\n"), 600))
	add(Changes, text.Head(strings.Join(c.Run.ChangedFiles, "\n"), 1000))
	add(Log, text.Clean(c.Run.Log[max(len(c.Run.Log)-2000, 0):]))

	_, blame := s.Blame(c)
	if len(s.MainStreak) == 0 {
		blame = "" // It presumes a defect.
	}
	streak := "It was not failing on this branch before this run."
	if len(s.Streak) > 0 {
		streak = fmt.Sprintf("It failed in the %s on this branch before this one.", text.Last(len(s.Streak), "run"))
	}
	add(History, strings.TrimSpace(s.Record()+" "+streak+" "+blame))
	if j, ok := past.Recovery(c); ok {
		add(Retry, j.Reasons[0])
	}
	add(Commit, s.SameCommit())
	add(Sightings, s.Recoveries())
	add(Company, DescribeCompany(c.Company))
	if c.Testimony != nil {
		add(Testimony, DescribeTestimony(c.Testimony))
	}
	for i, hint := range c.Hints {
		add(Hint(i), hint.Text)
	}
	for i, p := range c.Precedents {
		add(Precedent(i), DescribePrecedent(p)+" It said: "+text.Line(p.Text, 300))
	}
	return facts
}

// DescribeCompany says what else failed, or nothing if nothing did.
func DescribeCompany(c evidence.Company) string {
	var sentences []string
	if c.Failed > 1 {
		sentences = append(sentences, fmt.Sprintf("%d tests failed in this run, %d of them in a way not seen before.", c.Failed, c.New))
	}
	if c.AlikeBranches > 1 {
		sentences = append(sentences, fmt.Sprintf("%s on %s failed with this message at about the same time.", text.Count(c.AlikeSuites, "suite"), text.Count(c.AlikeBranches, "branch")))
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
		return fmt.Sprintf("A %s on %s was proved flaky by a pass on the same commit.", failure, cmp.Or(p.Branch, "the main branch"))
	}
	sentence := fmt.Sprintf("%s confirmed a %s as %s.", p.By, failure, p.Label)
	if p.Note != "" {
		sentence += fmt.Sprintf(" Their note: %q.", text.Line(p.Note, 200))
	}
	return sentence
}
