// Package goout converts between the forms that the output of Go's tests takes: the
// marked lines of a test binary, the events of `go test -json`, and what people read.
package goout

import (
	"bufio"
	"bytes"
	"time"

	"github.com/flakewarden/flakewarden/internal/parse"
)

// FlaketestOff is the setting of the environment under which package flaketest only runs the tests.
const FlaketestOff = "FLAKEWARDEN_FLAKETEST=off"

// Event is a line of `go test -json`.
type Event struct {
	Time        time.Time `json:",omitzero"`
	Action      string
	Package     string  `json:",omitempty"`
	Test        string  `json:",omitempty"`
	Elapsed     float64 `json:",omitempty"`
	Output      string  `json:",omitempty"`
	FailedBuild string  `json:",omitempty"`
	Key, Value  string  `json:",omitempty"`
}

// Events calls handle for each line, with what says how tests ended and what they printed.
// One that is no event comes as output of no package.
func Events(in *bufio.Reader, handle func(Event)) {
	var e parse.GoEvent
	for {
		line, err := in.ReadBytes('\n')
		if e.Parse(bytes.TrimRight(line, "\r\n")) {
			handle(Event{
				Action: string(e.Action), Package: string(e.Package), Test: string(e.Test),
				Output: string(e.Output), FailedBuild: string(e.FailedBuild),
			})
		} else {
			handle(Event{Action: "output", Output: string(line)})
		}
		if err != nil {
			return
		}
	}
}
