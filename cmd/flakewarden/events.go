package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/adapters/events"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

func (a *app) eventsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "events",
		Short: "List new flakes, proposals, decisions, trips and coming expiry",
		Long: `Lists what has happened, in an order that never changes. Give --after the cursor of
the last event that you handled, and none is missed.`,
		Args: cobra.NoArgs,
	}
	storeFlags(cmd)
	format, webhook := formatFlag(cmd), webhookFlag(cmd)
	after := cmd.Flags().String("after", "", "list only what follows this `CURSOR`")
	cmd.MarkFlagsMutuallyExclusive("after", "webhook")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *webhook != "" {
			return a.repo.PostEvents(cmd.Context(), *webhook)
		}
		list, err := a.repo.Events(cmd.Context(), *after)
		if err != nil {
			return err
		} else if *format == "json" {
			return a.writeJSON(append([]events.Event{}, list...))
		}
		for _, e := range list {
			fmt.Fprintf(a.stdout, "%s  %s  %s\n", e.Cursor, e.At.Format(time.DateOnly), escape.Line(e.Summary))
		}
		return nil
	}
	return cmd
}

func webhookFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("webhook", "",
		"post new events to this `URL`, signed with $FLAKEWARDEN_WEBHOOK_SECRET")
}

// postEvents follows a verdict, and so only notes its trouble. The events wait for the next time.
func (a *app) postEvents(cmd *cobra.Command, webhook string) {
	if webhook == "" {
		return
	}
	if err := a.repo.PostEvents(cmd.Context(), webhook); err != nil {
		a.notef("some events were not posted, and wait for the next --webhook: %v", err)
	}
}
