// Package uipathtest is a stateful fake of a UiPath tenant on the loopback
// interface: its token service, Orchestrator, Action Center and Test Manager.
package uipathtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flakewarden/flakewarden/internal/uipathapi"
)

// What the fake accepts.
const (
	ClientID     = "client-id"
	ClientSecret = "client-secret"
	FolderID     = 7
	Prefix       = "SHOP"
	ProjectID    = "5a0f0000-0000-4000-8000-000000000001"
	AgentName    = "flakewarden-classifier"
)

const (
	root         = "/org/tenant"
	orchestrator = root + "/orchestrator_"
	testManager  = root + "/testmanager_"
	tokenPath    = "/identity_/connect/token"
)

// Tenant is the fake. Its exported fields may be changed between calls.
type Tenant struct {
	// Now is the tenant's time.
	Now time.Time
	// IntegerStatuses sends tasks' statuses as numbers.
	IntegerStatuses bool
	// Unfilterable refuses to filter tasks by their tag.
	Unfilterable bool
	// OldestFirst lists executions so, whatever is asked.
	OldestFirst bool
	// DeniedScope is one that the application was not granted.
	DeniedScope string
	// Agent answers a job's input with its output. An error faults the job, and "" leaves it running.
	Agent func(input string) (string, error)

	t         testing.TB
	server    *httptest.Server
	contracts *contracts

	mu     sync.Mutex
	lastID int
	tokens map[string][]string // scopes
	faults []*Fault
	calls  []string

	tasks       []*Task
	jobs        []*Job
	blobs       map[string][]byte
	executions  []*Execution
	labels      map[string][]string
	attachments map[string]map[string]string
	defects     []string
}

// Fault makes some calls go wrong.
type Fault struct {
	// Call is part of "METHOD path".
	Call string
	// Status and Body are the reply. A Status of 0 drops the connection.
	Status int
	Body   string
	// Committed lets the call take effect first.
	Committed bool
	// Times is how many calls go wrong. Zero is one, and -1 is all.
	Times int
}

// New starts a tenant that ends with the test.
func New(t testing.TB) *Tenant {
	f := &Tenant{
		t: t, contracts: loadContracts(t), Now: time.Now().UTC().Truncate(time.Second), tokens: map[string][]string{},
		blobs: map[string][]byte{}, labels: map[string][]string{}, attachments: map[string]map[string]string{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+tokenPath, f.issueToken)
	f.serveTasks(mux)
	f.serveJobs(mux)
	f.serveTestManager(mux)
	f.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { f.serve(w, r, mux) }))
	t.Cleanup(f.server.Close)
	return f
}

// Config reaches the fake. It converts to a uipath.Tenant.
func (f *Tenant) Config() uipathapi.Config {
	return uipathapi.Config{URL: f.server.URL + root, ClientID: ClientID, ClientSecret: ClientSecret, FolderID: FolderID}
}

// Env returns the variables that reach the fake, and blanks those that could lead elsewhere.
func (f *Tenant) Env() map[string]string {
	return map[string]string{
		"UIPATH_URL":              f.server.URL + root,
		"UIPATH_CLIENT_ID":        ClientID,
		"UIPATH_CLIENT_SECRET":    ClientSecret,
		"UIPATH_FOLDER_ID":        strconv.Itoa(FolderID),
		"UIPATH_ORCHESTRATOR_URL": "",
		"UIPATH_TEST_MANAGER_URL": "",
		"UIPATH_TOKEN_URL":        "",
		"UIPATH_SCOPES":           "",
		"UIPATH_FOLDER_KEY":       "",
		"UIPATH_FOLDER_PATH":      "",
	}
}

// Clock reads Now.
func (f *Tenant) Clock() time.Time { return f.Now }

// Fail adds faults. The test fails if one is never met.
func (f *Tenant) Fail(faults ...Fault) {
	defer f.lock()()
	for _, fault := range faults {
		f.faults = append(f.faults, &fault)
		f.t.Cleanup(func() {
			defer f.lock()()
			if fault.Times >= 0 && slices.Contains(f.faults, &fault) {
				f.t.Errorf("no call met the fault %+v", fault)
			}
		})
	}
}

// Heal removes all faults.
func (f *Tenant) Heal() {
	defer f.lock()()
	f.faults = nil
}

// ExpireTokens ends every token before its time.
func (f *Tenant) ExpireTokens() {
	defer f.lock()()
	clear(f.tokens)
}

// Calls counts the calls so far whose "METHOD path" holds part.
func (f *Tenant) Calls(part string) (n int) {
	defer f.lock()()
	for _, call := range f.calls {
		if strings.Contains(call, part) {
			n++
		}
	}
	return n
}

// Writes counts the calls so far that could change something.
func (f *Tenant) Writes() int { return f.Calls("") - f.Calls("GET ") - f.Calls(tokenPath) }

func (f *Tenant) lock() (unlock func()) {
	f.mu.Lock()
	return f.mu.Unlock
}

func (f *Tenant) nextID() int {
	f.lastID++
	return f.lastID
}

func (f *Tenant) nextUUID() string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", f.nextID()) }

func (f *Tenant) serve(w http.ResponseWriter, r *http.Request, mux *http.ServeMux) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The caller has gone.
	}
	defer f.lock()()
	call := r.Method + " " + r.URL.Path
	f.calls = append(f.calls, call)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if err := f.contracts.check(r); err != nil {
		f.t.Errorf("%s breaks the contract: %v", call, err)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	if _, pattern := mux.Handler(r); pattern == "" {
		f.t.Errorf("%s is not a call that flakewarden may make", call)
	}
	if status := f.authorize(r); status != 0 {
		reply(w, status, object{"message": "You are not authorized!", "errorCode": 0})
		return
	}
	fault := f.takeFault(call)
	if fault == nil {
		mux.ServeHTTP(w, r)
		return
	}
	if fault.Committed {
		mux.ServeHTTP(httptest.NewRecorder(), r)
	}
	if fault.Status == 0 {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_ = conn.Close()
		}
		return
	}
	w.Header().Set("Retry-After", "0")
	w.WriteHeader(fault.Status)
	_, _ = io.WriteString(w, fault.Body)
}

func (f *Tenant) takeFault(call string) *Fault {
	for i, fault := range f.faults {
		if strings.Contains(call, fault.Call) {
			if fault.Times > 1 {
				fault.Times--
			} else if fault.Times >= 0 {
				f.faults = slices.Delete(f.faults, i, i+1)
			}
			return fault
		}
	}
	return nil
}

// authorize returns the status with which the call is refused, or 0.
func (f *Tenant) authorize(r *http.Request) int {
	scopes, valid := f.tokens[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	has := func(prefix string) bool {
		return slices.ContainsFunc(scopes, func(s string) bool {
			return strings.HasPrefix(s, prefix) && (r.Method == http.MethodGet || !strings.HasSuffix(s, ".Read"))
		})
	}
	lacks := func(scope string) bool { return !has(scope) }
	folder := r.Header.Get("X-UIPATH-OrganizationUnitId")
	inFolder := folder == strconv.Itoa(FolderID)
	switch path := r.URL.Path; {
	case !strings.HasPrefix(path, root):
		return 0
	case !valid:
		return http.StatusUnauthorized
	case strings.HasPrefix(path, testManager) && folder == "" && !slices.ContainsFunc(testManagerScopes(r), lacks):
		return 0
	case strings.HasPrefix(path, orchestrator) && inFolder && (has(scopeOf(path)) || has("OR.Default")):
		return 0
	}
	return http.StatusForbidden
}

// testManagerScopes returns all that a call needs. A route that is not listed is an execution's.
func testManagerScopes(r *http.Request) []string {
	route, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, testManager+"/api/v2/"+ProjectID+"/"), "/")
	switch {
	case strings.HasPrefix(r.URL.Path, testManager+"/api/v2/projects/"):
		return []string{"TM.Projects"}
	case route == "objectlabels":
		return []string{"TM.ObjectLabels"}
	case route == "attachments":
		return []string{"TM.Attachments"}
	case route == "defects":
		return []string{"TM.Defects", "TM.TestCases"}
	}
	return []string{"TM.TestExecutions"}
}

func scopeOf(path string) string {
	scopes := map[string]string{"/Jobs": "OR.Jobs", "/Releases": "OR.Execution", "/Attachments": "OR.Folders"}
	for part, scope := range scopes {
		if strings.Contains(path, part) {
			return scope
		}
	}
	return "OR.Tasks"
}

func (f *Tenant) issueToken(w http.ResponseWriter, r *http.Request) {
	scopes := strings.Fields(r.PostFormValue("scope"))
	switch {
	case r.PostFormValue("grant_type") != "client_credentials",
		r.PostFormValue("client_id") != ClientID,
		r.PostFormValue("client_secret") != ClientSecret:
		description := "not " + r.PostFormValue("client_secret")
		reply(w, http.StatusBadRequest, object{"error": "invalid_client", "error_description": description})
	case slices.Contains(scopes, f.DeniedScope):
		reply(w, http.StatusBadRequest, object{"error": "invalid_scope"})
	default:
		token := fmt.Sprintf("token-%d", f.nextID())
		f.tokens[token] = scopes
		reply(w, http.StatusOK, object{
			"access_token": token,
			"token_type":   "Bearer",
			"expires_in":   3600,
			"scope":        strings.Join(scopes, " "),
		})
	}
}

type object = map[string]any

func reply(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // The caller may have gone.
}

func (f *Tenant) decode(r *http.Request, into any) {
	if err := json.NewDecoder(r.Body).Decode(into); err != nil {
		f.t.Errorf("%s %s: %v", r.Method, r.URL.Path, err)
	}
}

// window returns the rows that a call's paging asks for, and whether more follow.
func window(r *http.Request, prefix string, limit int, rows []object) ([]object, bool) {
	skip, _ := strconv.Atoi(r.FormValue(prefix + "skip"))
	if top, err := strconv.Atoi(r.FormValue(prefix + "top")); err == nil {
		limit = min(limit, top)
	}
	rest := rows[min(skip, len(rows)):]
	return append([]object{}, rest[:min(limit, len(rest))]...), len(rest) > limit
}

// replyOData filters by "Field eq 'value'", and pages.
func replyOData(w http.ResponseWriter, r *http.Request, rows []object) {
	if field, value, ok := strings.Cut(r.FormValue("$filter"), " eq '"); ok {
		value = strings.ReplaceAll(strings.TrimSuffix(value, "'"), "''", "'")
		rows = slices.DeleteFunc(rows, func(row object) bool { return row[field] != value })
	}
	rows, _ = window(r, "$", 1000, rows)
	reply(w, http.StatusOK, object{"@odata.context": "metadata", "value": rows})
}

// null turns a zero value into JSON's null, which the real services send freely.
func null[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// Handover orders the test's use of the tenant with the requests of another
// process, whose start and end the race detector cannot see. Call it before and after.
func (f *Tenant) Handover() {
	f.mu.Lock()
	defer f.mu.Unlock()
}
