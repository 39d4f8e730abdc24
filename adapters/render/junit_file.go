package render

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/junit"
	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
)

// JUnitFile is a file for [JUnit] that never holds an earlier run's results, nor a part of this one's.
type JUnitFile struct{ path string }

// NewJUnitFile removes what an earlier run left at the path, makes its folders, and
// checks that it can be written. Call it before the tests run or their reports are read.
//
// The inputs are the files, folders and globs that the run is read from. A path that
// is among them is refused and left as it is, unless [JUnit] wrote what is there.
func NewJUnitFile(ctx context.Context, path string, inputs ...string) (*JUnitFile, error) {
	f := &JUnitFile{path: path}
	if err := f.checkFree(ctx, inputs); err != nil {
		return nil, f.failure(err)
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, f.failure(err)
	}
	draft, err := f.draft()
	if err != nil {
		return nil, f.failure(err)
	}
	if err := errors.Join(draft.Close(), os.Remove(draft.Name())); err != nil {
		return nil, f.failure(err)
	}
	return f, nil
}

// Write writes the judged run, as [JUnit] does.
func (f *JUnitFile) Write(
	ctx context.Context, store flakewarden.Store, given evidence.Run, a *flakewarden.Assessment,
) error {
	return f.replace(func(w io.Writer) error { return JUnit(ctx, w, store, given, a) })
}

// WriteError writes a single testcase, an error which says that the run has no verdict, and why.
func (f *JUnitFile) WriteError(cause error) error {
	why := "There is no verdict: " + redact.Secrets(text.Clean(fmt.Sprint(cause)))
	return f.replace(func(w io.Writer) error { return writeJUnit(w, "", runFault("no verdict", why)) })
}

// IsNamed reports whether name is the file's path, in any spelling that follows no link.
func (f *JUnitFile) IsNamed(name string) bool {
	own, ownErr := filepath.Abs(f.path)
	other, otherErr := filepath.Abs(name)
	return ownErr == nil && otherErr == nil && own == other
}

var (
	errNotPlain = errors.New("it is a folder, a link or a stream; name a plain file")
	errIsInput  = errors.New("the run is read from that file, which would be lost; name another")
)

func (f *JUnitFile) checkFree(ctx context.Context, inputs []string) error {
	info, _ := os.Lstat(f.path) // Making the file tells whether more is wrong than its absence.
	switch {
	case f.path == "", f.path == "-", os.IsPathSeparator(f.path[len(f.path)-1]):
		return errNotPlain
	case info == nil && slices.ContainsFunc(inputs, f.IsNamed):
		return errIsInput
	case info == nil:
		return nil
	case !info.Mode().IsRegular():
		return errNotPlain
	case f.isJudged(ctx):
		return nil
	}
	ctx = context.WithoutCancel(ctx) // A search that is cut short would miss the input.
	isSame := func(name string) bool {
		other, err := os.Stat(name)
		return err == nil && os.SameFile(info, other)
	}
	for _, pattern := range inputs {
		if pattern == "" {
			continue // It is an input that was not given, and no name for the working folder.
		}
		found, _ := report.Find(ctx, pattern) // Reading them reports any error.
		if slices.ContainsFunc(found, isSame) {
			return errIsInput
		}
	}
	return nil
}

func (f *JUnitFile) isJudged(ctx context.Context) bool {
	file, err := os.Open(f.path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = junit.Read(ctx, file)
	return errors.Is(err, parse.ErrJudged)
}

// draft makes a file to be renamed. It is not named like a report, and unlike a
// temporary file it can be read by the CI system's own user.
func (f *JUnitFile) draft() (*os.File, error) {
	folder := filepath.Dir(f.path)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	return os.Create(filepath.Join(folder, ".flakewarden-"+rand.Text()+".tmp"))
}

func (f *JUnitFile) replace(write func(io.Writer) error) error {
	draft, err := f.draft()
	if err != nil {
		return f.failure(err)
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(write(draft), draft.Close()); err != nil {
		return f.failure(err)
	}
	if err := os.Rename(draft.Name(), f.path); err != nil {
		return f.failure(err)
	}
	return nil
}

func (f *JUnitFile) failure(err error) error {
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("%w; name a file in a folder that can be written", onPath.Err)
	}
	return fmt.Errorf("write JUnit XML to %s: %w", f.path, err)
}
