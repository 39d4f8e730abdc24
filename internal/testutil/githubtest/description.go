package githubtest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// description is GitHub's OpenAPI description, cut down to the paths that the fake serves.
type description struct{ doc *openapi3.T }

var loaded struct {
	sync.Once
	doc *openapi3.T
	err error
}

// Validate fails the test for each later request or reply that breaks GitHub's
// published description, or skips the test if that is not installed.
func (s *Server) Validate() {
	file := filepath.Join(testenv.NodeModules(s.t), "@octokit/openapi/generated/api.github.com.json")
	loaded.Do(func() { loaded.doc, loaded.err = load(file, s.paths()) })
	if loaded.err != nil {
		s.t.Fatal(loaded.err)
	}
	s.spec = &description{loaded.doc}
}

var reference = regexp.MustCompile(`"\$ref":\s*"#/components/(\w+)/([^"]+)"`)

func load(file string, paths []string) (*openapi3.T, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var whole struct {
		Paths      map[string]json.RawMessage
		Components map[string]map[string]json.RawMessage
	}
	if err := json.Unmarshal(data, &whole); err != nil {
		return nil, err
	}
	kept, components := map[string]json.RawMessage{}, map[string]map[string]json.RawMessage{}
	var follow func(json.RawMessage)
	follow = func(part json.RawMessage) {
		for _, m := range reference.FindAllSubmatch(part, -1) {
			kind, name := string(m[1]), string(m[2])
			if components[kind] == nil {
				components[kind] = map[string]json.RawMessage{}
			}
			if components[kind][name] == nil {
				if components[kind][name] = whole.Components[kind][name]; kind == "examples" {
					components[kind][name] = json.RawMessage(`{"value":null}`)
				}
				follow(components[kind][name])
			}
		}
	}
	for path, item := range whole.Paths {
		if slices.Contains(paths, path) {
			kept[path] = item
			follow(item)
		}
	}
	if data, err = json.Marshal(object{"openapi": "3.0.3", "paths": kept, "components": components}); err != nil {
		return nil, err
	}
	return openapi3.NewLoader().LoadFromData(data)
}

var parameter = regexp.MustCompile(`{(\w+)}`)

// check validates an exchange, and returns the reply with the required fields that
// the fake has no use for filled in.
func (d *description) check(r *http.Request, status int, header http.Header, body []byte) ([]byte, error) {
	path := r.Pattern[strings.Index(r.Pattern, "/"):]
	if strings.HasSuffix(path, "/{issue_number}/{comment_id}") {
		path = "/repos/{owner}/{repo}/issues/{issue_number}/comments"
		if r.PathValue("issue_number") == "comments" {
			path = "/repos/{owner}/{repo}/issues/comments/{comment_id}"
		}
	}
	item := d.doc.Paths.Value(path)
	if item == nil || item.GetOperation(r.Method) == nil {
		return body, errors.New("GitHub has no such operation")
	}
	operation := item.GetOperation(r.Method)
	in := &openapi3filter.RequestValidationInput{
		Request: r.Clone(context.Background()), PathParams: map[string]string{},
		Route:   &routers.Route{Spec: d.doc, Path: path, PathItem: item, Method: r.Method, Operation: operation},
		Options: &openapi3filter.Options{SkipSettingDefaults: true},
	}
	in.Request.Body, _ = r.GetBody()
	for _, m := range parameter.FindAllStringSubmatch(path, -1) {
		in.PathParams[m[1]] = r.PathValue(m[1])
	}
	// The description types "created" as one time, though its text allows a range. Each end must pass.
	var err error
	for end := range strings.SplitSeq(r.URL.Query().Get("created"), "..") {
		in.QueryParams = r.URL.Query()
		if end != "" {
			in.QueryParams.Set("created", end)
		}
		err = errors.Join(err, openapi3filter.ValidateRequest(r.Context(), in))
	}
	for name := range r.URL.Query() {
		if operation.Parameters.GetByInAndName("query", name) == nil {
			err = errors.Join(err, errors.New("GitHub has no parameter "+name))
		}
	}
	response := operation.Responses.Status(status)
	if response != nil && response.Value.Content.Get("application/json") != nil && body != nil {
		var value any
		err = errors.Join(err, json.Unmarshal(body, &value))
		filled, fillErr := fill(response.Value.Content.Get("application/json").Schema.Value, value)
		body, _ = json.Marshal(filled)
		err = errors.Join(err, fillErr)
	}
	return body, errors.Join(err, openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: in, Status: status, Header: header, Body: io.NopCloser(bytes.NewReader(body)),
		Options: &openapi3filter.Options{IncludeResponseStatus: status < 400},
	}))
}

// fill adds a blank for each required field that value lacks, and refuses a field that GitHub does not have.
func fill(schema *openapi3.Schema, value any) (_ any, err error) {
	if choices := slices.Concat(schema.AllOf, schema.OneOf, schema.AnyOf); len(choices) > 0 {
		if _, isObject := value.(object); isObject {
			describesObject := func(s *openapi3.SchemaRef) bool { return s.Value.Type.Is("object") }
			return fill(choices[slices.IndexFunc(choices, describesObject)].Value, value)
		}
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			_, itemErr := fill(schema.Items.Value, item)
			err = errors.Join(err, itemErr)
		}
	case object:
		for _, name := range schema.Required {
			if _, ok := value[name]; !ok {
				value[name] = blank(schema.Properties[name].Value)
			}
		}
		for name, field := range value {
			if schema.Properties[name] == nil {
				return value, errors.New("GitHub has no field " + name)
			}
			_, fieldErr := fill(schema.Properties[name].Value, field)
			err = errors.Join(err, fieldErr)
		}
	}
	return value, err
}

func blank(schema *openapi3.Schema) any {
	switch {
	case schema.Nullable:
		return nil
	case len(schema.Enum) > 0:
		return schema.Enum[0]
	case schema.Format == "date-time":
		return "2020-01-01T00:00:00Z"
	}
	zeros := map[string]any{"string": "", "integer": 0, "boolean": false, "array": []any{}, "object": object{}}
	return zeros[schema.Type.Slice()[0]]
}
