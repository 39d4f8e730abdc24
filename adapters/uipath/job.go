package uipath

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/internal/httpretry"
	"github.com/flakewarden/flakewarden/internal/uipathapi"
)

const (
	jobsPath        = "/odata/Jobs"
	startJobPath    = jobsPath + "/UiPath.Server.Configuration.OData.StartJobs"
	jobPath         = jobsPath + "(%d)"
	stopJobPath     = jobPath + "/UiPath.Server.Configuration.OData.StopJob"
	attachmentsPath = "/odata/Attachments"
)

const (
	firstPoll   = 250 * time.Millisecond
	slowestPoll = 5 * time.Second
	// stopTimeout is short, since the caller has stopped waiting by then.
	stopTimeout = 2 * time.Second
)

type job struct {
	ID                          int64
	State                       uipathapi.Enum
	Reference, Info             string
	OutputArguments, OutputFile string
	JobError                    struct{ Title, Detail string }
}

// jobRunner runs one process.
type jobRunner struct {
	process string
	jobs    *uipathapi.Client
}

// run returns the JSON that a job makes of the input. A job that it gives up on is stopped.
func (r *jobRunner) run(ctx context.Context, input string) ([]byte, error) {
	id, err := r.start(ctx, input)
	if err != nil {
		return nil, err
	}
	j, err := r.await(ctx, id)
	switch {
	case err != nil:
		return nil, fmt.Errorf("job %d: %w (%s)", id, err, r.stop(ctx, id))
	case !j.State.Is("Successful"):
		why := cmp.Or(j.JobError.Detail, j.JobError.Title, j.Info, "no reason was given")
		return nil, fmt.Errorf("job %d ended as %s: %s", id, uipathapi.Quote(string(j.State)), uipathapi.Quote(why))
	case j.OutputArguments != "":
		return []byte(j.OutputArguments), nil
	case j.OutputFile != "":
		return r.download(ctx, j.OutputFile)
	}
	return nil, fmt.Errorf("job %d has no output; check the agent's output schema", id)
}

func (r *jobRunner) start(ctx context.Context, input string) (id int64, err error) {
	reference := "flakewarden-" + rand.Text()
	info := map[string]string{"ReleaseName": r.process, "Reference": reference, "InputArguments": input}
	var started struct{ Value []job }
	err = r.jobs.Create(ctx, startJobPath, map[string]any{"startInfo": info}, &started)
	if err == nil && len(started.Value) > 0 && started.Value[0].ID != 0 {
		return started.Value[0].ID, nil
	} else if err == nil {
		err = uipathapi.Unexpected(http.MethodPost, startJobPath, "no job")
	}
	if uipathapi.Uncertain(err) {
		// The first error says more.
		found, _ := uipathapi.Rows[job](ctx, r.jobs, jobsPath, uipathapi.Equals("Reference", reference))
		if at := slices.IndexFunc(found, func(j job) bool { return j.Reference == reference }); at >= 0 {
			return found[at].ID, nil
		}
	}
	return 0, err
}

func (r *jobRunner) get(ctx context.Context, id int64) (j job, err error) {
	path := fmt.Sprintf(jobPath, id)
	if err = r.jobs.Get(ctx, path, nil, &j); err == nil && j.State == "" {
		err = uipathapi.Unexpected(http.MethodGet, path, `no "State"`)
	}
	return j, err
}

func (r *jobRunner) await(ctx context.Context, id int64) (job, error) {
	for wait := firstPoll; ; wait = min(2*wait, slowestPoll) {
		j, err := r.get(ctx, id)
		if err != nil || j.State.Is("Successful", "Faulted", "Stopped", "Cancelled") {
			return j, err
		}
		if err := httpretry.Sleep(ctx, wait); err != nil {
			return j, fmt.Errorf("still %s: %w", uipathapi.Quote(string(j.State)), err)
		}
	}
}

// stop says how it went.
func (r *jobRunner) stop(ctx context.Context, id int64) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	if err := r.jobs.Post(ctx, fmt.Sprintf(stopJobPath, id), map[string]string{"strategy": "Kill"}, nil); err != nil {
		return "it could not be stopped: " + err.Error()
	}
	return "it was stopped"
}

func (r *jobRunner) download(ctx context.Context, id string) ([]byte, error) {
	files := r.jobs.WithScopes("OR.Folders.Read")
	var a struct{ BlobFileAccess uipathapi.Blob }
	if err := files.Get(ctx, attachmentsPath+"("+url.PathEscape(id)+")", nil, &a); err != nil {
		return nil, err
	}
	return files.Download(ctx, a.BlobFileAccess)
}
