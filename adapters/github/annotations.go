package github

import (
	"context"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v93/github"
)

// notices are the errors that GitHub shows on a job's page. They alone tell of a lost runner, whose
// log is missing or cut short, and of a job past its timeout-minutes, which ends as cancelled.
type notices []string

// notices returns none if the token may not read them.
func (c *Client) notices(ctx context.Context, job *gh.WorkflowJob) (said notices, err error) {
	check, _ := strconv.ParseInt(path.Base(job.GetCheckRunURL()), 10, 64) // It is 0 on an error.
	if check == 0 {
		return nil, nil
	}
	// One page holds them all: a job keeps at most 50.
	annotations, _, err := c.api.Checks.ListCheckRunAnnotations(ctx, c.owner, c.name, check, new(fullPages()))
	if status(err) == http.StatusForbidden {
		c.config.Logger.WarnContext(ctx, "a lost runner or a timeout goes unseen unless the token has checks: read",
			"job", job.GetID())
		return nil, nil
	} else if err != nil && status(err) != http.StatusNotFound {
		return nil, explain("read a job's annotations", err)
	}
	for _, a := range annotations {
		if a.GetAnnotationLevel() == "failure" {
			said = append(said, a.GetMessage())
		}
	}
	return said, nil
}

func (n notices) timedOut() bool {
	const words = "exceeded the maximum execution time"
	return slices.ContainsFunc(n, func(message string) bool { return strings.Contains(message, words) })
}

// complete adds those that the log lacks to its end, as the runner would have written them.
func (n notices) complete(log string) string {
	for _, message := range n {
		first, _, _ := strings.Cut(message, "\n")
		if !strings.Contains(log, strings.TrimSpace(first)) {
			log += "\n##[error]" + message + "\n"
		}
	}
	return log
}
