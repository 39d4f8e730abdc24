// Package ctrf reads reports in the Common Test Report Format.
package ctrf

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Read returns every attempt in the report: for each test, a failure for each
// of its retries and then its status. With an error, the run holds what was
// read before it and is marked incomplete.
func Read(ctx context.Context, r io.Reader) (evidence.Run, error) {
	var b parse.Builder
	var hasTests bool
	var summary any
	doc := parse.NewJSON(ctx, r)
	readTest := func() {
		var t test
		if doc.Decode(&t) {
			doc.Stop(t.add(&b))
		}
	}
	err := doc.Read(func(key string) {
		if key != "results" {
			return
		}
		doc.Object(func(key string) {
			switch key {
			case "tests":
				hasTests = doc.Array(readTest)
			case "summary":
				doc.Decode(&summary)
			}
		})
	})
	if err == nil && !hasTests {
		err = fmt.Errorf(`%w: it has no "results" with "tests", as CTRF has`, parse.ErrFormat)
	}
	totals, _ := summary.(map[string]any) // A document with "results" may not be CTRF at all.
	parse.SourceOf(r).NoteTime(totals["start"])
	results := b.Results()
	parse.MarkNamesakes(results)
	failed := parse.Total(fmt.Sprint(totals["failed"]))
	if missing := failed - (&evidence.Run{Results: results}).Counts().Failed; missing > 0 && err == nil {
		b.Lose("the summary shows %s that no test has", text.Count(missing, "failure"))
	}
	b.BlameSetUps(results)
	return b.Run(results, err)
}

type test struct {
	attempt
	Name, FilePath  string
	Browser, Device string
	RawStatus       string
	Suite           suitePath
	Line, Retries   int
	RetryAttempts   []attempt
}

type attempt struct {
	Attempt                int
	Status, Message, Trace string
	Duration               float64
	Attachments            []struct{ Name, ContentType, Path string }
}

// suitePath is a list of titles, or one string in the format's early versions.
type suitePath string

func (s *suitePath) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(s))
	}
	var titles []string
	err := json.Unmarshal(data, &titles)
	*s = suitePath(strings.Join(titles, " > "))
	return err
}

func (t *test) add(b *parse.Builder) error {
	base := evidence.Result{File: parse.Name(t.FilePath), Line: max(t.Line, 0)}
	base.Suite, base.Name = cmp.Or(parse.Name(string(t.Suite)), base.File), parse.Name(t.Name)
	base.Variant = parse.Name(strings.Trim(t.Browser+"/"+t.Device, "/"))
	outcome, known := outcomeOf(t.Status)
	switch {
	case !known:
		return fmt.Errorf("the status of %q is %q; CTRF allows passed, failed, skipped, pending and other",
			text.Head(base.Name, 80), text.Head(t.Status, 40))
	case t.Retries > parse.MaxRetries:
		return parse.TooManyRetries(base.Name)
	case t.RawStatus == "interrupted":
		b.Lose("the run was interrupted during %s", base.Test)
	}
	final := t.result(base, outcome)
	for n := 1; n <= t.Retries; n++ {
		b.Add(t.retry(n, base, final))
	}
	if t.RawStatus == "interrupted" {
		parse.DisownInterrupted(final)
	}
	b.Add(final)
	b.Spelled(t.Name, base.Name)
	return b.Err()
}

// retry returns the nth attempt, which failed. Where the report has no details
// of it, the test's own message is the best account.
func (t *test) retry(n int, base evidence.Result, final *evidence.Result) *evidence.Result {
	var details attempt
	for i, a := range t.RetryAttempts[:min(len(t.RetryAttempts), parse.MaxRetries)] {
		if cmp.Or(a.Attempt, i+1) == n {
			details = a
		}
	}
	res := details.result(base, evidence.Fail)
	res.Retried = true
	if details.Message == "" && details.Trace == "" && final.Message != "" {
		res.Message, res.Stack = final.Message, final.Stack
	}
	return res
}

func (a attempt) result(res evidence.Result, outcome evidence.Outcome) *evidence.Result {
	res.Outcome, res.Seconds = outcome, max(a.Duration, 0)/1000
	if outcome == evidence.Fail {
		parse.Explain(&res, a.Message, a.Trace)
	}
	for _, file := range a.Attachments {
		if file.Path != "" {
			attachment := evidence.Attachment{Name: parse.Name(file.Name), ContentType: file.ContentType, Path: file.Path}
			res.Attachments = append(res.Attachments, attachment)
		}
	}
	return &res
}

func outcomeOf(status string) (outcome evidence.Outcome, known bool) {
	switch strings.ToLower(strings.TrimSpace(status)) {
	case "passed":
		return evidence.Pass, true
	case "failed":
		return evidence.Fail, true
	case "skipped", "pending", "other":
		return evidence.Skip, true
	}
	return "", false
}
