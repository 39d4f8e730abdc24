package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/flakewarden/flakewarden/adapters/web"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/scan"
)

// addScan gives the dashboard a scan of the paths, or the one in the file, or neither.
func (a *app) addScan(ctx context.Context, options *web.Options, paths []string, file string) error {
	if file != "" {
		result, err := readScan(file)
		options.Scan = func(context.Context) (*scan.Result, error) { return result, nil }
		// Anyone may have written the file, so its paths must not lead out of this folder.
		options.Source = openFunc(func(name string) (*os.File, error) { return os.OpenInRoot(".", filepath.FromSlash(name)) })
		return err
	} else if len(paths) == 0 {
		return nil
	}
	scanner, err := scan.New(scan.Options{})
	if err != nil {
		return err
	}
	live := &liveScan{scanner: scanner, paths: scanPaths(paths)}
	options.Scan, options.Source = live.result, openFunc(os.Open)
	result, err := live.result(ctx)
	if err == nil {
		a.noteScanProblems(result.Problems)
	}
	return err
}

func readScan(file string) (*scan.Result, error) {
	content, err := readText(file)
	if err != nil {
		return nil, fmt.Errorf("read the scan: %w", err)
	}
	var result scan.Result
	if json.Unmarshal(content, &result) != nil || result.Findings == nil {
		return nil, fmt.Errorf("%s is not a scan; write one with 'flakewarden scan --format json'", file)
	}
	return &result, nil
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(text.NewReader(file))
}

// openFunc is a file system that takes a scan's paths, which may be absolute.
type openFunc func(name string) (*os.File, error)

func (open openFunc) Open(name string) (fs.File, error) { return open(name) }

// scanLife is how long a scan is shown before the files are read again.
const scanLife = time.Minute

type liveScan struct {
	scanner *scan.Scanner
	paths   []string

	mu     sync.Mutex
	latest *scan.Result
	made   time.Time
}

func (l *liveScan) result(ctx context.Context) (*scan.Result, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.latest == nil || time.Since(l.made) > scanLife {
		result, err := l.scanner.Scan(ctx, l.paths...)
		if err != nil {
			return nil, err
		}
		l.latest, l.made = result, time.Now()
	}
	return l.latest, nil
}
