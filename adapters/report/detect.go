package report

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/flakewarden/flakewarden/adapters/ctrf"
	"github.com/flakewarden/flakewarden/adapters/gotest"
	"github.com/flakewarden/flakewarden/adapters/jest"
	"github.com/flakewarden/flakewarden/adapters/junit"
	"github.com/flakewarden/flakewarden/adapters/nunit"
	"github.com/flakewarden/flakewarden/adapters/playwright"
	"github.com/flakewarden/flakewarden/adapters/report/internal/survey"
	"github.com/flakewarden/flakewarden/adapters/trx"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
)

// format is what the start of a file says about it.
type format struct {
	read      func(context.Context, io.Reader) (evidence.Run, error)
	known     bool // it is a report, whatever its name
	foreign   bool // it is sound XML or JSON of some other kind
	tentative bool // only reading it will tell whether it is a report
	kind      kind
}

// kind marks the formats of which a [Collector] needs more than their run.
type kind int

const (
	isJUnit kind = iota + 1
	isPlaywright
)

func (f format) readShard(ctx context.Context, r io.Reader) (evidence.Run, playwright.Shard, error) {
	if f.kind == isPlaywright {
		return playwright.ReadShard(ctx, r)
	}
	run, err := f.read(ctx, r)
	return run, playwright.Shard{}, err
}

// passOver reports whether a file that turned up in a folder is plainly for no
// reader. One that is named like a report and is broken may have been one.
func (f format) passOver(name string) bool {
	return f.foreign || !f.known && !survey.NamedLikeReport(name)
}

func refusal(err error) func(context.Context, io.Reader) (evidence.Run, error) {
	return func(context.Context, io.Reader) (evidence.Run, error) { return evidence.Run{}, err }
}

const supported = "the formats read are JUnit XML, go test -json, Playwright JSON, Jest JSON, TRX, NUnit 3 and CTRF"

var goEvent = regexp.MustCompile(`(?m)^[^<"\n]*\{[^{\n]*` +
	`"Action": ?"(?:start|run|output|pass|fail|skip|build-output|build-fail)"`)

func detect(raw []byte) format {
	head, _ := io.ReadAll(text.NewReader(bytes.NewReader(raw))) // The head may end within a character.
	head = bytes.TrimSpace(head)
	var f format
	switch {
	case len(head) == 0:
		return format{read: gotest.Read}
	case head[0] == '<':
		f = detectXML(head)
	case head[0] == '{', head[0] == '[':
		f = detectJSON(head, len(raw) < parse.BufferSize)
	case bytes.IndexByte(head[:min(len(head), 16)], 0) >= 0, survey.IsTar(raw):
		// What an archive holds is not for the reader of Go's events to find.
		return format{read: refusal(fmt.Errorf("%w: it is binary, an archive, or UTF-16 with no byte order mark; "+
			"save it as UTF-8 text, plain or gzipped", ErrFormat))}
	}
	switch {
	case f.known:
	case bytes.Contains(head, []byte(`"Action"`)) && goEvent.Match(head):
		return format{read: gotest.Read, known: true}
	case f.read == nil:
		f.read = readUnknown
	}
	return f
}

// readUnknown tries Go's format, whose events can follow any amount of other text.
func readUnknown(ctx context.Context, r io.Reader) (evidence.Run, error) {
	run, err := gotest.Read(ctx, r)
	if errors.Is(err, ErrFormat) {
		err = fmt.Errorf("%w; %s", err, supported)
	}
	return run, err
}

func detectXML(head []byte) format {
	dec := xml.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(head, nil)))
	dec.Strict = false
	dec.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for {
		token, err := dec.RawToken()
		if err != nil {
			// JUnit XML is by far the likeliest, and its reader says what is wrong.
			return format{read: junit.Read}
		}
		if root, ok := token.(xml.StartElement); ok {
			return formatOfRoot(root.Name.Local)
		}
	}
}

func formatOfRoot(name string) format {
	switch name {
	case "testsuites", "testsuite":
		return format{read: junit.Read, known: true, kind: isJUnit}
	case "TestRun":
		return format{read: trx.Read, known: true}
	case "test-run":
		return format{read: nunit.Read, known: true}
	}
	read := refusal(fmt.Errorf("%w: its root element is <%s>; %s", ErrFormat, text.Line(name, 80), supported))
	return format{read: read, foreign: true}
}

// detectJSON goes by the keys of the first object. whole says that head is all there is.
func detectJSON(head []byte, whole bool) format {
	dec := json.NewDecoder(bytes.NewReader(head))
	if open, _ := dec.Token(); open != json.Delim('{') {
		return format{foreign: json.Valid(head) || !whole}
	}
	var f format
	for {
		key, err := dec.Token()
		switch key {
		case json.Delim('}'):
			// Lines of JSON may be a log that leads Go's events.
			f.foreign = f.read == nil
			return f
		case "suites":
			return format{read: playwright.Read, known: f.read != nil, tentative: f.read == nil, kind: isPlaywright}
		case "numFailedTestSuites", "numFailedTests", "numTotalTestSuites", "numTotalTests":
			return format{read: jest.Read, known: true}
		case "testResults":
			return format{read: jest.Read, tentative: true}
		case "reportFormat":
			return format{read: ctrf.Read, known: true}
		case "results":
			if bytes.HasPrefix(bytes.TrimLeft(head[dec.InputOffset():], ": \t\r\n"), []byte("[")) {
				runFile := fmt.Errorf("%w: if it is a run file, import it; %s", ErrFormat, supported)
				return format{foreign: true, read: refusal(runFile)}
			}
			return format{read: ctrf.Read, tentative: true}
		case "config": // Playwright's comes first, and can be long.
			f = format{read: playwright.Read, tentative: true, kind: isPlaywright}
		}
		if err == nil {
			err = dec.Decode(new(json.RawMessage))
		}
		switch ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); {
		case ended && whole:
			cutOff := fmt.Errorf("%w: the JSON ends early; check that the test command ran to its end", ErrCutOff)
			return format{read: refusal(cutOff)}
		case ended && f.read == nil:
			return format{foreign: true}
		case err != nil:
			return f
		}
	}
}
