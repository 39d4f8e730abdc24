package uipathtest

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

const contractsVariable = "FLAKEWARDEN_TEST_UIPATH_CONTRACTS"

// contracts are UiPath's OpenAPI files and the catalogue of Test Manager's routes.
type contracts struct {
	routes []contractRoute
}

type contractRoute struct {
	method  string
	pattern *regexp.Regexp
	// operation is nil for Test Manager, of which only the routes are known.
	operation *routers.Route
}

var readOnce = sync.OnceValues(func() (*contracts, error) { return readContracts(os.Getenv(contractsVariable)) })

func loadContracts(t testing.TB) *contracts {
	if os.Getenv(contractsVariable) == "" {
		t.Logf("validation against UiPath's OpenAPI files is off: %s does not name their folder", contractsVariable)
		return nil
	}
	c, err := readOnce()
	if err != nil {
		t.Fatalf("%s: %v", contractsVariable, err)
	}
	return c
}

func readContracts(dir string) (*contracts, error) {
	c := &contracts{}
	bases := map[string]string{
		"uipath-orchestrator.openapi.json":   orchestrator,
		"uipath-identity-token.openapi.json": "/identity_",
	}
	for file, base := range bases {
		spec, err := openapi3.NewLoader().LoadFromFile(filepath.Join(dir, file))
		if err != nil {
			return nil, err
		}
		if spec.Components != nil {
			for _, schema := range spec.Components.Schemas {
				if len(schema.Value.Properties) > 0 { // As published, they let a misspelt field pass.
					schema.Value.AdditionalProperties.Has = new(false)
				}
			}
		}
		for path, item := range spec.Paths.Map() {
			for method, operation := range item.Operations() {
				route := &routers.Route{Spec: spec, Path: path, PathItem: item, Method: method, Operation: operation}
				c.routes = append(c.routes, contractRoute{method, template(base + path), route})
			}
		}
	}
	data, err := os.ReadFile(filepath.Join(dir, "uipath-testmanager.routes.json"))
	if err != nil {
		return nil, err
	}
	var catalogue struct{ Routes map[string][]string }
	if err := json.Unmarshal(data, &catalogue); err != nil {
		return nil, err
	}
	for path, methods := range catalogue.Routes {
		for _, method := range methods {
			c.routes = append(c.routes, contractRoute{method: method, pattern: template(root + path)})
		}
	}
	return c, nil
}

var placeholder = regexp.MustCompile(`\\\{(\w+)\\\}`)

func template(path string) *regexp.Regexp {
	return regexp.MustCompile("^" + placeholder.ReplaceAllString(regexp.QuoteMeta(path), `(?P<$1>[^/]+)`) + "$")
}

func (c *contracts) check(r *http.Request) error {
	if c == nil || strings.HasPrefix(r.URL.Path, blobPath) {
		return nil
	}
	at := slices.IndexFunc(c.routes, func(route contractRoute) bool {
		return route.method == r.Method && route.pattern.MatchString(r.URL.Path)
	})
	if at < 0 {
		return errors.New("no such route")
	}
	route := c.routes[at]
	if route.operation == nil {
		return nil
	}
	for name := range r.URL.Query() {
		if route.operation.Operation.Parameters.GetByInAndName("query", name) == nil {
			return errors.New("no such parameter: " + name)
		}
	}
	parameters := map[string]string{}
	for i, value := range route.pattern.FindStringSubmatch(r.URL.Path) {
		parameters[route.pattern.SubexpNames()[i]] = value
	}
	return openapi3filter.ValidateRequest(r.Context(), &openapi3filter.RequestValidationInput{
		Request: r, PathParams: parameters, Route: route.operation,
		Options: &openapi3filter.Options{
			AuthenticationFunc:  openapi3filter.NoopAuthenticationFunc,
			SkipSettingDefaults: true,
		},
	})
}
