package uipathtest

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"
)

// rowsPerPage is small, so that every listing has several pages.
const rowsPerPage = 3

// Execution is a test execution.
type Execution struct {
	ID, Status        string
	RunID             int
	Created, Finished time.Time
	// Updated, if set, is when it changed after it had finished.
	Updated time.Time
	Logs    []*Log
}

// Log is a test case log. The fake fills in its ID, RunID and Ended.
type Log struct {
	Name, Result, Info                       string
	OriginalResult, Variation, Host, Version string
	FailedAssertion, RobotError              string

	ID, DefectID string
	RunID        int
	Ended        time.Time
}

// Passed returns the log of a test that passed.
func Passed(name string) Log { return Log{Name: name, Result: "Passed"} }

// Failed returns the log of a test that failed.
func Failed(name, info string) Log { return Log{Name: name, Result: "Failed", Info: info} }

// CaseID returns the ID of the test case of that name.
func CaseID(name string) string {
	return fmt.Sprintf("ca5e0000-0000-4000-8000-%012d", crc32.ChecksumIEEE([]byte(name)))
}

// Execute adds an execution that has finished, and lets five minutes pass.
func (f *Tenant) Execute(logs ...Log) *Execution {
	defer f.lock()()
	e := &Execution{ID: f.nextUUID(), Status: "Finished", Created: f.Now}
	for _, l := range logs {
		l.ID, l.Ended = f.nextUUID(), f.Now.Add(time.Minute)
		e.Logs = append(e.Logs, &l)
	}
	f.executions = append(f.executions, e)
	f.finish(e)
	return e
}

// Retry overwrites logs of an execution, as Test Manager does, and lets five minutes pass.
func (f *Tenant) Retry(e *Execution, logs ...Log) {
	defer f.lock()()
	e.RunID++
	for _, l := range logs {
		old := e.Log(l.Name)
		l.ID, l.DefectID, l.RunID, l.Ended = old.ID, old.DefectID, e.RunID, f.Now.Add(time.Minute)
		*old = l
	}
	f.finish(e)
}

func (f *Tenant) finish(e *Execution) {
	e.Finished, f.Now = f.Now.Add(time.Minute), f.Now.Add(5*time.Minute)
}

// Log returns the first log of the named test.
func (e *Execution) Log(name string) *Log {
	return e.Logs[slices.IndexFunc(e.Logs, func(l *Log) bool { return l.Name == name })]
}

// Label gives an object a label, as a person would.
func (f *Tenant) Label(id, label string) {
	defer f.lock()()
	f.labels[id] = append(f.labels[id], label)
}

// Labels returns the labels of a log or a test case.
func (f *Tenant) Labels(id string) []string {
	defer f.lock()()
	return slices.Clone(f.labels[id])
}

// Attachments returns the content of each attachment of a log.
func (f *Tenant) Attachments(id string) []string {
	defer f.lock()()
	return slices.Sorted(maps.Values(f.attachments[id]))
}

// Defects returns, for each defect, the name of its test.
func (f *Tenant) Defects() []string {
	defer f.lock()()
	return slices.Clone(f.defects)
}

// zoneless is how .NET writes a time whose kind is unspecified.
const zoneless = "2006-01-02T15:04:05.0000000"

func (e *Execution) json() object {
	return object{
		"id":                e.ID,
		"name":              "Nightly",
		"projectId":         ProjectID,
		"status":            e.Status,
		"runId":             e.RunID,
		"source":            "Hologram",
		"duration":          1.5,
		"created":           e.Created.Format(zoneless),
		"updated":           null(cmp.Or(e.Updated, e.Finished)),
		"executionStart":    nil,
		"executionFinished": null(e.Finished),
	}
}

func (l *Log) json() object {
	return object{
		"id":              l.ID,
		"testCaseId":      CaseID(l.Name),
		"variationId":     null(l.Variation),
		"runId":           l.RunID,
		"result":          l.Result,
		"originalResult":  null(l.OriginalResult),
		"info":            null(l.Info),
		"hasError":        false,
		"hostMachineName": null(l.Host),
		"testCaseVersion": null(l.Version),
		"defectId":        null(l.DefectID),
		"executionStart":  l.Ended.Add(-2 * time.Second),
		"executionEnd":    l.Ended,
		"novelty":         object{"deep": []int{1}},
		"testCase": object{
			"id":     CaseID(l.Name),
			"name":   l.Name,
			"objKey": fmt.Sprintf("%s:%d", Prefix, crc32.ChecksumIEEE([]byte(l.Name))%1000),
		},
	}
}

func replyPage(w http.ResponseWriter, r *http.Request, rows []object) {
	page, more := window(r, "", rowsPerPage, rows)
	paging := object{"total": len(rows), "returned": len(page), "nextPage": more}
	reply(w, http.StatusOK, object{"data": page, "paging": paging})
}

func notFound(w http.ResponseWriter) {
	reply(w, http.StatusBadRequest, object{"errorCode": "itemNotFound", "message": "Item not found."})
}

// handle serves a route of the project. There is none that could change a result.
func handle(mux *http.ServeMux, method, path string, serve http.HandlerFunc) {
	mux.HandleFunc(method+" "+testManager+"/api/v2/"+ProjectID+path, serve)
}

func (f *Tenant) onExecution(serve func(http.ResponseWriter, *http.Request, *Execution)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if at := slices.IndexFunc(f.executions, func(e *Execution) bool { return e.ID == r.PathValue("id") }); at >= 0 {
			serve(w, r, f.executions[at])
		} else {
			notFound(w)
		}
	}
}

func (f *Tenant) onLog(serve func(http.ResponseWriter, *http.Request, *Log)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for _, e := range f.executions {
			if at := slices.IndexFunc(e.Logs, func(l *Log) bool { return l.ID == r.PathValue("id") }); at >= 0 {
				serve(w, r, e.Logs[at])
				return
			}
		}
		notFound(w)
	}
}

func (f *Tenant) serveTestManager(mux *http.ServeMux) {
	mux.HandleFunc("GET "+testManager+"/api/v2/projects/prefix/{prefix}", func(w http.ResponseWriter, r *http.Request) {
		if r.PathValue("prefix") != Prefix {
			notFound(w)
			return
		}
		reply(w, http.StatusOK, object{"id": ProjectID, "name": "Shop", "projectPrefix": Prefix})
	})
	handle(mux, "GET", "/testexecutions", func(w http.ResponseWriter, r *http.Request) {
		var rows []object
		for _, e := range f.executions {
			rows = append(rows, e.json())
		}
		if r.FormValue("orderby") == "created desc" && !f.OldestFirst {
			slices.Reverse(rows)
		}
		replyPage(w, r, rows)
	})
	handle(mux, "GET", "/testexecutions/{id}", f.onExecution(func(w http.ResponseWriter, _ *http.Request, e *Execution) {
		reply(w, http.StatusOK, e.json())
	}))
	handle(mux, "GET", "/testcaselogs/{id}", f.onLog(func(w http.ResponseWriter, _ *http.Request, l *Log) {
		reply(w, http.StatusOK, l.json())
	}))
	listLogs := func(w http.ResponseWriter, r *http.Request, e *Execution) {
		var rows []object
		for _, l := range e.Logs {
			rows = append(rows, l.json())
		}
		replyPage(w, r, rows)
	}
	handle(mux, "GET", "/testcaselogs/testexecution/{id}/paged", f.onExecution(listLogs))
	f.serveEvidence(mux)
	f.serveLabels(mux)
	f.serveAttachments(mux)
	handle(mux, "POST", "/defects", f.createDefect)
}

func (f *Tenant) serveEvidence(mux *http.ServeMux) {
	listAssertions := func(w http.ResponseWriter, _ *http.Request, l *Log) {
		rows := []object{{"message": "The page opened", "succeeded": true}}
		if l.FailedAssertion != "" {
			rows = append(rows, object{"message": l.FailedAssertion, "succeeded": false})
		}
		reply(w, http.StatusOK, rows)
	}
	handle(mux, "GET", "/testcaselogartifacts/{id}/assertions", f.onLog(listAssertions))
	listRobotLogs := func(w http.ResponseWriter, r *http.Request, e *Execution) {
		var rows []object
		for _, l := range e.Logs {
			if CaseID(l.Name) == r.FormValue("testcaseid") && l.RobotError != "" {
				rows = append(rows,
					object{"message": l.RobotError, "level": "Error", "timeStamp": l.Ended},
					object{"message": "Execution started", "level": "Info", "timeStamp": l.Ended},
					object{"message": "An error of an earlier attempt", "level": "Error", "timeStamp": l.Ended.Add(-time.Hour)})
			}
		}
		replyPage(w, r, rows)
	}
	handle(mux, "GET", "/orchestrator/testexecution/{id}/robotlogs/paged", f.onExecution(listRobotLogs))
}

func (f *Tenant) serveLabels(mux *http.ServeMux) {
	change := func(add bool) http.HandlerFunc {
		return func(_ http.ResponseWriter, r *http.Request) {
			var request struct {
				ProjectID, ObjectType string
				ObjectIDs, Labels     []string
				RemoveOtherLabels     bool
			}
			if f.decode(r, &request); request.ProjectID != ProjectID || request.ObjectType != r.PathValue("type") {
				f.t.Errorf("labels for the wrong project or type: %+v", request)
			}
			for _, id := range request.ObjectIDs {
				f.labels[id] = slices.DeleteFunc(f.labels[id], func(l string) bool {
					return request.RemoveOtherLabels || slices.Contains(request.Labels, l)
				})
				if add {
					f.labels[id] = append(f.labels[id], request.Labels...)
				}
			}
		}
	}
	handle(mux, "POST", "/objectlabels/{type}/addlabels", change(true))
	handle(mux, "POST", "/objectlabels/{type}/removelabels", change(false))
	handle(mux, "GET", "/objectlabels/{type}/{id}/all", func(w http.ResponseWriter, r *http.Request) {
		rows := []object{}
		for _, label := range f.labels[r.PathValue("id")] {
			rows = append(rows, object{"name": label})
		}
		reply(w, http.StatusOK, rows)
	})
}

func (f *Tenant) serveAttachments(mux *http.ServeMux) {
	upload := func(w http.ResponseWriter, r *http.Request, l *Log) {
		file, header, err := r.FormFile("file")
		if err != nil || r.FormValue("objectType") != "testCaseLog" {
			reply(w, http.StatusInternalServerError, object{"errorCode": "unknown"})
			return
		}
		content, _ := io.ReadAll(file) // It is in memory already.
		if f.attachments[l.ID] == nil {
			f.attachments[l.ID] = map[string]string{}
		}
		f.attachments[l.ID][f.nextUUID()+header.Filename] = string(content) // A second upload is a twin.
	}
	handle(mux, "POST", "/attachments/testCaseLog/{id}/upload", f.onLog(upload))
	handle(mux, "GET", "/attachments/testCaseLog/{id}/all", f.onLog(func(w http.ResponseWriter, _ *http.Request, l *Log) {
		rows := []object{}
		for key := range f.attachments[l.ID] {
			rows = append(rows, object{"id": key[:len(ProjectID)], "fileName": key[len(ProjectID):]})
		}
		reply(w, http.StatusOK, rows)
	}))
}

func (f *Tenant) createDefect(w http.ResponseWriter, r *http.Request) {
	var request struct{ TestExecutionID, TestCaseID, VariationID, LinkToTestCaseLog string }
	f.decode(r, &request)
	r.SetPathValue("id", request.TestExecutionID)
	f.onExecution(func(w http.ResponseWriter, _ *http.Request, e *Execution) {
		at := slices.IndexFunc(e.Logs, func(l *Log) bool {
			return CaseID(l.Name) == request.TestCaseID && l.Variation == request.VariationID
		})
		if at < 0 || request.LinkToTestCaseLog == "" {
			notFound(w)
			return
		}
		e.Logs[at].DefectID, f.defects = f.nextUUID(), append(f.defects, e.Logs[at].Name)
		w.WriteHeader(http.StatusCreated)
	})(w, r)
}
