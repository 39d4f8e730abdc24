package checkout

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Receive adds another copy of the repository's own store, such as one that CI saved, to
// the checkout's. It is [Checkout.Merge], except that where there is no store yet, the file
// is copied, which takes a fraction of the time.
func (c *Checkout) Receive(ctx context.Context, file string) error {
	if own := c.StoreFile(); own != "" && absent(own) && absent(own+"-wal") {
		source, err := openExisting(ctx, file) // What is no store must not become this one.
		if err != nil {
			return err
		}
		if err := source.Close(); err != nil {
			return err
		}
		makeOwnFolder(filepath.Dir(own))
		// If that fails, a merge may still work, or will say why not.
		if copyNew(file, own) == nil {
			return nil
		}
	}
	_, err := c.Merge(ctx, file)
	return err
}

func absent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// copyNew makes the copy appear whole, and never in place of a file that was made meanwhile.
func copyNew(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	partial, err := os.CreateTemp(filepath.Dir(to), filepath.Base(to)+".*.partial")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	_, err = io.Copy(partial, source)
	if err := errors.Join(err, partial.Chmod(0o644), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Link(partial.Name(), to)
}
