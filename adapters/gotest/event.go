package gotest

import (
	"bytes"
	"encoding/json"
	"strconv"
)

// event is a line of `go test -json`. Its slices are valid until the next line.
type event struct {
	action, pkg, test, output []byte
	importPath, failedBuild   []byte
	key, value                string // of an attr event
	elapsed                   []byte
	scratch                   []byte // holds output once it is unescaped
}

// parse reports whether the line is an event.
func (e *event) parse(line []byte) bool {
	return (e.parseCompact(line) || e.parseAny(line)) && len(e.action) > 0
}

func (e *event) parseAny(line []byte) bool {
	var v struct {
		Action, Package, Test, Output, ImportPath, FailedBuild, Key, Value string
		Elapsed                                                            json.RawMessage
	}
	if len(line) == 0 || line[0] != '{' || json.Unmarshal(line, &v) != nil {
		return false
	}
	*e = event{
		action: []byte(v.Action), pkg: []byte(v.Package), test: []byte(v.Test), output: []byte(v.Output),
		importPath: []byte(v.ImportPath), failedBuild: []byte(v.FailedBuild), elapsed: bytes.Trim(v.Elapsed, `"`),
		key: v.Key, value: v.Value, scratch: e.scratch,
	}
	return true
}

// parseCompact takes the lines that the go command writes nearly always, with
// no allocation and ten times as fast as parseAny, to which it leaves the rest.
func (e *event) parseCompact(line []byte) bool {
	*e = event{scratch: e.scratch}
	for separator := byte('{'); len(line) > 2 && line[0] == separator && line[1] == '"'; separator = ',' {
		key, rest, ok := plainString(line[1:])
		if !ok || len(rest) < 2 || rest[0] != ':' {
			return false
		}
		switch rest = rest[1:]; string(key) {
		case "Time":
			_, line, ok = plainString(rest)
		case "Action":
			e.action, line, ok = plainString(rest)
		case "Package":
			e.pkg, line, ok = plainString(rest)
		case "Test":
			e.test, line, ok = plainString(rest)
		case "Output":
			e.scratch, line, ok = appendString(e.scratch[:0], rest)
			e.output = e.scratch
		case "Elapsed":
			line = bytes.TrimLeft(rest, "0123456789.")
			e.elapsed = rest[:len(rest)-len(line)]
		default:
			return false
		}
		if !ok {
			return false
		}
	}
	return len(line) == 1 && line[0] == '}' && e.action != nil
}

// plainString cuts a JSON string that has no escapes off the start of b.
func plainString(b []byte) (value, rest []byte, ok bool) {
	end := bytes.IndexByte(b[1:], '"') + 1
	if b[0] != '"' || end == 0 || bytes.IndexByte(b[:end], '\\') >= 0 {
		return nil, nil, false
	}
	return b[1:end], b[end+1:], true
}

// appendString cuts a JSON string off the start of b, and appends its value to dst.
func appendString(dst, b []byte) (value, rest []byte, ok bool) {
	if b[0] != '"' {
		return dst, nil, false
	}
	start := 1
	for i := 1; i+1 < len(b); i++ {
		if b[i] != '"' && b[i] != '\\' {
			continue
		}
		dst = append(dst, b[start:i]...)
		if b[i] == '"' {
			return dst, b[i+1:], true
		}
		i++
		switch b[i] {
		case 'n':
			dst = append(dst, '\n')
		case 't':
			dst = append(dst, '\t')
		case '"', '\\':
			dst = append(dst, b[i])
		case 'u':
			c, err := strconv.ParseUint(string(b[i+1:min(i+5, len(b))]), 16, 7)
			if err != nil {
				return dst, nil, false
			}
			dst = append(dst, byte(c))
			i += 4
		default:
			return dst, nil, false
		}
		start = i + 1
	}
	return dst, nil, false
}
