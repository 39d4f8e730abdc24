// Package stream reads pipes and terminals in a way that can be given up. A plain read of one, or
// even opening it, waits for as long as the other end is silent, whatever signal has come.
package stream

import (
	"context"
	"io"
	"os"
)

// Open opens a file for reading. If it is not a regular one, reads fail with [context.Canceled] once done is closed.
func Open(done <-chan struct{}, name string) (io.ReadCloser, error) {
	if info, err := os.Stat(name); err != nil || info.Mode().IsRegular() || info.IsDir() {
		return os.Open(name)
	}
	return pump(done, func(w io.Writer) error {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(w, file)
		return err
	}), nil
}

// Until reads r as [Open] does a pipe. It starts at once, and may take more of r than is read from it.
func Until(done <-chan struct{}, r io.Reader) io.Reader {
	return pump(done, func(w io.Writer) error {
		_, err := io.Copy(w, r)
		return err
	})
}

// pump leaves fill behind if that is still waiting.
func pump(done <-chan struct{}, fill func(io.Writer) error) io.ReadCloser {
	r, w := io.Pipe()
	filled := make(chan error, 1)
	go func() { filled <- fill(w) }()
	go func() {
		select {
		case err := <-filled:
			w.CloseWithError(err)
		case <-done:
			w.CloseWithError(context.Canceled)
		}
	}()
	return r
}
