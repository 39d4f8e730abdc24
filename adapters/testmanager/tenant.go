package testmanager

import (
	"context"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/uipath"
)

// ServiceProbe is the outcome of one call to one of a tenant's services.
type ServiceProbe struct {
	// Service is "Test Manager", "Action Center" or "Agent".
	Service string `json:"service"`
	uipath.Probe
}

// Fatal reports whether the call failed, and flakewarden cannot do without it.
func (p ServiceProbe) Fatal() bool { return p.Error != "" && !p.Optional }

type checker interface {
	Check(context.Context) []uipath.Probe
}

// CheckTenant tries each read-only call that flakewarden makes on a tenant, and changes
// nothing. It tries Test Manager's if the config has a prefix, Action Center's if the tenant
// has a folder or there is no prefix, and the agent's if one is named. A call that fails is no error.
func CheckTenant(ctx context.Context, config Config, agent string) ([]ServiceProbe, error) {
	engine, err := flakewarden.New() // In memory, since a check stores nothing.
	if err != nil {
		return nil, err
	}
	tenant := config.Tenant
	hasFolder := tenant.FolderID != 0 || tenant.FolderKey != "" || tenant.FolderPath != ""
	services := []struct {
		name, unwanted string
		wanted         bool
		open           func() (checker, error)
	}{
		{"Test Manager", "no --prefix", config.Prefix != "", func() (checker, error) {
			return New(engine, config)
		}},
		{"Action Center", "no folder is set", hasFolder || config.Prefix == "", func() (checker, error) {
			nobody := []string{"nobody"} // A check decides nothing.
			reviewing := uipath.ReviewerConfig{Tenant: tenant, Approvers: nobody, Logger: config.Logger}
			return uipath.NewReviewer(engine.Store(), reviewing)
		}},
		{"Agent", "no --agent", agent != "", func() (checker, error) {
			return uipath.NewClassifier(uipath.ClassifierConfig{Tenant: tenant, Agent: agent, Logger: config.Logger})
		}},
	}
	var probes []ServiceProbe
	for _, service := range services {
		results := []uipath.Probe{{Name: "all calls", Untried: service.unwanted}}
		if service.wanted {
			c, err := service.open()
			if err != nil {
				return nil, err
			}
			results = c.Check(ctx)
		}
		for _, p := range results {
			probes = append(probes, ServiceProbe{service.name, p})
		}
	}
	return probes, ctx.Err()
}
