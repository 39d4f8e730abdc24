package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/github"
	"github.com/flakewarden/flakewarden/adapters/render"
)

func (a *app) githubReportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report (VERDICTS | --workflow-run ID)",
		Short: "Report verdicts in the job's summary, a check run and a pull request comment",
		Long: `Reports one job's VERDICTS, a file or "-" with the JSON of triage or run; or triages a whole
completed workflow run from its artifacts and logs, and reports that.

In GitHub Actions it writes the step's summary, annotations and outputs, which takes no token.
With --write it also keeps a check run and one pull request comment, as far as the token may.
It exits with 0 whatever the verdicts are.`,
		Example: `  flakewarden triage --format json reports/ > verdicts.json; flakewarden github report verdicts.json
  flakewarden github report --workflow-run 4711 --retry --write`,
		Args: cobra.MaximumNArgs(1),
	}
	s := a.newGitHubSession(cmd)
	writeFlags(cmd)
	artifactsFlag(cmd)
	workflowRun := cmd.Flags().Int64("workflow-run", 0, "triage and report the workflow run with this `ID`")
	retry := cmd.Flags().Bool("retry", false, "run its failed jobs again, once, if only the environment failed them")
	wait := cmd.Flags().Duration("wait", 0, "after a retry, wait up to this `TIME` for it to end, and report it too")
	name := cmd.Flags().String("name", "",
		"the `NAME` that keeps this check run and comment apart from others (default the workflow's or job's)")
	saveRun := cmd.Flags().String("save-run", "",
		"write the run of VERDICTS to this run `FILE`, for backfill to find in an artifact")
	cmd.MarkFlagsMutuallyExclusive("workflow-run", "save-run")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		whole := *workflowRun != 0
		if whole == (len(args) == 1) {
			return errors.New("give either a file of verdicts or --workflow-run; " +
				"see 'flakewarden github report --help'")
		} else if *retry && !whole {
			return errors.New("--retry needs --workflow-run: " +
				"GitHub runs jobs again only once their workflow run has completed")
		}
		client, connectErr := s.connect()
		if whole && connectErr != nil {
			return connectErr
		}
		return a.withEngine(cmd, func(e *flakewarden.Engine) (err error) {
			var r *github.Report
			if whole {
				r, err = s.workflowReport(client, e, *workflowRun)
			} else {
				r, err = s.jobReport(e, args[0], *saveRun)
			}
			if err != nil {
				return err
			}
			r.Name = cmp.Or(*name, r.Name)
			if err := s.writeStep(r); err != nil {
				return err
			}
			if connectErr == nil && (whole || r.Commit != "" || s.writing()) {
				err = s.publish(client, r)
				if *retry {
					var retryErr error
					r, retryErr = s.retry(client, e, r, *workflowRun, *wait)
					err = errors.Join(err, retryErr)
				}
			} else if s.writing() {
				err = connectErr
			}
			return s.finish(err, map[string]any{"assessment": r.Assessment})
		})
	}
	return cmd
}

func (s *githubSession) workflowReport(client *github.Client, e *flakewarden.Engine, id int64) (*github.Report, error) {
	options, err := s.readOptions()
	if err != nil {
		return nil, err
	}
	return client.Triage(s.cmd.Context(), e, id, options)
}

// jobReport returns the report of the job that is running.
func (s *githubSession) jobReport(e *flakewarden.Engine, verdicts, saveRun string) (*github.Report, error) {
	assessment, err := s.readAssessment(verdicts)
	if err != nil {
		return nil, err
	}
	if saveRun != "" {
		if err := github.SaveRun(s.cmd.Context(), e.Store(), assessment, saveRun); err != nil {
			return nil, err
		}
	}
	return github.Job{}.Report(assessment), nil
}

func (a *app) readAssessment(name string) (*flakewarden.Assessment, error) {
	file, err := a.open(name)
	if err != nil {
		return nil, fmt.Errorf("read the verdicts: %w", err)
	}
	defer file.Close()
	assessment, err := render.ReadJSON(file)
	if err != nil {
		return nil, fmt.Errorf("%s is not what triage --format json writes: %w", name, err)
	}
	return assessment, nil
}

// writeStep shows the verdicts and, in GitHub Actions, writes all that takes no token.
func (s *githubSession) writeStep(r *github.Report) error {
	log := s.stderr // The runner reads commands on both streams, and JSON needs standard output to itself.
	if *s.format == "text" {
		fmt.Fprint(s.stdout, render.Text(r.Assessment, render.TerminalOf(s.stdout)))
		log = s.stdout
	}
	return github.Job{}.WriteStep(log, r)
}

func (s *githubSession) publish(client *github.Client, r *github.Report) error {
	err := client.Publish(s.cmd.Context(), r)
	if errors.Is(err, github.ErrForbidden) {
		s.notef("the token is read-only for some of the report, as a fork's is, so see the job's summary: %v", err)
		return nil
	}
	return err
}

// retry returns the latest report: that of the retry, if there is one and it ends within the wait.
func (s *githubSession) retry(
	client *github.Client, e *flakewarden.Engine, first *github.Report, workflowRun int64, wait time.Duration,
) (*github.Report, error) {
	started, err := client.Retry(s.cmd.Context(), first)
	if err != nil || !started || !s.writing() || wait <= 0 {
		return first, err
	}
	ended, err := client.AwaitRetry(s.cmd.Context(), first, wait)
	if err != nil {
		return first, err
	} else if !ended {
		s.notef("the retry has not ended after %s; once it has, run this again to report it", wait)
		return first, nil
	}
	second, err := s.workflowReport(client, e, workflowRun)
	if err != nil {
		return first, err
	}
	second.Name = first.Name
	return second, errors.Join(s.writeStep(second), s.publish(client, second))
}
