package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/route"
)

func (a *app) reviewListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List proposals: first the pending ones, by cause and impact", Args: cobra.NoArgs,
	}
	format, kind := formatFlag(cmd), kindFlag(cmd, "only those of this `KIND`")
	mainBranchFlag(cmd)
	state := &choice{}
	for _, s := range route.States() {
		state.allowed = append(state.allowed, string(s))
	}
	cmd.Flags().Var(state, "state", "only those in this `STATE`: "+strings.Join(state.allowed, ", "))
	return a.onQueue(cmd, func(ctx context.Context, q reviewQueue, _ []string) error {
		listed, err := q.List(ctx, route.Filter{
			Projects: q.projects, Kinds: only[route.Kind](kind.value), States: only[route.State](state.value),
		})
		if err != nil {
			return err
		}
		others := slices.DeleteFunc(listed, func(p route.Proposal) bool { return p.State == route.Pending })
		var backlog insight.Backlog
		if len(others) < len(listed) {
			if backlog, err = q.backlog(ctx, kind.value); err != nil {
				return err
			}
		}
		if *format == "json" {
			return a.writeJSON(flatten(backlog, others))
		}
		return writeQueue(a.stdout, backlog, others, kind.value)
	})
}

func flatten(backlog insight.Backlog, others []route.Proposal) []insight.Proposal {
	flat := []insight.Proposal{}
	for _, g := range backlog {
		flat = append(flat, g.Members...)
	}
	for _, p := range others {
		flat = append(flat, insight.Proposal{Proposal: p})
	}
	for i := range flat {
		flat[i].Proposal = withoutContent(flat[i].Proposal)
	}
	return flat
}

func writeQueue(w io.Writer, backlog insight.Backlog, others []route.Proposal, kind string) error {
	if len(backlog)+len(others) == 0 {
		_, err := fmt.Fprintln(w, "No proposals. A triage queues one when it finds a flaky failure or drafts a repair.")
		return err
	}
	for _, g := range backlog {
		if err := writeGroup(w, g); err != nil {
			return err
		}
		fmt.Fprintln(w)
	}
	if len(backlog) > 0 {
		writeHowToDecide(w, backlog, kind)
	}
	if len(others) == 0 {
		return nil
	} else if len(backlog) > 0 {
		fmt.Fprintln(w)
	}
	rows := [][]string{{"ID", "KIND", "STATE", "TEST", "ABOUT"}}
	for _, p := range others {
		about := text.Line(cmp.Or(symptom.Headline(p.Message), p.Message), 160)
		if p.Change != nil {
			about = p.Change.Path
		}
		rows = append(rows, []string{p.ID, string(p.Kind), string(p.State), testIn(p.Project, p.Test), about})
	}
	return writeColumns(w, "", rows)
}

// writeGroup shows each of a group's errors once, above the proposals that have it.
func writeGroup(w io.Writer, g insight.Group) error {
	fmt.Fprintf(w, "Group %s: %s", g.Handle, text.Count(len(g.Members), string(g.Members[0].Kind)))
	if g.Impact.Builds > 0 {
		fmt.Fprintf(w, ", impact %.2f", g.Impact.Score)
	}
	if g.Impact.Builds > 0 && len(g.Members) > 1 {
		fmt.Fprintf(w, "; together they hit %s and blocked %d", text.Count(g.Impact.Builds, "build"), g.Blocked)
	}
	fmt.Fprintln(w)
	var said []string
	rows := map[string][][]string{}
	for _, p := range g.Members {
		detail := p.Detail
		if p.Change != nil {
			detail = "changes " + p.Change.Path
		}
		row := []string{p.ID, string(p.Kind), string(p.State), testIn(p.Project, p.Test), p.Figures.String(), detail}
		if rows[p.Error] == nil {
			said = append(said, p.Error)
		}
		rows[p.Error] = append(rows[p.Error], row)
	}
	for _, message := range said {
		fmt.Fprintln(w, "  "+escape.Line(cmp.Or(message, "(no message)")))
		if err := writeColumns(w, "    ", rows[message]); err != nil {
			return err
		}
	}
	return nil
}

func writeHowToDecide(w io.Writer, backlog insight.Backlog, kind string) {
	all, narrowed := backlog.Proposals(), ""
	if kind != "" {
		narrowed = " --kind " + kind
	}
	fmt.Fprintf(w, `To review: %s in %s, the highest impact first.
  Read one, or a group:  flakewarden review show ID|--group HANDLE
  Decide them:           flakewarden review approve|reject ID...|--group HANDLE --by NAME
  Approve all of these:  flakewarden review approve --all%s --digest %s --by NAME
`, text.Count(len(all), "proposal"), text.Count(len(backlog), "group"), narrowed, insight.Handle(all))
}
