package web

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// places makes links of the files and commits that verdicts name. A report can name any file, so
// a link never widens what the dashboard reads: it leads to a scanned file, or to the code's host.
type places struct {
	scanned []string
	// repository is its address at GitHub or GitLab, to which "/blob/" and "/commit/" can be added.
	repository string
}

// ciRun is the address of a run of GitHub Actions, or of a pipeline or job of GitLab.
var ciRun = regexp.MustCompile(`^(https?://[^?#]+?)(?:/actions/runs/|(/-)/(?:pipelines|jobs)/)\d`)

func (d *Dashboard) placesOf(ctx context.Context, run *evidence.Run) places {
	return places{scanned: d.scannedFiles(ctx), repository: repositoryOf(run)}
}

// repositoryOf returns "" unless the run is trusted and its address tells.
func repositoryOf(run *evidence.Run) string {
	if found := ciRun.FindStringSubmatch(run.URL); found != nil && !run.Untrusted {
		return found[1] + found[2]
	}
	return ""
}

// placesIn goes by the project's latest runs.
func (d *Dashboard) placesIn(ctx context.Context, project string) (places, error) {
	p := places{scanned: d.scannedFiles(ctx)}
	latest := evidence.RunQuery{Projects: []string{project}, Limit: searchedRuns, FailedTestsOnly: true}
	for run, err := range d.engine.Store().Runs(ctx, latest) {
		if err != nil {
			return p, err
		}
		p.repository = cmp.Or(repositoryOf(&run), p.repository)
	}
	return p, nil
}

// Line returns the address of a line of a file, whose path is from the repository's root, or "" if there is none.
func (p places) Line(commit, file string, line int) string {
	anchor := ""
	if line > 0 {
		anchor = fmt.Sprint("#L", line)
	}
	if scanned := p.scannedAs(file); scanned != "" {
		return href("source", "file", scanned) + anchor
	} else if p.repository == "" || file == "" {
		return ""
	}
	path := url.URL{Path: "/blob/" + cmp.Or(commit, "HEAD") + "/" + file}
	return p.repository + path.EscapedPath() + anchor
}

// scannedAs returns the scan's name for a file. That is absolute, or from the folder where the scan ran.
func (p places) scannedAs(file string) string {
	fits := keep(p.scanned, func(scanned string) bool {
		return strings.HasSuffix("/"+scanned, "/"+file) || strings.HasSuffix(file, "/"+scanned)
	})
	for _, scanned := range fits {
		if scanned == file || len(fits) == 1 {
			return scanned
		}
	}
	return ""
}

// Commit returns the address of a commit, or "" if its host is unknown.
func (p places) Commit(commit string) string {
	if p.repository == "" {
		return ""
	}
	return p.repository + "/commit/" + url.PathEscape(commit)
}
