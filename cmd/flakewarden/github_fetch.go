package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/adapters/github"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

func (a *app) githubFetchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fetch",
		Short: "Add the history that the repository's workflow saved to the store here",
		Long: `Downloads the history and approvals that the default branch's flakewarden workflow saved, and
adds them to the store here, which loses nothing of its own. Then top, explain, diagnose and
verify know what CI knows. In a clone of a fork, name the repository with --repo.`,
		Example: "  flakewarden github fetch && flakewarden explain TestTotal",
		Args:    cobra.NoArgs,
	}
	s := a.newGitHubSession(cmd)
	var options github.FetchOptions
	f := cmd.Flags()
	f.StringVar(&options.Workflow, "workflow", github.HistoryWorkflow, "the `FILE` of the workflow that saves history")
	f.BoolVar(&options.Tidy, "tidy", false, "delete the old copies on GitHub that the newest holds, but for one")
	f.Bool("write", false, "let --tidy delete, and not only say what it would")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		result := fetchResult{Store: a.repo.StoreFile()}
		if result.Store == "" {
			result.State = "server"
			return s.showFetched(result)
		}
		client, err := s.connect()
		if err == nil {
			result.Fetched, err = client.FetchHistory(cmd.Context(), a.repo.Receive, options)
		}
		result.State = fetchState(err)
		return errors.Join(err, s.showFetched(result))
	}
	return cmd
}

// fetchResult is printed after an error too, since the action goes by its state.
type fetchResult struct {
	State string `json:"state"`
	Store string `json:"store"`
	github.Fetched
	Changes []github.Change `json:"changes"`
}

func fetchState(err error) string {
	switch {
	case err == nil:
		return "fetched"
	case errors.Is(err, github.ErrNoHistory):
		return "none"
	case errors.Is(err, github.ErrHistoryExpired):
		return "expired"
	case errors.Is(err, github.ErrForbidden):
		return "forbidden"
	}
	return "failed"
}

func (s *githubSession) showFetched(result fetchResult) error {
	switch {
	case *s.format == "json":
		result.Changes = s.changes
		return s.writeJSON(result)
	case result.State == "server":
		fmt.Fprintln(s.stdout, "The store is on a server, so there is nothing to fetch; --db names a file to fetch into.")
	case !result.Saved.IsZero():
		fmt.Fprintf(s.stdout, "%s now has the history of %s, from %s.\n",
			escape.Line(result.Store), minute(result.Saved), escape.Line(result.URL))
	}
	if len(s.changes) == 0 {
		return nil
	}
	return s.finish(nil, nil)
}
