// Package uipath puts proposals to people in Action Center, and has an agent
// deployed in Orchestrator classify failures. The package adapters/testmanager
// reads and annotates Test Manager's executions.
//
// It was checked against UiPath's published contracts, not against a tenant.
// The Check methods say what works on yours.
package uipath

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/internal/redact"
)

// Tenant says where a UiPath tenant is, and how to sign in to it. It needs a URL,
// a ClientID and a ClientSecret, and for Orchestrator one of the folder's names.
type Tenant struct {
	// URL has the form https://HOST/ORGANIZATION/TENANT.
	URL string
	// OrchestratorURL and TestManagerURL default to orchestrator_ and testmanager_
	// under URL, and TokenURL to /identity_/connect/token on the service's host.
	OrchestratorURL, TestManagerURL, TokenURL string

	// ClientID and ClientSecret are those of a confidential external application.
	ClientID, ClientSecret string
	// Scopes replaces the scopes that each adapter asks for.
	Scopes []string

	// FolderID, FolderKey or FolderPath names the Orchestrator folder of the tasks and the agent.
	FolderID              int64
	FolderKey, FolderPath string

	// HTTPClient defaults to one that gives each call a minute. Redirects are never followed.
	HTTPClient *http.Client
}

// TenantFromEnv reads UIPATH_URL, UIPATH_CLIENT_ID and UIPATH_CLIENT_SECRET; one of
// UIPATH_FOLDER_ID, UIPATH_FOLDER_KEY and UIPATH_FOLDER_PATH; and the optional
// UIPATH_SCOPES, UIPATH_ORCHESTRATOR_URL, UIPATH_TEST_MANAGER_URL and
// UIPATH_TOKEN_URL. What is missing is reported by the adapter that needs it.
func TenantFromEnv() (t Tenant, err error) {
	get := func(name string) string { return strings.TrimSpace(os.Getenv("UIPATH_" + name)) }
	t = Tenant{
		URL:             get("URL"),
		OrchestratorURL: get("ORCHESTRATOR_URL"),
		TestManagerURL:  get("TEST_MANAGER_URL"),
		TokenURL:        get("TOKEN_URL"),
		ClientID:        get("CLIENT_ID"),
		ClientSecret:    get("CLIENT_SECRET"),
		Scopes:          strings.Fields(strings.ReplaceAll(get("SCOPES"), ",", " ")),
		FolderKey:       get("FOLDER_KEY"),
		FolderPath:      get("FOLDER_PATH"),
	}
	if id := get("FOLDER_ID"); id != "" {
		t.FolderID, err = strconv.ParseInt(id, 10, 64)
		if err != nil {
			return Tenant{}, fmt.Errorf("UIPATH_FOLDER_ID is %q, not a number; a folder's name goes in UIPATH_FOLDER_PATH", id)
		}
	}
	return t, nil
}

// Probe is the outcome of one read-only call that a Check method tried.
type Probe struct {
	// Name says what was tried.
	Name string `json:"name"`
	// Error is empty if the call worked.
	Error string `json:"error,omitempty"`
	// Untried says why the call could not be made, as when there is nothing to read yet.
	Untried string `json:"untried,omitempty"`
	// Optional marks a call that the adapter can do without.
	Optional bool `json:"optional,omitempty"`
}

func probe(name string, err error) Probe {
	if err != nil {
		return Probe{Name: name, Error: redact.Secrets(err.Error())}
	}
	return Probe{Name: name}
}
