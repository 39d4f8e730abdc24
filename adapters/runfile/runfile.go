// Package runfile reads and writes run files: JSON Lines, one [evidence.Run] a
// line, oldest first.
package runfile

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Read yields the runs of a run file, one at a time. It ends at the first
// error, which names the line. Blank lines and unknown fields are passed over.
func Read(ctx context.Context, r io.Reader) iter.Seq2[evidence.Run, error] {
	return func(yield func(evidence.Run, error) bool) {
		err := parse.NewEndlessInput(ctx, r).Lines(func(number int, line []byte) bool {
			// Files that were joined end to end have a byte order mark each.
			line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
			if len(line) == 0 {
				return true
			}
			run, err := parseLine(line)
			if ctx.Err() != nil {
				err = ctx.Err()
			}
			if err != nil {
				yield(evidence.Run{}, fmt.Errorf("line %d: %w", number, err))
				return false
			}
			return yield(run, nil)
		})
		if err != nil {
			yield(evidence.Run{}, err)
		}
	}
}

// Write writes the run as one line of a run file.
func Write(w io.Writer, run evidence.Run) error {
	if run.Results == nil {
		run.Results = []evidence.Result{}
	}
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc.Encode(run)
}

// record is a run with the fields that other programs spell in several ways.
type record struct {
	evidence.Run
	ID      runID   `json:"id"`
	Time    string  `json:"time"`
	Results results `json:"results"`
}

// runID also takes a number, as build numbers are often written.
type runID string

func (id *runID) UnmarshalJSON(data []byte) error {
	if data[0] >= '0' && data[0] <= '9' {
		*id = runID(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(id))
}

// results checks each result as it is decoded, so that a bad line is refused early.
type results []evidence.Result

func (rs *results) UnmarshalJSON(data []byte) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	if open, err := dec.Token(); err != nil || open != json.Delim('[') {
		return errors.New(`"results" must be a list`)
	}
	const shortestResult = len(`{"outcome":"pass"}`)
	*rs = make(results, 0, min(bytes.Count(data, []byte(`"outcome"`)), len(data)/shortestResult, parse.MaxAttempts))
	for dec.More() {
		if len(*rs) == parse.MaxAttempts {
			return parse.ErrAttempts
		}
		*rs = append(*rs, evidence.Result{})
		res := &(*rs)[len(*rs)-1]
		err := dec.Decode(res)
		if err == nil {
			err = check(res)
		}
		if err != nil {
			return fmt.Errorf("result %d: %w", len(*rs), describe(err))
		}
	}
	return nil
}

func check(res *evidence.Result) error {
	if res.Stage < evidence.StageFirst || res.Stage > evidence.StageElsewhere {
		return fmt.Errorf(`"stage" is %d; it must be from %d to %d`, res.Stage, evidence.StageFirst, evidence.StageElsewhere)
	}
	res.Repeat = evidence.Repeat(strings.ToLower(strings.TrimSpace(string(res.Repeat))))
	if !slices.Contains([]evidence.Repeat{"", evidence.Sample, evidence.Narrowed, evidence.Altered}, res.Repeat) {
		return fmt.Errorf(`"repeat" is %q; it must be sample, narrowed or altered, or left out for a true retry`,
			text.Head(string(res.Repeat), 40))
	}
	for _, outcome := range []evidence.Outcome{evidence.Pass, evidence.Fail, evidence.Skip} {
		if strings.EqualFold(strings.TrimSpace(string(res.Outcome)), string(outcome)) {
			res.Outcome = outcome
			return nil
		}
	}
	return fmt.Errorf(`"outcome" is %q; it must be pass, fail or skip`, text.Head(string(res.Outcome), 40))
}

func parseLine(line []byte) (evidence.Run, error) {
	var rec record
	if line[0] != '{' {
		return evidence.Run{}, errors.New("not a JSON object; a run file has one run on each line")
	}
	if err := json.Unmarshal(line, &rec); err != nil {
		return evidence.Run{}, describe(err)
	}
	run := rec.Run
	run.ID, run.Results = string(rec.ID), rec.Results
	switch {
	case strings.TrimSpace(run.ID) == "":
		return run, errors.New(`the run has no "id"`)
	case run.Results == nil:
		return run, errors.New(`the run has no "results"`)
	case rec.Time == "":
		return run, nil
	}
	// RFC 3339 allows a space for the T, and lower case.
	stamp := strings.ToUpper(strings.Replace(strings.TrimSpace(rec.Time), " ", "T", 1))
	var err error
	run.Time, err = time.Parse(time.RFC3339, stamp)
	if err != nil {
		return run, fmt.Errorf(`"time" is %q; write it with its zone, as 2026-03-01T09:00:00Z`, text.Head(rec.Time, 40))
	}
	return run, nil
}

// describe words a decoding error without Go's type names.
func describe(err error) error {
	var wrongType *json.UnmarshalTypeError
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &wrongType) && wrongType.Field == "":
		return fmt.Errorf("a JSON %s is not allowed here", wrongType.Value)
	case errors.As(err, &wrongType):
		field := wrongType.Field[strings.LastIndexByte(wrongType.Field, '.')+1:]
		return fmt.Errorf("%q cannot be a JSON %s", field, wrongType.Value)
	case errors.As(err, &syntax):
		return fmt.Errorf("%w at column %d; a run file has one whole run on each line", err, syntax.Offset)
	}
	return err
}
