package web

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/scan"
)

// ShowScan sets Scan and Source to show the tests under the paths, which are scanned
// again when a page is asked for a minute later or more. It returns the first scan.
func (o *Options) ShowScan(ctx context.Context, paths ...string) (*scan.Result, error) {
	scanner, err := scan.New(scan.Options{})
	if err != nil {
		return nil, err
	}
	paths, now := slices.Clone(paths), o.Now
	if now == nil {
		now = time.Now
	}
	var latest recent[*scan.Result]
	o.Source = openFunc(os.Open)
	o.Scan = func(ctx context.Context) (*scan.Result, error) {
		return latest.get(now(), scanLife, func() (*scan.Result, error) { return scanWhatIsLeft(ctx, scanner, paths) })
	}
	// At the start, a path that is missing is a typing error.
	return latest.get(now(), scanLife, func() (*scan.Result, error) { return scanner.Scan(ctx, paths...) })
}

// ShowScanFile sets Scan and Source to show a scan that was saved as JSON. Anyone may
// have written the file, so no source is read from outside the working directory.
func (o *Options) ShowScanFile(path string) error {
	content, err := text.ReadFile(path)
	if err != nil {
		return fmt.Errorf("read the scan: %w", err)
	}
	var result scan.Result
	if json.Unmarshal(content, &result) != nil || result.Findings == nil {
		return fmt.Errorf("%s is not a scan; write one with 'flakewarden scan --format json'", path)
	}
	for i, f := range result.Findings {
		result.Findings[i].Code, result.Findings[i].Reason = redact.Secrets(f.Code), redact.Secrets(f.Reason)
	}
	o.Scan = func(context.Context) (*scan.Result, error) { return &result, nil }
	o.Source = openFunc(func(name string) (*os.File, error) { return os.OpenInRoot(".", filepath.FromSlash(name)) })
	return nil
}

// openFunc is a file system that takes a scan's paths, which may be absolute.
type openFunc func(name string) (*os.File, error)

func (open openFunc) Open(name string) (fs.File, error) { return open(name) }

// scanLife is how long a scan is shown before the files are read again.
const scanLife = time.Minute

// scanWhatIsLeft lists a path that has gone, as after a pull, among the problems, and scans the others.
func scanWhatIsLeft(ctx context.Context, scanner *scan.Scanner, paths []string) (*scan.Result, error) {
	var left []string
	var gone []scan.Problem
	for _, path := range paths {
		if _, err := os.Stat(filepath.Clean(path)); err != nil {
			gone = append(gone, scan.Problem{File: path, Message: "it is gone, or cannot be read", Skipped: true})
		} else {
			left = append(left, path)
		}
	}
	if len(gone) > 0 && len(left) == 0 { // With no path, the scanner would take the working directory.
		return &scan.Result{Problems: gone}, nil
	}
	result, err := scanner.Scan(ctx, left...)
	if err != nil {
		return nil, err
	}
	result.Problems = append(gone, result.Problems...)
	return result, nil
}
