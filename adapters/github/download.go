package github

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/adapters/runfile"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/httpretry"
	"github.com/flakewarden/flakewarden/internal/text"
)

const (
	maxArchiveBytes  = 100 << 20
	maxUnpackedBytes = 500 << 20
	maxEntries       = 20_000
	// maxLogBytes is how much of a log is fetched, and logTail how much of that is kept.
	maxLogBytes, logTail = 256 << 20, 1 << 20
	downloadTimeout      = 5 * time.Minute

	// runFileName is the file in which the action uploads a job's run.
	runFileName = "flakewarden-run.jsonl"
)

// errUnusable is an artifact or log that asking again will not mend.
var errUnusable = errors.New("cannot be used")

// locator asks the API for the address of a log or an artifact.
type locator func() (*url.URL, *gh.Response, error)

// address says what the API's refusal means.
func (locate locator) address() (*url.URL, error) {
	address, resp, err := locate()
	if err == nil || resp == nil {
		return address, err
	}
	switch resp.StatusCode {
	case http.StatusGone, http.StatusNotFound:
		return nil, fmt.Errorf("%w: it has expired or was deleted", errUnusable)
	case http.StatusForbidden:
		return nil, fmt.Errorf("%w (actions: read)", ErrForbidden)
	}
	return nil, err
}

// download returns what read keeps of the located file. The address lasts a minute
// and is a secret, so each try asks for a new one and no error repeats it.
func (c *Client) download(ctx context.Context, locate locator, read func(io.Reader) ([]byte, error)) ([]byte, error) {
	var address *url.URL
	var notLocated error
	transport := httpretry.Transport{
		Send: func(req *http.Request) (*http.Response, error) {
			address, notLocated = locate.address()
			if notLocated != nil {
				return nil, notLocated
			}
			req.URL = address
			return c.downloads.Do(req)
		},
		Policy: func(try httpretry.Try) httpretry.Decision {
			if notLocated != nil {
				return httpretry.Decision{Err: notLocated} // The API's transport has had its own tries.
			}
			err := downloadError(address.Host, try)
			retry := err != nil && !errors.Is(err, errUnusable)
			return httpretry.Decision{Retry: retry, Wait: httpretry.Backoff(try.Number), Err: err}
		},
		Read:  read,
		Tries: maxTries,
		Sleep: c.transport.Sleep,
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "", nil)
	if err != nil {
		return nil, err
	}
	last, err := transport.Do(req)
	if err != nil {
		return nil, err
	}
	return last.Body, nil
}

func downloadError(host string, try httpretry.Try) error {
	switch {
	case try.Status() == http.StatusNotFound:
		return fmt.Errorf("%w: it was never stored", errUnusable)
	case try.Response != nil && try.Status() != http.StatusOK:
		return fmt.Errorf("download from %s: status %d", host, try.Status())
	case try.Err != nil:
		return fmt.Errorf("download from %s: %w", host, try.Err)
	}
	return nil
}

var timestamp = regexp.MustCompile(`(?m)^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z `)

// jobLog returns the end of a job's log, which is where its death is told, or "" if it is gone.
func (c *Client) jobLog(ctx context.Context, job *gh.WorkflowJob) (string, error) {
	tail, err := c.download(ctx, func() (*url.URL, *gh.Response, error) {
		return c.api.Actions.GetWorkflowJobLogs(ctx, c.owner, c.name, job.GetID(), 1)
	}, func(r io.Reader) ([]byte, error) {
		tail, err := text.ReadTail(io.LimitReader(r, maxLogBytes), logTail)
		return []byte(tail), err
	})
	if err != nil && !errors.Is(err, errUnusable) {
		return "", fmt.Errorf("read the log of job %d: %w", job.GetID(), err)
	}
	return string(timestamp.ReplaceAll(tail, nil)), nil
}

// upload is the test results that one artifact holds.
type upload struct {
	name string
	run  evidence.Run
	// described is set for a run file, which unlike a report says what was tested.
	described bool
}

// readArtifact returns an error that wraps [report.ErrNoReport] for an artifact with no results.
func (c *Client) readArtifact(ctx context.Context, artifact *gh.Artifact) (upload, error) {
	if artifact.GetExpired() {
		return upload{}, fmt.Errorf("%w: it has expired", errUnusable)
	}
	tooLarge := fmt.Errorf("%w: it is larger than %d MiB", errUnusable, maxArchiveBytes>>20)
	if artifact.GetSizeInBytes() > maxArchiveBytes {
		return upload{}, tooLarge
	}
	archive, err := c.download(ctx, func() (*url.URL, *gh.Response, error) {
		return c.api.Actions.DownloadArtifact(ctx, c.owner, c.name, artifact.GetID(), 1)
	}, httpretry.AtMost(maxArchiveBytes))
	if errors.Is(err, httpretry.ErrTooLarge) {
		return upload{}, tooLarge
	}
	if err != nil {
		return upload{}, err
	}
	if want := artifact.GetDigest(); want != "" && want != fmt.Sprintf("sha256:%x", sha256.Sum256(archive)) {
		return upload{}, fmt.Errorf("%w: it does not match its digest", errUnusable)
	}
	if !bytes.HasPrefix(archive, []byte("PK")) { // With "archive: false", upload-artifact sends one file under its name.
		archive = zipOne(artifact.GetName(), archive)
	}
	return readArchive(ctx, artifact.GetName(), archive)
}

func zipOne(name string, content []byte) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	// Writing to memory cannot fail.
	file, _ := w.CreateHeader(&zip.FileHeader{Name: path.Base(text.Line(name, nameLimit))})
	_, _ = file.Write(content)
	_ = w.Close()
	return archive.Bytes()
}

func readArchive(ctx context.Context, name string, archive []byte) (upload, error) {
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // No name is used as a path.
		return upload{}, fmt.Errorf("%w: %w", errUnusable, err)
	} else if len(files.File) > maxEntries {
		return upload{}, fmt.Errorf("%w: it has more than %d files", errUnusable, maxEntries)
	}
	room := uint64(maxUnpackedBytes)
	for _, file := range files.File { // The zip package holds each file to the size that it declares.
		if file.UncompressedSize64 > room {
			return upload{}, fmt.Errorf("%w: it unpacks to more than %d MiB", errUnusable, maxUnpackedBytes>>20)
		}
		room -= file.UncompressedSize64
	}
	u := upload{name: name, described: len(files.File) == 1 && files.File[0].Name == runFileName}
	if u.described {
		u.run, err = readRunFile(ctx, files.File[0])
	} else {
		u.run, err = readReports(ctx, name, files.File)
	}
	for i := range u.run.Results {
		u.run.Results[i].Attachments = nil // Their paths are another machine's, and anyone's to choose.
	}
	return u, err
}

func readRunFile(ctx context.Context, file *zip.File) (evidence.Run, error) {
	r, err := file.Open()
	if err != nil {
		return evidence.Run{}, fmt.Errorf("%w: %w", errUnusable, err)
	}
	defer r.Close()
	for run, err := range runfile.Read(ctx, r) {
		if err != nil {
			return run, fmt.Errorf("%w: %w", errUnusable, err)
		}
		return run, nil
	}
	return evidence.Run{}, fmt.Errorf("%w: its run file is empty", errUnusable)
}

var unsafeInName = regexp.MustCompile(`[^\w.-]`)

// readReports unpacks the files under names of its own, so that they are told from
// other files just as those in a folder are.
func readReports(ctx context.Context, name string, files []*zip.File) (evidence.Run, error) {
	dir, err := os.MkdirTemp("", "flakewarden-")
	if err != nil {
		return evidence.Run{}, err
	}
	defer os.RemoveAll(dir)
	for i, file := range files {
		if ctx.Err() != nil {
			return evidence.Run{}, ctx.Err()
		} else if !file.Mode().IsRegular() || strings.Contains("/"+file.Name, "/node_modules/") {
			continue
		}
		base := unsafeInName.ReplaceAllString(path.Base(file.Name), "_")
		if err := unpack(file, filepath.Join(dir, fmt.Sprintf("%05d-%s", i, base[max(len(base)-100, 0):]))); err != nil {
			return evidence.Run{}, err
		}
	}
	run, err := report.ReadFiles(ctx, dir)
	if errors.Is(err, report.ErrNoReport) {
		return run, err
	}
	run.Incomplete = strings.ReplaceAll(run.Incomplete, dir, name) // Any other error is in here.
	return run, ctx.Err()
}

func unpack(file *zip.File, to string) error {
	from, err := file.Open()
	if err != nil {
		return fmt.Errorf("%w: %w", errUnusable, err)
	}
	defer from.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, from)
	if _, local := errors.AsType[*os.PathError](err); err != nil && !local {
		err = fmt.Errorf("%w: %w", errUnusable, err)
	}
	return errors.Join(err, out.Close())
}
