// Package githubtest is a stateful fake of the parts of GitHub that flakewarden uses,
// with the habits that trip clients up. It can check every request and reply
// against GitHub's published description.
package githubtest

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
)

// The fake's one repository, the token that it takes, and the account that the token writes as.
const (
	Repository = "acme/shop"
	Token      = "test-token"
	Bot        = "github-actions[bot]"
)

// Server is the fake. Its fields may be read and changed while no request is under way.
type Server struct {
	// URL is the API's address, which has an Enterprise server's form.
	URL string
	// Login is the account that the token writes as.
	Login string
	// ReadOnly refuses every write, as GitHub does for a fork's token.
	ReadOnly bool
	// LoseReplies answers each write that it has carried out with a 502.
	LoseReplies bool
	// Unlisted is how many of the latest issues a listing leaves out, and Unindexed how many a search does.
	Unlisted, Unindexed int
	// PageSize caps every page.
	PageSize int
	// Permissions holds "admin", "write" or "read" by login.
	Permissions map[string]string
	// Intercept, if set, may answer a request to the API or the download host in the fake's place.
	Intercept func(http.ResponseWriter, *http.Request) bool

	Runs    []*WorkflowRun
	Commits []*Commit
	// Issues holds pull requests too; that with number n is at n-1.
	Issues []*Issue
	Checks []*Check
	// Requests and Writes hold "METHOD /path" for each request to the API, and each write that was carried out.
	Requests, Writes []string

	t         testing.TB
	mu        sync.Mutex
	now       time.Time
	lastID    int64
	downloads string
	blobs     map[string][]byte
	routes    *http.ServeMux
	spec      *description
}

// New starts a fake whose clock stands at now, and stops it when the test ends.
func New(t testing.TB, now time.Time) *Server {
	s := &Server{
		Login:       Bot,
		PageSize:    100,
		Permissions: map[string]string{},
		t:           t,
		now:         now.UTC().Truncate(time.Second),
		lastID:      1000,
		blobs:       map[string][]byte{},
	}
	s.routes = http.NewServeMux()
	for pattern, handle := range s.handlers() {
		s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			status, body := handle(&call{r, w.Header()})
			s.reply(w, r, status, body)
		})
	}
	api := httptest.NewServer(http.StripPrefix("/api/v3", http.HandlerFunc(s.serve)))
	downloads := httptest.NewServer(http.HandlerFunc(s.serveDownload))
	t.Cleanup(api.Close)
	t.Cleanup(downloads.Close)
	s.URL, s.downloads = api.URL+"/api/v3", downloads.URL
	return s
}

// Now is the fake's clock.
func (s *Server) Now() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.now
}

// Handover orders the test's use of the fields with the requests of another
// process, whose start and end the race detector cannot see. Call it before and after.
func (s *Server) Handover() { s.Advance(0) }

// Advance moves the clock on.
func (s *Server) Advance(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now = s.now.Add(d)
}

type object = map[string]any

type call struct {
	*http.Request
	reply http.Header
}

func (c *call) number(name string) int64 {
	n, _ := strconv.ParseInt(c.PathValue(name), 10, 64)
	return n
}

func (s *Server) handlers() map[string]func(*call) (int, any) {
	const repo = " /repos/{owner}/{repo}"
	return map[string]func(*call) (int, any){
		"GET /user":                    s.getUser,
		"GET" + repo + "/actions/runs": s.listRuns,
		"GET" + repo + "/actions/workflows/{workflow_id}/runs":                 s.listRuns,
		"GET" + repo + "/actions/runs/{run_id}":                                s.getRun,
		"GET" + repo + "/actions/runs/{run_id}/attempts/{attempt_number}":      s.getRun,
		"GET" + repo + "/actions/runs/{run_id}/attempts/{attempt_number}/jobs": s.listJobs,
		"GET" + repo + "/actions/runs/{run_id}/artifacts":                      s.listArtifacts,
		"GET" + repo + "/actions/artifacts/{artifact_id}/{archive_format}":     s.redirect,
		"GET" + repo + "/actions/jobs/{job_id}/logs":                           s.redirect,
		"POST" + repo + "/actions/runs/{run_id}/rerun-failed-jobs":             s.rerun,
		"GET" + repo + "/actions/artifacts":                                    s.listAllArtifacts,
		"DELETE" + repo + "/actions/artifacts/{artifact_id}":                   s.deleteArtifact,
		"GET" + repo + "/branches/{branch}":                                    s.getBranch,
		"GET" + repo:                                                           s.getRepository,
		"GET" + repo + "/commits":                                              s.listCommits,
		"GET" + repo + "/commits/{ref}":                                        s.getCommit,
		"GET" + repo + "/compare/{basehead}":                                   s.compare,
		"GET" + repo + "/commits/{ref}/check-runs":                             s.listChecks,
		"POST" + repo + "/check-runs":                                          s.saveCheck,
		"PATCH" + repo + "/check-runs/{check_run_id}":                          s.saveCheck,
		"GET" + repo + "/check-runs/{check_run_id}/annotations":                s.listAnnotations,
		"GET /search/issues":                                                   s.searchIssues,
		"GET" + repo + "/issues/{issue_number}":                                s.getIssue,
		"GET" + repo + "/pulls":                                                s.listPulls,
		"GET" + repo + "/issues":                                               s.listIssues,
		"POST" + repo + "/issues":                                              s.saveIssue,
		"PATCH" + repo + "/issues/{issue_number}":                              s.saveIssue,
		"POST" + repo + "/issues/{issue_number}/comments":                      s.createComment,
		"PATCH" + repo + "/issues/comments/{comment_id}":                       s.updateComment,
		// The mux cannot tell the two apart.
		"GET" + repo + "/issues/{issue_number}/{comment_id}":  s.getComments,
		"GET" + repo + "/assignees/{assignee}":                s.checkAssignee,
		"GET" + repo + "/collaborators/{username}/permission": s.getPermission,
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Requests = append(s.Requests, r.Method+" "+r.URL.Path)
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	_, pattern := s.routes.Handler(r)
	switch {
	case s.Intercept != nil && s.Intercept(w, r):
	case pattern == "":
		s.t.Errorf("the fake has no %s %s", r.Method, r.URL)
		refuse(w, http.StatusNotFound, "Not Found")
	case r.Header.Get("Authorization") != "Bearer "+Token:
		refuse(w, http.StatusUnauthorized, "Bad credentials")
	case strings.HasPrefix(r.URL.Path, "/repos/") && !strings.HasPrefix(r.URL.Path+"/", "/repos/"+Repository+"/"):
		refuse(w, http.StatusNotFound, "Not Found")
	case r.Method != http.MethodGet && s.ReadOnly:
		refuse(w, http.StatusForbidden, "Resource not accessible by integration")
	default:
		r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		s.routes.ServeHTTP(w, r)
	}
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"message": message})
}

func (s *Server) reply(w http.ResponseWriter, r *http.Request, status int, body any) {
	if status >= 400 {
		body = object{"message": http.StatusText(status)}
	}
	var data []byte
	if body != nil {
		w.Header().Set("Content-Type", "application/json")
		data, _ = json.Marshal(body)
	}
	if s.spec != nil {
		var err error
		if data, err = s.spec.check(r, status, w.Header(), data); err != nil {
			s.t.Errorf("%s %s: %v", r.Method, r.URL, err)
		}
	}
	if r.Method != http.MethodGet && status < 300 {
		if s.Writes = append(s.Writes, r.Method+" "+r.URL.Path); s.LoseReplies {
			refuse(w, http.StatusBadGateway, "Bad Gateway")
			return
		}
	}
	w.WriteHeader(status)
	_, _ = w.Write(data)
}

func (s *Server) serveDownload(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if strings.Contains(fmt.Sprint(r.Header, r.URL), Token) {
		s.t.Errorf("the token was sent to the download host")
	}
	if s.Intercept == nil || !s.Intercept(w, r) {
		blob := s.blobs[strings.TrimPrefix(r.URL.Path, "/blobs/")]
		if blob == nil {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write(blob)
	}
}

func (s *Server) redirect(c *call) (int, any) {
	id := c.PathValue("artifact_id") + c.PathValue("job_id")
	if _, located := s.blobs[id]; !located {
		return http.StatusGone, nil
	}
	c.reply.Set("Location", s.downloads+"/blobs/"+id+"?sig=secret-signature")
	return http.StatusFound, nil
}

func (s *Server) newID() int64 {
	s.lastID++
	return s.lastID
}

// page returns the part of items that the call asks for, as JSON, and links to the next.
func page[T any](s *Server, c *call, items []T, render func(T) object) []object {
	query := c.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	if size == 0 {
		size = 30
	}
	number, _ := strconv.Atoi(query.Get("page"))
	size, number = min(size, s.PageSize), max(number, 1)
	if number*size < len(items) {
		query.Set("page", strconv.Itoa(number+1))
		c.reply.Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, s.URL, c.URL.Path, query.Encode()))
	}
	rendered := []object{}
	for _, item := range items[min((number-1)*size, len(items)):min(number*size, len(items))] {
		rendered = append(rendered, render(item))
	}
	return rendered
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// paths returns the paths that the fake serves, as the description spells them.
func (s *Server) paths() (paths []string) {
	for pattern := range s.handlers() {
		paths = append(paths, pattern[strings.Index(pattern, "/"):])
	}
	return paths
}

func user(login string) object {
	kind := "User"
	if strings.HasSuffix(login, "[bot]") {
		kind = "Bot"
	}
	return object{"login": login, "type": kind}
}

func (s *Server) getUser(*call) (int, any) {
	if strings.HasSuffix(s.Login, "[bot]") {
		return http.StatusForbidden, nil
	}
	return http.StatusOK, user(s.Login)
}
