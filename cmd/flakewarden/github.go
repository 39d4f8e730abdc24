package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/ci"
	"github.com/flakewarden/flakewarden/adapters/github"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/route"
)

func (a *app) githubCommand() *cobra.Command {
	cmd := commandGroup("github", "Read history from GitHub Actions, and report, file issues and ask for reviews there")
	cmd.Long = `Works on one GitHub repository. The token comes from $GITHUB_TOKEN, $GH_TOKEN or gh's login, and
an Enterprise server's address from $GITHUB_API_URL. Nothing on GitHub is changed without --write.`
	cmd.AddCommand(a.githubFetchCommand(), a.githubBackfillCommand(), a.githubReportCommand())
	cmd.AddCommand(a.githubIssuesCommand(), a.githubReviewCommand())
	return cmd
}

// githubSession is one command's client, and the changes that it has made.
type githubSession struct {
	*app
	cmd     *cobra.Command
	format  *string
	changes []github.Change
}

// newGitHubSession adds the flags that every github command has.
func (a *app) newGitHubSession(cmd *cobra.Command) *githubSession {
	storeFlags(cmd)
	judgingFlags(cmd)
	cmd.Flags().String("repo", "", "the repository, as `OWNER/NAME` (default from CI or git)")
	return &githubSession{app: a, cmd: cmd, format: formatFlag(cmd), changes: []github.Change{}}
}

func writeFlags(cmd *cobra.Command) {
	cmd.Flags().Bool("write", false, "make the changes on GitHub, and not only say what they would be")
	cmd.Flags().String("login", "", "the `ACCOUNT` that an app's token writes as (default github-actions[bot])")
}

func (s *githubSession) writing() bool { return flagValue(s.cmd, "write") == "true" }

func (s *githubSession) connect() (*github.Client, error) {
	config := github.FindConfig(s.cmd.Context(), ci.Options{})
	config.Repository = cmp.Or(flagValue(s.cmd, "repo"), config.Repository)
	switch {
	case config.Token == "":
		return nil, errors.New("set $GITHUB_TOKEN to a token for the repository or, outside CI, run 'gh auth login'")
	case config.Repository == "":
		return nil, errors.New("name the repository with --repo OWNER/NAME")
	}
	config.Login, config.Write, config.Logger = flagValue(s.cmd, "login"), s.writing(), s.logger()
	config.OnChange = func(c github.Change) { s.changes = append(s.changes, c) }
	return github.New(config)
}

// finish shows the changes, with err too, since those before it were made.
func (s *githubSession) finish(err error, more map[string]any) error {
	if *s.format == "json" {
		more["changes"] = s.changes
		return errors.Join(err, s.writeJSON(more))
	}
	for _, change := range s.changes {
		verb := "Would"
		if change.Written {
			verb = "Did"
		}
		fmt.Fprintln(s.stdout, verb, escape.Line(change.Summary))
	}
	switch {
	case len(s.changes) == 0 && err == nil:
		fmt.Fprintln(s.stdout, "Nothing to change on GitHub.")
	case len(s.changes) > 0 && !s.writing():
		fmt.Fprintln(s.stdout, "Nothing was changed; add --write to do so.")
	}
	return err
}

func artifactsFlag(cmd *cobra.Command) {
	cmd.Flags().String("artifacts", "",
		"read only artifacts whose name matches `REGEXP`; its group (?P<variant>...) gives the matrix cell")
}

func (s *githubSession) readOptions() (options github.ReadOptions, err error) {
	options.Project = s.repo.Project(s.cmd.Context())
	if pattern := flagValue(s.cmd, "artifacts"); pattern != "" {
		if options.Artifacts, err = regexp.Compile(pattern); err != nil {
			return options, fmt.Errorf("--artifacts takes a regular expression, such as ^test-results-: %w", err)
		}
	}
	return options, nil
}

// ago returns the time that a flag's age stands for.
func ago(cmd *cobra.Command, flag string) (time.Time, error) {
	age, err := parseAge(flagValue(cmd, flag))
	if err != nil {
		const needs = "--%s needs a whole number of hours, days or weeks above zero, such as 30d"
		return time.Time{}, fmt.Errorf(needs, flag)
	}
	return time.Now().Add(-age), nil
}

func (a *app) githubBackfillCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backfill",
		Short: "Record past workflow runs from their artifacts and logs",
		Long: `Records every attempt at each completed workflow run, from the test reports in its
artifacts and the logs of its failed jobs. It reads only what is new, and after an
interruption goes on where it stopped. It changes nothing on GitHub.`,
		Example: "  flakewarden github backfill --repo acme/shop --workflow ci.yml --since 90d",
		Args:    cobra.NoArgs,
	}
	s := a.newGitHubSession(cmd)
	artifactsFlag(cmd)
	var options github.BackfillOptions
	cmd.Flags().StringVar(&options.Workflow, "workflow", "", "read only the workflow in this `FILE`, such as ci.yml")
	cmd.Flags().String("since", "30d", "read workflow runs up to this `AGE`")
	cmd.Flags().String("triage-since", "1d", "also triage those up to this `AGE`, which stores verdicts and proposals")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var errs [4]error
		options.ReadOptions, errs[0] = s.readOptions()
		options.Since, errs[1] = ago(cmd, "since")
		options.TriageSince, errs[2] = ago(cmd, "triage-since")
		client, err := s.connect()
		if errs[3] = err; errors.Join(errs[:]...) != nil {
			return errors.Join(errs[:]...)
		}
		options.Progress = func(done github.Backfilled) {
			if done.Read == 1 || done.Read%10 == 0 {
				a.notef("read %d of %s", done.Read, text.Count(done.Found, "workflow run"))
			}
		}
		return a.withEngine(cmd, func(e *flakewarden.Engine) error {
			done, err := client.Backfill(cmd.Context(), e, options)
			switch {
			case err != nil && done.Read > 0:
				return fmt.Errorf("%w\n%d of %d are read and kept; the same command goes on from there",
					err, done.Read, done.Found)
			case err != nil:
				return err
			case *s.format == "json":
				return a.writeJSON(done)
			}
			fmt.Fprintf(a.stdout, "Read %s, which gave %s of tests.\n",
				text.Count(done.Read, "new workflow run"), text.Count(done.Runs, "run"))
			if done.Read > 0 && done.Runs == 0 {
				a.note("no artifact held a test report; " +
					"upload reports with actions/upload-artifact, also when the tests fail")
			}
			return nil
		})
	}
	return cmd
}

func (a *app) githubIssuesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "issues",
		Short: "Keep an issue for each costly flake, and each defect on the main branch",
		Long: `Opens one issue for each flake of enough impact and each defect on the main branch, and
assigns its owner. It keeps the issue current, closes it once the failure is gone, and
reopens it only for a later commit.`,
		Example: "  flakewarden github issues\n  flakewarden github issues --write --min-impact 5",
		Args:    cobra.NoArgs,
	}
	s := a.newGitHubSession(cmd)
	writeFlags(cmd)
	var options github.IssueOptions
	cmd.Flags().Float64Var(&options.MinImpact, "min-impact", 2,
		"the `IMPACT`, as top shows it, from which a flake gets an issue")
	cmd.Flags().IntVar(&options.Limit, "limit", 5, "open or reopen at most `N` issues")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !(options.MinImpact > 0) || options.Limit <= 0 {
			return errors.New("--min-impact and --limit must be above zero")
		}
		client, err := s.connect()
		if err != nil {
			return err
		}
		options.Project, options.MainBranch = a.repo.Project(cmd.Context()), a.repo.Settings().MainBranch
		return a.withEngine(cmd, func(e *flakewarden.Engine) error {
			ranked := a.repo.InsightOptions()
			ranked.Projects = []string{options.Project}
			ranked.Limit = 100 // Finding an owner reads the checkout's history.
			ranking, err := insight.Top(cmd.Context(), e.Store(), ranked)
			if err != nil {
				return err
			}
			return s.finish(client.SyncIssues(cmd.Context(), e, ranking.Flakes, options), map[string]any{})
		})
	}
	return cmd
}

func (a *app) githubReviewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Put pending proposals to people in an issue, and store their answers",
		Long: `Puts the pending proposals as comments in one issue, those of one cause together, and stores the
answers of people with write permission. Answers that are there already are stored even
without --write.`,
		Example: "  flakewarden github review --write",
		Args:    cobra.NoArgs,
	}
	s := a.newGitHubSession(cmd)
	writeFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := s.connect()
		if err != nil {
			return err
		}
		opened, err := a.repo.Open(cmd.Context())
		if err != nil {
			return err
		}
		e, err := opened.With(flakewarden.WithReviewer(client.GroupReviewer(opened.Store(), a.repo.Settings().MainBranch)))
		if err != nil {
			return closeEngine(opened, err)
		}
		// One repository's writers do not decide for the other projects of a shared store.
		decided, err := e.CollectReviews(cmd.Context(), []string{a.repo.Project(cmd.Context())})
		if *s.format == "text" {
			for _, p := range decided {
				fmt.Fprintf(a.stdout, "Proposal %s was %s by %s: %s\n",
					p.ID, p.State, escape.Line(p.Decision.By), escape.Line(p.Summary))
			}
		}
		return closeEngine(opened, s.finish(err, map[string]any{"decided": append([]route.Proposal{}, decided...)}))
	}
	return cmd
}
