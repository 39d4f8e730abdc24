package text

import (
	"bytes"
	"errors"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader decodes r to UTF-8 as its byte order mark says. Without one, the bytes pass as they are.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadTail decodes r as [NewReader] does, and returns its last limit bytes. The limit
// must be positive; it bounds the memory used, however long r is.
func ReadTail(r io.Reader, limit int) (string, error) {
	decoded := NewReader(r)
	var tail bytes.Buffer
	for {
		_, err := io.CopyN(&tail, decoded, int64(limit))
		tail.Next(max(tail.Len()-limit, 0))
		if errors.Is(err, io.EOF) {
			return tail.String(), nil
		}
		if err != nil {
			return "", err
		}
	}
}

// ReadFile returns a file's content, decoded as [NewReader] does.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(NewReader(file))
}
