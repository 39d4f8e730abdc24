package parse

import (
	"bytes"
	"encoding/json"
	"strconv"
)

// GoEvent is a line of `go test -json`. Its slices are valid until the next line.
type GoEvent struct {
	Action, Package, Test, Output []byte
	ImportPath, FailedBuild       []byte
	Key, Value                    string // of an attr event
	Time, Elapsed                 []byte
	scratch                       []byte // holds Output once it is unescaped
}

// Parse reports whether the line is an event.
func (e *GoEvent) Parse(line []byte) bool {
	return (e.parseCompact(line) || e.parseAny(line)) && len(e.Action) > 0
}

func (e *GoEvent) parseAny(line []byte) bool {
	var v struct {
		Action, Package, Test, Output, ImportPath, FailedBuild, Key, Value string
		Time, Elapsed                                                      json.RawMessage
	}
	if len(line) == 0 || line[0] != '{' || json.Unmarshal(line, &v) != nil {
		return false
	}
	*e = GoEvent{
		Action: []byte(v.Action), Package: []byte(v.Package), Test: []byte(v.Test), Output: []byte(v.Output),
		ImportPath: []byte(v.ImportPath), FailedBuild: []byte(v.FailedBuild), Elapsed: bytes.Trim(v.Elapsed, `"`),
		Time: v.Time, Key: v.Key, Value: v.Value, scratch: e.scratch,
	}
	return true
}

// parseCompact takes the lines that the go command writes nearly always, with
// no allocation and ten times as fast as parseAny, to which it leaves the rest.
func (e *GoEvent) parseCompact(line []byte) bool {
	*e = GoEvent{scratch: e.scratch}
	// A string that ends before the line's first backslash has no escapes.
	escaped := 0
	if at := bytes.IndexByte(line, '\\'); at >= 0 {
		escaped = len(line) - at
	}
	for separator := byte('{'); len(line) > 2 && line[0] == separator; separator = ',' {
		ok := false
		switch line = line[1:]; {
		case starts(line, `"Time":"`):
			e.Time, line, ok = plainString(line[len(`"Time":"`):], escaped)
		case starts(line, `"Action":"`):
			e.Action, line, ok = plainString(line[len(`"Action":"`):], escaped)
		case starts(line, `"Package":"`):
			e.Package, line, ok = plainString(line[len(`"Package":"`):], escaped)
		case starts(line, `"Test":"`):
			e.Test, line, ok = plainString(line[len(`"Test":"`):], escaped)
		case starts(line, `"Output":"`):
			e.scratch, line, ok = appendString(e.scratch[:0], line[len(`"Output":`):])
			e.Output = e.scratch
		case starts(line, `"Elapsed":`):
			rest := line[len(`"Elapsed":`):]
			line, ok = bytes.TrimLeft(rest, "0123456789."), true
			e.Elapsed = rest[:len(rest)-len(line)]
		}
		if !ok {
			return false
		}
	}
	return len(line) == 1 && line[0] == '}' && e.Action != nil
}

func starts(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}

// plainString cuts the rest of a JSON string off the start of b, unless it
// reaches into the last bytes of b, where there may be escapes.
func plainString(b []byte, escaped int) (value, rest []byte, ok bool) {
	end := bytes.IndexByte(b, '"')
	if end < 0 || len(b)-end <= escaped {
		return nil, nil, false
	}
	return b[:end], b[end+1:], true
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
