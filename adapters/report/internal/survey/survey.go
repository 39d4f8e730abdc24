// Package survey finds test results in files whose format has no reader. It
// learns too little to judge them, and enough to know that they must not be lost.
package survey

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Results is what a file shows of its tests.
type Results struct {
	// Tests maps each name to whether a test of that name failed. Tests with no name are under "".
	Tests map[string]bool
	// Partial is set if there may be more.
	Partial bool
}

// Found reports whether the file holds test results.
func (r *Results) Found() bool { return len(r.Tests) > 0 }

func (r *Results) add(name string, failed bool) {
	if r.Tests == nil {
		r.Tests = map[string]bool{}
	}
	name = parse.Name(name)
	r.Tests[name] = r.Tests[name] || failed
}

// NamedLikeReport reports whether the file's extension, apart from that of its compression, is one of a report.
func NamedLikeReport(name string) bool {
	name = strings.ToLower(name)
	if slices.Contains([]string{".gz", ".bz2", ".xz", ".zst"}, path.Ext(name)) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return slices.Contains([]string{".xml", ".trx", ".json", ".jsonl", ".ndjson"}, path.Ext(name))
}

// File surveys XML, JSON or TAP, plain or gzipped, or a zip or tar archive of such files.
func File(ctx context.Context, name string) (Results, error) {
	var found Results
	file, err := os.Open(name)
	if err != nil {
		return found, err
	}
	defer file.Close()
	if strings.EqualFold(filepath.Ext(name), ".zip") {
		found.zip(ctx, file)
	} else {
		found.stream(ctx, name, file, true)
	}
	return found, ctx.Err()
}

// How far a document is read depends on what it has shown so far, since most are large and hold no results.
const (
	glanceBytes = 128 << 10 // for a word of tests
	searchBytes = 16 << 20  // for its first test
	surveyBytes = 256 << 20 // for its last
)

func (r *Results) stream(ctx context.Context, name string, raw io.Reader, mayBeArchive bool) {
	in := bufio.NewReaderSize(parse.NewInput(ctx, unpacked(raw)).Unbroken(), 8<<10)
	head, _ := in.Peek(in.Size())
	if mayBeArchive && IsTar(head) {
		r.tar(ctx, in)
		return
	}
	head, _ = io.ReadAll(text.NewReader(bytes.NewReader(head)))
	head = bytes.TrimSpace(head)
	limited := &io.LimitedReader{R: text.NewReader(in), N: glanceBytes}
	search := sync.OnceFunc(func() { limited.N = max(limited.N, searchBytes) })
	var begun bool
	add := func(name string, failed bool) {
		if !begun {
			begun, limited.N = true, surveyBytes
		}
		r.add(name, failed)
	}
	var err error
	switch {
	case isTAP(name, head):
		search()
		err = readTAP(limited, add)
	case bytes.HasPrefix(head, []byte("<")) && !isPage(name):
		err = readXML(limited, &tree{add: add, clue: search})
	case bytes.HasPrefix(head, []byte("{")), bytes.HasPrefix(head, []byte("[")):
		err = readJSON(limited, &tree{add: add, clue: search})
	}
	r.Partial = r.Partial || begun && (err != nil || limited.N <= 0)
}

// IsTar reports whether a file that starts so is a tar archive.
func IsTar(head []byte) bool {
	const magicAt = 257
	magic := head[min(magicAt, len(head)):]
	return bytes.HasPrefix(magic, []byte("ustar\x00")) || bytes.HasPrefix(magic, []byte("ustar  \x00"))
}

// isPage reports whether the file is for people to look at, so that any results in it are a rendering.
func isPage(name string) bool {
	return slices.Contains([]string{".html", ".htm", ".xhtml", ".svg"}, strings.ToLower(path.Ext(name)))
}

func unpacked(raw io.Reader) io.Reader {
	in := bufio.NewReader(raw)
	switch magic, _ := in.Peek(3); string(magic) {
	case "\x1f\x8b\x08":
		if r, err := gzip.NewReader(in); err == nil {
			return r
		}
	case "BZh":
		return bzip2.NewReader(in)
	}
	return in
}

// mayHoldResults picks the entries of an archive. A browser's trace keeps the pages' own data under resources.
func mayHoldResults(name string) bool {
	return (NamedLikeReport(name) || path.Ext(name) == ".tap") &&
		!strings.HasPrefix(name, "resources/") && !strings.Contains("/"+name, "/node_modules/")
}

func (r *Results) zip(ctx context.Context, file *os.File) {
	info, err := file.Stat()
	if err != nil {
		return
	}
	archive, err := zip.NewReader(file, info.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // No name is used as a path.
		return
	}
	for _, entry := range archive.File {
		if !mayHoldResults(entry.Name) {
			continue
		}
		content, err := entry.Open()
		if err != nil {
			r.Partial = true
			continue
		}
		r.stream(ctx, entry.Name, content, false)
		content.Close()
	}
}

func (r *Results) tar(ctx context.Context, in io.Reader) {
	for archive := tar.NewReader(in); ; {
		entry, err := archive.Next()
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			r.Partial = r.Partial || !errors.Is(err, io.EOF)
			return
		}
		if mayHoldResults(entry.Name) {
			r.stream(ctx, entry.Name, archive, false)
		}
	}
}
