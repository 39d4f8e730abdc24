package github

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	gh "github.com/google/go-github/v93/github"
)

// The files in a saved copy of history: the store, and the [Fetched] that its job started from.
const storeFileName, fetchedFileName = "history.db", "fetched.json"

// maxStoreBytes bounds a copy, packed and unpacked.
const maxStoreBytes = 8 << 30

// takeCopy hands take the store in the artifact, and returns the ids of the copies that it holds.
func (c *Client) takeCopy(
	ctx context.Context, artifact *gh.Artifact, take func(context.Context, string) error,
) (holds []int64, err error) {
	dir, err := os.MkdirTemp("", "flakewarden-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	archive, store := filepath.Join(dir, "history.zip"), filepath.Join(dir, storeFileName)
	if err := c.downloadTo(ctx, artifact, archive); err != nil {
		return nil, err
	}
	holds, err = unpackCopy(archive, store)
	if err != nil {
		return nil, err
	}
	return holds, take(ctx, store)
}

// downloadTo keeps the archive on disk, since a store can be far larger than a report.
func (c *Client) downloadTo(ctx context.Context, artifact *gh.Artifact, path string) error {
	locate := func() (*url.URL, *gh.Response, error) {
		return c.api.Actions.DownloadArtifact(ctx, c.owner, c.name, artifact.GetID(), 1)
	}
	sum, err := c.download(ctx, locate, func(body io.Reader) ([]byte, error) {
		file, err := os.Create(path)
		if err != nil {
			return nil, err
		}
		hash := sha256.New()
		_, err = io.Copy(io.MultiWriter(file, hash), io.LimitReader(body, maxStoreBytes))
		return hash.Sum(nil), errors.Join(err, file.Close())
	})
	if want := artifact.GetDigest(); err == nil && want != "" && want != fmt.Sprintf("sha256:%x", sum) {
		return fmt.Errorf("%w: it does not match its digest", errUnusable)
	}
	return err
}

func unpackCopy(archive, store string) (holds []int64, err error) {
	files, err := zip.OpenReader(archive)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnusable, err)
	}
	defer files.Close()
	i := slices.IndexFunc(files.File, func(f *zip.File) bool { return f.Name == storeFileName })
	if i < 0 || files.File[i].UncompressedSize64 == 0 || files.File[i].UncompressedSize64 > maxStoreBytes {
		return nil, fmt.Errorf("%w: it has no %s of up to %d GiB", errUnusable, storeFileName, maxStoreBytes>>30)
	}
	// Without the list nothing is taken to be held, which costs only downloads.
	var fetched Fetched
	if data, err := fs.ReadFile(files, fetchedFileName); err == nil && json.Unmarshal(data, &fetched) == nil {
		holds = fetched.Artifacts
	}
	return holds, unpack(files.File[i], store)
}
