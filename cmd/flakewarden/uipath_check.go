package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/adapters/testmanager"
)

func probeState(p testmanager.ServiceProbe) string {
	switch {
	case p.Untried != "":
		return "untried"
	case p.Error == "":
		return "ok"
	case p.Optional:
		return "missing"
	}
	return "FAILED"
}

func (a *app) uipathCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Try each read-only call on the tenant, and say what works",
		Long: `Tries each read-only call that flakewarden makes, and changes nothing: Test Manager's
with --prefix, Action Center's if a folder is set, and the agent's with --agent.
It exits with 2 if one failed that flakewarden cannot do without.`,
		Args: cobra.NoArgs,
	}
	var s uipathSettings
	s.prefixFlag(cmd)
	s.agentFlag(cmd)
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := s.load(a, cmd); err != nil {
			return err
		}
		probes, err := testmanager.CheckTenant(cmd.Context(), s.project, s.agent.Agent)
		if err != nil {
			return err
		}
		if err := a.showProbes(*format, probes); err != nil {
			return err
		}
		if slices.ContainsFunc(probes, testmanager.ServiceProbe.Fatal) {
			return errors.New("a call that flakewarden needs does not work on this tenant")
		}
		return nil
	}
	return cmd
}

func (a *app) showProbes(format string, probes []testmanager.ServiceProbe) error {
	if format == "json" {
		return a.writeJSON(probes)
	}
	var rows [][]string
	for _, p := range probes {
		rows = append(rows, []string{probeState(p), p.Service, p.Name, cmp.Or(p.Error, p.Untried)})
	}
	return writeColumns(a.stdout, "", rows)
}
