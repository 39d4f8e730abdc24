package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/testmanager"
	"github.com/flakewarden/flakewarden/adapters/uipath"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/route"
)

func (a *app) uipathCommand() *cobra.Command {
	cmd := commandGroup("uipath", "Work with UiPath Test Manager, Action Center and agents")
	cmd.Long = `Judges the executions of UiPath Test Manager, writes verdicts back, and puts
proposals to people in Action Center. Start with 'flakewarden uipath check'.

The tenant and its credentials come from the environment only:
  UIPATH_URL                              https://HOST/ORGANIZATION/TENANT
  UIPATH_CLIENT_ID, UIPATH_CLIENT_SECRET  of a confidential external application
  UIPATH_FOLDER_ID (or _KEY, or _PATH)    the folder of the tasks and the agent`
	cmd.AddCommand(a.uipathCheckCommand(), a.uipathSyncCommand(), a.uipathTriageCommand(), a.uipathReviewsCommand())
	return cmd
}

// uipathSettings holds the flags of the uipath commands.
type uipathSettings struct {
	project  testmanager.Config
	reviewer uipath.ReviewerConfig
	agent    uipath.ClassifierConfig
	since    string
}

func (s *uipathSettings) prefixFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.project.Prefix, "prefix", "",
		"the Test Manager project's `PREFIX`, such as SHOP, or its ID")
}

func (s *uipathSettings) historyFlags(cmd *cobra.Command) {
	s.prefixFlag(cmd)
	_ = cmd.MarkFlagRequired("prefix") // The flag exists.
	cmd.Flags().StringVar(&s.since, "since", "",
		"read only executions from this `DATE` on, such as 2026-03-01 (default all)")
}

func (s *uipathSettings) agentFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.agent.Agent, "agent", "", "the `PROCESS` of the deployed agent that classifies open cases")
}

// load completes the settings from the environment.
func (s *uipathSettings) load(a *app, cmd *cobra.Command) (err error) {
	tenant, err := uipath.TenantFromEnv()
	if err != nil {
		return err
	}
	s.project.Tenant, s.reviewer.Tenant, s.agent.Tenant = tenant, tenant, tenant
	s.project.Logger, s.reviewer.Logger, s.agent.Logger = a.logger(), a.logger(), a.logger()
	s.project.Project = a.repo.Project(cmd.Context())
	if s.since != "" {
		if s.project.Since, err = time.Parse(time.DateOnly, s.since); err != nil {
			return fmt.Errorf("--since %q is not a date, such as 2026-03-01", s.since)
		}
	}
	return nil
}

// withTenant calls use with an engine that has the agent and the reviewer that the
// flags name, and with the Test Manager project, which is nil without --prefix.
func (a *app) withTenant(
	cmd *cobra.Command, s *uipathSettings, use func(*flakewarden.Engine, *testmanager.Project) error,
) (err error) {
	if err := s.load(a, cmd); err != nil {
		return err
	}
	var options []flakewarden.Option
	if cmd.Flags().Changed("agent") {
		classifier, err := uipath.NewClassifier(s.agent)
		if err != nil {
			return err
		}
		options = append(options, flakewarden.WithClassifier(classifier))
	}
	opened, err := a.repo.Open(cmd.Context(), options...)
	if err != nil {
		return err
	}
	defer func() { err = closeEngine(opened, err) }()
	e := opened.Engine
	if cmd.Flags().Changed("approver") {
		reviewer, err := uipath.NewReviewer(e.Store(), s.reviewer)
		if err != nil {
			return err
		}
		e, err = opened.With(flakewarden.WithReviewer(reviewer))
		if err != nil {
			return err
		}
	}
	if !cmd.Flags().Changed("prefix") {
		return use(e, nil)
	}
	project, err := testmanager.New(e, s.project)
	if err != nil {
		return err
	}
	return use(e, project)
}

func (a *app) uipathSyncCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync --prefix PREFIX",
		Short: "Read Test Manager's executions into history",
		Long: `Records the executions that are new or were retried since the last sync, and judges none.
A retry overwrites the log in Test Manager, so sync or triage before you retry.`,
		Args: cobra.NoArgs,
	}
	var s uipathSettings
	s.historyFlags(cmd)
	storeFlags(cmd)
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withTenant(cmd, &s, func(_ *flakewarden.Engine, project *testmanager.Project) error {
			synced, err := project.Sync(cmd.Context())
			if err != nil {
				return err
			} else if *format == "json" {
				return a.writeJSON(synced)
			}
			_, err = fmt.Fprintf(a.stdout, "Recorded %s of %s; %d unfinished.\n",
				text.Count(synced.Attempts, "new result"),
				text.Count(synced.Executions, "execution"), synced.Unfinished)
			return err
		})
	}
	return cmd
}

func (a *app) uipathTriageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "triage --prefix PREFIX EXECUTION",
		Short: "Sync, and judge each failure of one execution",
		Long: `Syncs history, and judges each failure of the execution with that ID. Nothing is
written to Test Manager without --publish, and a result never is.

The checkout says nothing of what the robots tested, so the commit and the change
come from the flags alone.`,
		Args: cobra.ExactArgs(1),
	}
	var s uipathSettings
	var about evidence.Run
	s.historyFlags(cmd)
	s.agentFlag(cmd)
	storeFlags(cmd)
	format := formatFlag(cmd, "markdown")
	f := cmd.Flags()
	publish := f.Bool("publish", false, "write labels, reasons and defects to Test Manager")
	f.BoolVar(&s.project.NoDefects, "no-defects", false, "publish without creating defects")
	f.StringVar(&about.Commit, "commit", "", "the `COMMIT` of the application under test")
	f.StringVar(&about.Branch, "branch", "", "the `BRANCH` of the application under test")
	mainBranchFlag(cmd)
	f.StringArrayVar(&about.ChangedFiles, "changed-file", nil, "a `FILE` that the change touched; repeatable")
	f.StringArrayVar(&about.CommitMessages, "commit-message", nil, "a commit `MESSAGE` of the change; repeatable")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withTenant(cmd, &s, func(e *flakewarden.Engine, project *testmanager.Project) error {
			ctx := cmd.Context()
			if _, err := project.Sync(ctx); err != nil {
				return err
			}
			assessment, err := project.Triage(ctx, args[0], about)
			if err != nil {
				return err
			}
			verdict := a.show(*format, assessment)
			e.AwaitReviewer(ctx) // The process is about to end.
			if *publish {
				// Trouble with publishing fails a green build, but must not mask a red one.
				if err := a.publishToTestManager(ctx, project, assessment); err != nil && verdict == nil {
					return err
				} else if err != nil {
					a.notef("%v", err)
				}
			}
			return verdict
		})
	}
	return cmd
}

func (a *app) publishToTestManager(
	ctx context.Context, project *testmanager.Project, assessment *flakewarden.Assessment,
) error {
	done, err := project.Publish(ctx, assessment)
	quarantines, labelErr := project.LabelQuarantines(ctx)
	a.notef("Test Manager: changed %s, added %s and %s", text.Count(done.Labels+quarantines.Labels, "label"),
		text.Count(done.Attachments, "attachment"), text.Count(done.Defects, "defect"))
	if err := errors.Join(err, labelErr); err != nil {
		return fmt.Errorf("not all was published: %w", err)
	}
	return nil
}

// uipathReviews is the result of 'uipath reviews'.
type uipathReviews struct {
	Decided []route.Proposal `json:"decided"`
	Pending int              `json:"pending"`
	Labels  int              `json:"labels"`
}

func (a *app) uipathReviewsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reviews --approver PERSON",
		Short: "Push pending proposals to Action Center, and collect the answers",
		Long: `Creates one Action Center task for each pending proposal that has none, and stores the
decision of each task that an approver has completed. Run it on a schedule.

With --prefix it then brings the quarantine labels in Test Manager up to date.`,
		Args: cobra.NoArgs,
	}
	var s uipathSettings
	s.prefixFlag(cmd)
	storeFlags(cmd)
	format := formatFlag(cmd)
	f := cmd.Flags()
	f.StringSliceVar(&s.reviewer.Approvers, "approver", nil,
		"the email address or user name of a `PERSON` whose answer counts; repeatable")
	f.StringVar(&s.reviewer.Assignee, "assignee", "", "the `PERSON` to whom new tasks are assigned")
	f.StringVar(&s.reviewer.Catalog, "catalog", "", "the `NAME` of an existing task catalog")
	_ = cmd.MarkFlagRequired("approver") // The flag exists.
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withTenant(cmd, &s, func(e *flakewarden.Engine, project *testmanager.Project) error {
			ctx, only := cmd.Context(), []string{s.project.Project}
			decided, reviewErr := e.CollectReviews(ctx, only)
			pending, err := e.Queue().List(ctx, route.Filter{Projects: only, States: []route.State{route.Pending}})
			if err != nil {
				return errors.Join(reviewErr, err)
			}
			var labelled testmanager.Published
			if project != nil {
				labelled, err = project.LabelQuarantines(ctx)
			}
			result := uipathReviews{
				Decided: append([]route.Proposal{}, decided...), Pending: len(pending), Labels: labelled.Labels,
			}
			return errors.Join(reviewErr, err, a.showCollected(*format, result))
		})
	}
	return cmd
}

func (a *app) showCollected(format string, r uipathReviews) error {
	if format == "json" {
		return a.writeJSON(r)
	}
	for _, p := range r.Decided {
		fmt.Fprintf(a.stdout, "%s: %s\n", escape.Line(p.Decision.By), outcome(p))
	}
	_, err := fmt.Fprintf(a.stdout, "%d decided, %d pending, %s changed.\n",
		len(r.Decided), r.Pending, text.Count(r.Labels, "label"))
	return err
}
