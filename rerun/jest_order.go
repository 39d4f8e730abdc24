package rerun

import (
	"cmp"
	_ "embed" // for the sequencer
	"encoding/json"
	"os"
	"slices"
)

//go:embed jest_sequencer.cjs
var jestSequencer string

// keepsFileOrder holds for the other host too, where Jest's own cache would start with the files that failed.
func (j Job) keepsFileOrder() bool {
	const mostToSend = 64 << 10 // It travels in a command line.
	return j.first != nil && j.first.replay != nil && (!j.isRemote() || len(j.first.replay) < mostToSend)
}

// jestOrder returns what the sequencer needs to repeat the run of a report. A partial one lacks some files.
func jestOrder(job Job, report string, partial bool) (json.RawMessage, error) {
	type file struct {
		Name               string
		StartTime, EndTime float64
	}
	var doc struct{ TestResults []file }
	data, err := os.ReadFile(report)
	if err == nil {
		err = json.Unmarshal(data, &doc)
	}
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(doc.TestResults, func(a, b file) int { return cmp.Compare(a.StartTime, b.StartTime) })
	order := struct {
		Files      []string `json:"files"`
		Overlapped bool     `json:"overlapped"`
		Partial    bool     `json:"partial"`
	}{Partial: partial}
	for i, f := range doc.TestResults {
		order.Files = append(order.Files, jestSuite(job, f.Name))
		order.Overlapped = order.Overlapped || i > 0 && f.StartTime < doc.TestResults[i-1].EndTime
	}
	return json.Marshal(order)
}
