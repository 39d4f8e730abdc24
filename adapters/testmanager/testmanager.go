// Package testmanager reads the executions of a UiPath Test Manager project into
// history, judges them, and writes verdicts back as labels, attachments and
// defects. It never changes a test's result.
//
// An execution is a run with the execution's ID. A test's suite is its key, such
// as "SHOP:12", and its variant is its data variation.
//
// It was checked against a catalogue of Test Manager's routes, not against a
// tenant. [Project.Check] says what works on yours.
package testmanager

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/uipath"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/uipathapi"
)

// Config holds a Project's settings. It needs a Tenant and a Prefix.
type Config struct {
	Tenant uipath.Tenant
	// Prefix is the Test Manager project's prefix, such as "SHOP", or its ID.
	Prefix string
	// Project is the name under which the store keeps its history. It may be empty.
	Project string
	// Since, if set, keeps Sync from reading executions that were created earlier.
	Since time.Time
	// NoDefects keeps Publish from creating defects.
	NoDefects bool
	// Logger is told of optional evidence that could not be read, and of passes that prove nothing.
	Logger *slog.Logger
	// Now is the clock. The default is [time.Now].
	Now func() time.Time
}

// Project is one Test Manager project, joined to an engine. It is safe for concurrent use.
type Project struct {
	config Config
	engine *flakewarden.Engine
	// Each has a token of its own, since one scope that was not granted spoils a whole token.
	reader, writer, labeller *uipathapi.Client

	id atomic.Pointer[string]
}

// New returns the project, and makes no call yet.
func New(engine *flakewarden.Engine, config Config) (*Project, error) {
	config.Prefix = strings.TrimSpace(config.Prefix)
	if config.Prefix == "" {
		return nil, errors.New("name the Test Manager project by its prefix, such as SHOP, or by its ID")
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	config.Logger = uipathapi.Logger(config.Logger)
	reader, err := uipathapi.TestManager(uipathapi.Config(config.Tenant), config.Logger,
		"TM.Projects.Read", "TM.TestExecutions.Read")
	if err != nil {
		return nil, err
	}
	scopes := []string{"TM.Projects.Read", "TM.TestExecutions", "TM.TestCases", "TM.Attachments"}
	if !config.NoDefects {
		scopes = append(scopes, "TM.Defects")
	}
	return &Project{
		config: config, engine: engine, reader: reader, writer: reader.WithScopes(scopes...),
		labeller: reader.WithScopes("TM.Projects.Read", "TM.ObjectLabels"),
	}, nil
}

var uuid = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// session is one call's view of the project, once its ID is known.
type session struct {
	*Project
	projectID string
	// unavailable holds the optional routes that have failed, and are not tried again.
	unavailable map[string]bool
}

func (p *Project) begin(ctx context.Context) (*session, error) {
	if p.id.Load() == nil {
		id, err := p.lookUp(ctx)
		if err != nil {
			return nil, fmt.Errorf("find Test Manager project %s: %w", p.config.Prefix, err)
		}
		p.id.Store(new(strings.ToLower(id)))
	}
	return &session{Project: p, projectID: *p.id.Load(), unavailable: map[string]bool{}}, nil
}

func (p *Project) lookUp(ctx context.Context) (string, error) {
	if uuid.MatchString(p.config.Prefix) {
		return p.config.Prefix, nil
	}
	path := "/api/v2/projects/prefix/" + url.PathEscape(strings.ToUpper(p.config.Prefix))
	var project struct{ ID string }
	if err := p.reader.Get(ctx, path, nil, &project); err != nil {
		return "", err
	} else if project.ID == "" {
		return "", uipathapi.Unexpected(http.MethodGet, path, `no "id"`)
	}
	return project.ID, nil
}

// path returns the route made of the segments, under the project.
func (s *session) path(segments ...string) string {
	path := "/api/v2/" + url.PathEscape(s.projectID)
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

// key returns the key of one of the project's records.
func (s *session) key(kind string, parts ...string) string {
	return record.Key(append([]string{"testmanager-" + kind, s.config.Project, s.projectID}, parts...)...)
}
