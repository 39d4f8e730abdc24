package main

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/testmanager"
	"github.com/flakewarden/flakewarden/adapters/uipath"
)

// serviceProbe is a row of 'uipath check'.
type serviceProbe struct {
	Service string `json:"service"`
	uipath.Probe
}

func (p serviceProbe) state() string {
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
		probes, err := s.check(cmd.Context())
		if err != nil {
			return err
		}
		if err := a.showProbes(*format, probes); err != nil {
			return err
		}
		if slices.ContainsFunc(probes, func(p serviceProbe) bool { return p.Error != "" && !p.Optional }) {
			return errors.New("a call that flakewarden needs does not work on this tenant")
		}
		return nil
	}
	return cmd
}

func (s *uipathSettings) check(ctx context.Context) (probes []serviceProbe, err error) {
	engine, err := flakewarden.New() // In memory, since a check stores nothing.
	if err != nil {
		return nil, err
	}
	type checker interface {
		Check(context.Context) []uipath.Probe
	}
	tenant := s.reviewer.Tenant
	hasFolder := tenant.FolderID != 0 || tenant.FolderKey != "" || tenant.FolderPath != ""
	s.reviewer.Approvers = []string{"nobody"} // A check decides nothing.
	for _, service := range []struct {
		name, unwanted string
		wanted         bool
		open           func() (checker, error)
	}{
		{"Test Manager", "no --prefix", s.project.Prefix != "", func() (checker, error) { return testmanager.New(engine, s.project) }},
		{"Action Center", "no folder is set", hasFolder || s.project.Prefix == "", func() (checker, error) { return uipath.NewReviewer(engine.Store(), s.reviewer) }},
		{"Agent", "no --agent", s.agent.Agent != "", func() (checker, error) { return uipath.NewClassifier(s.agent) }},
	} {
		results := []uipath.Probe{{Name: "all calls", Untried: service.unwanted}}
		if service.wanted {
			c, err := service.open()
			if err != nil {
				return nil, err
			}
			results = c.Check(ctx)
		}
		for _, p := range results {
			probes = append(probes, serviceProbe{service.name, p})
		}
	}
	return probes, ctx.Err()
}

func (a *app) showProbes(format string, probes []serviceProbe) error {
	if format == "json" {
		return a.writeJSON(probes)
	}
	var rows [][]string
	for _, p := range probes {
		rows = append(rows, []string{p.state(), p.Service, p.Name, cmp.Or(p.Error, p.Untried)})
	}
	return writeColumns(a.stdout, "", rows)
}
