package web

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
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
	live := &liveScan{scanner: scanner, paths: slices.Clone(paths), now: o.Now}
	if live.now == nil {
		live.now = time.Now
	}
	o.Scan, o.Source = live.result, openFunc(os.Open)
	return live.result(ctx)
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

type liveScan struct {
	scanner *scan.Scanner
	paths   []string
	now     func() time.Time

	mu     sync.Mutex
	latest *scan.Result
	made   time.Time
}

func (l *liveScan) result(ctx context.Context) (*scan.Result, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.latest == nil || l.now().Sub(l.made) > scanLife {
		result, err := l.scanner.Scan(ctx, l.paths...)
		if err != nil {
			return nil, err
		}
		l.latest, l.made = result, l.now()
	}
	return l.latest, nil
}
