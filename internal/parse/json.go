package parse

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// JSON walks a document's outer objects and arrays, so that only one inner
// value is in memory at a time. After an error every walk ends at once, and
// [JSON.Read] returns the error.
type JSON struct {
	in  *Input
	dec *json.Decoder
	err error
}

// NewJSON decodes r as its byte order mark says.
func NewJSON(ctx context.Context, r io.Reader) *JSON {
	in := NewInput(ctx, r)
	return &JSON{in: in, dec: json.NewDecoder(in.Text())}
}

// Read is [JSON.Object] for the whole document.
func (j *JSON) Read(member func(key string)) error {
	switch first, err := j.dec.Token(); {
	case errors.Is(err, io.EOF):
		return ErrEmpty
	case isSyntax(err), err == nil && first != json.Delim('{'):
		return fmt.Errorf("%w: it is not a JSON object", ErrFormat)
	default:
		j.check(err)
	}
	j.members(member)
	if j.err != nil {
		return j.err
	}
	// Text after the report is a runner's chatter, but a second report would be lost.
	switch next, err := j.dec.Token(); {
	case next == json.Delim('{'):
		return errors.New("a second JSON document follows the report; give each report a file of its own")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), isSyntax(err):
		return nil
	default:
		return err
	}
}

// Object reads the next value, and calls member before the value of each of its
// keys. A value that is not read is skipped. It returns false for null.
func (j *JSON) Object(member func(key string)) bool {
	if !j.open('{', "an object") {
		return false
	}
	j.members(member)
	return true
}

// Array reads the next value, and calls item, which must read one value, for
// each of its items. It returns false for null.
func (j *JSON) Array(item func()) bool {
	if !j.open('[', "an array") {
		return false
	}
	for j.err == nil && j.dec.More() {
		item()
	}
	j.token()
	return true
}

// Decode reads the next value into v, and reports whether it could.
func (j *JSON) Decode(v any) bool {
	if j.err == nil {
		j.check(j.dec.Decode(v))
	}
	return j.err == nil
}

// Stop ends the walk with err, unless err is nil or it has ended already.
func (j *JSON) Stop(err error) {
	if j.err == nil {
		j.err = err
	}
}

func (j *JSON) open(delim json.Delim, kind string) bool {
	token := j.token()
	if token != nil && token != delim {
		j.Stop(fmt.Errorf("%w: the value before byte %d is not %s", ErrFormat, j.dec.InputOffset(), kind))
	}
	return token == delim
}

func (j *JSON) members(member func(string)) {
	for j.err == nil && j.dec.More() {
		key, _ := j.token().(string)
		at := j.dec.InputOffset()
		if j.err == nil {
			member(key)
		}
		if j.dec.InputOffset() == at {
			j.Decode(&skipped{})
		}
	}
	j.token()
}

type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

func (j *JSON) token() json.Token {
	if j.err != nil {
		return nil
	}
	token, err := j.dec.Token()
	j.check(err)
	return token
}

func (j *JSON) check(err error) {
	j.in.EndPiece()
	var wrongType *json.UnmarshalTypeError
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("%w: the JSON ends early; check that the test command ran to its end", ErrCutOff)
	case errors.As(err, &wrongType) && wrongType.Field == "":
		err = fmt.Errorf("the JSON is malformed: the value before byte %d cannot be %s", j.dec.InputOffset(), wrongType.Value)
	case errors.As(err, &wrongType):
		err = fmt.Errorf("the JSON is malformed: the field %q cannot be %s, before byte %d",
			wrongType.Field, wrongType.Value, j.dec.InputOffset())
	case isSyntax(err):
		err = fmt.Errorf("the JSON is malformed after byte %d: %w", j.dec.InputOffset(), err)
	}
	j.Stop(err)
}

func isSyntax(err error) bool {
	var syntax *json.SyntaxError
	return errors.As(err, &syntax)
}
