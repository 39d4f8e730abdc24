package uipathtest

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

const (
	odata    = "/UiPath.Server.Configuration.OData."
	blobPath = "/blobs/"
	// maxArguments is the most characters that a job's input or output may have inline.
	maxArguments = 10_000
)

// Task is a form task in Action Center.
type Task struct {
	ID                                  int
	Title, ExternalTag, TaskCatalogName string
	Data                                map[string]any
	FormLayout                          struct{ Components []map[string]any }

	Assignee, Action, CompletedBy string
	Completed                     time.Time
	// Deleted marks the task so, and Purged makes it unknown.
	Deleted, Purged bool
	// Anonymous leaves it to the task's activities to say who completed it.
	Anonymous bool
}

// Tasks returns the tasks, oldest first.
func (f *Tenant) Tasks() []*Task {
	defer f.lock()()
	return slices.Clone(f.tasks)
}

// AddTasks adds tasks of another program.
func (f *Tenant) AddTasks(n int) {
	defer f.lock()()
	for range n {
		f.tasks = append(f.tasks, &Task{ID: f.nextID(), Title: "An invoice"})
	}
}

// Complete presses a task's button as the user with that email address.
func (f *Tenant) Complete(task *Task, action, by string) {
	defer f.lock()()
	task.Action, task.CompletedBy, task.Completed = action, by, f.Now
}

func person(email string) any {
	name, _, _ := strings.Cut(email, "@")
	if email == "" {
		return nil
	}
	return object{"id": 1, "userName": name, "emailAddress": email, "displayName": "reviewer@example.com"}
}

func (f *Tenant) taskJSON(t *Task) object {
	status := 0
	if !t.Completed.IsZero() {
		status = 2
	} else if t.Assignee != "" {
		status = 1
	}
	task := object{
		"id":              t.ID,
		"title":           t.Title,
		"status":          []string{"Unassigned", "Pending", "Completed"}[status],
		"action":          null(t.Action),
		"data":            t.Data,
		"externalTag":     null(t.ExternalTag),
		"isDeleted":       t.Deleted,
		"completedByUser": person(t.CompletedBy),
		"completionTime":  null(t.Completed),
		"novelty":         1,
	}
	if f.IntegerStatuses {
		task["status"] = status
	}
	if t.Anonymous {
		task["completedByUser"] = nil
	}
	return task
}

func (f *Tenant) task(id string) *Task {
	for _, t := range f.tasks {
		if strconv.Itoa(t.ID) == id && !t.Purged {
			return t
		}
	}
	return nil
}

// argument returns what stands last between a path's brackets.
func argument(r *http.Request) string {
	inside, _, _ := strings.Cut(r.URL.Path[strings.LastIndexAny(r.URL.Path, "(=")+1:], ")")
	return inside
}

func (f *Tenant) serveTasks(mux *http.ServeMux) {
	mux.HandleFunc("POST "+orchestrator+"/forms/TaskForms/CreateFormTask", func(w http.ResponseWriter, r *http.Request) {
		t := &Task{ID: f.nextID()}
		f.decode(r, t)
		f.tasks = append(f.tasks, t)
		reply(w, http.StatusCreated, f.taskJSON(t))
	})
	mux.HandleFunc("GET "+orchestrator+"/forms/TaskForms/GetTaskDataById", func(w http.ResponseWriter, r *http.Request) {
		if t := f.task(r.FormValue("taskId")); t != nil {
			reply(w, http.StatusOK, f.taskJSON(t))
		} else {
			reply(w, http.StatusNotFound, object{"message": "Task does not exist.", "errorCode": 1002})
		}
	})
	acrossFolders := orchestrator + "/odata/Tasks" + odata + "GetTasksAcrossFolders"
	mux.HandleFunc("GET "+acrossFolders, func(w http.ResponseWriter, r *http.Request) {
		if f.Unfilterable && r.FormValue("$filter") != "" {
			reply(w, http.StatusBadRequest, object{"message": "Invalid OData query options."})
			return
		}
		var rows []object
		for _, t := range slices.Backward(f.tasks) {
			if !t.Deleted && !t.Purged {
				rows = append(rows, object{"Id": t.ID, "Title": t.Title, "ExternalTag": null(t.ExternalTag)})
			}
		}
		replyOData(w, r, rows)
	})
	mux.HandleFunc("GET "+orchestrator+"/odata/TaskActivities/", func(w http.ResponseWriter, r *http.Request) {
		rows := []object{{"ActivityType": "Created", "CreatorUser": person("reviewer@example.com")}}
		if t := f.task(argument(r)); t != nil && !t.Completed.IsZero() {
			rows = append(rows, object{"ActivityType": "Completed", "CreatorUser": person(t.CompletedBy)})
		}
		replyOData(w, r, rows)
	})
	mux.HandleFunc("POST "+orchestrator+"/odata/Tasks"+odata+"AssignTasks", f.assignTasks)
}

func (f *Tenant) assignTasks(w http.ResponseWriter, r *http.Request) {
	var request struct {
		TaskAssignments []struct {
			TaskID          int
			UserNameOrEmail string
		}
	}
	f.decode(r, &request)
	failures := []object{}
	for _, a := range request.TaskAssignments {
		if t := f.task(strconv.Itoa(a.TaskID)); t != nil && strings.HasSuffix(a.UserNameOrEmail, "@example.com") {
			t.Assignee = a.UserNameOrEmail
		} else {
			failures = append(failures, object{"TaskId": a.TaskID, "ErrorCode": 1002, "ErrorMessage": "User does not exist."})
		}
	}
	reply(w, http.StatusOK, object{"value": failures})
}

// Job is one run of the agent.
type Job struct {
	ID                      int
	Reference, Input, State string

	output, outputFile, fault string
}

// Jobs returns copies of the jobs, oldest first.
func (f *Tenant) Jobs() (jobs []Job) {
	defer f.lock()()
	for _, j := range f.jobs {
		jobs = append(jobs, *j)
	}
	return jobs
}

func (j *Job) json() object {
	job := object{
		"Id":              j.ID,
		"State":           j.State,
		"Reference":       j.Reference,
		"OutputArguments": null(j.output),
		"OutputFile":      null(j.outputFile),
		"JobError":        nil,
	}
	if j.fault != "" {
		job["Info"] = "Job faulted"
		job["JobError"] = object{"code": "Agent.Error", "title": "The agent failed", "detail": j.fault}
	}
	return job
}

func tooLong(arguments string) bool { return len(utf16.Encode([]rune(arguments))) > maxArguments }

// advance lets the agent finish a job, if it will.
func (f *Tenant) advance(j *Job) {
	if j.State != "Pending" && j.State != "Running" {
		return
	}
	switch output, err := f.Agent(j.Input); {
	case err != nil:
		j.State, j.fault = "Faulted", err.Error()
	case output == "":
		j.State = "Running"
	case tooLong(output):
		j.State, j.outputFile = "Successful", f.nextUUID()
		f.blobs[j.outputFile] = []byte(output)
	default:
		j.State, j.output = "Successful", output
	}
}

func (f *Tenant) serveJobs(mux *http.ServeMux) {
	mux.HandleFunc("GET "+orchestrator+"/odata/Releases", func(w http.ResponseWriter, r *http.Request) {
		replyOData(w, r, []object{{"Id": 1, "Key": ProjectID, "Name": AgentName, "ProcessType": "Agent"}})
	})
	mux.HandleFunc("POST "+orchestrator+"/odata/Jobs"+odata+"StartJobs", f.startJob)
	mux.HandleFunc("GET "+orchestrator+"/odata/Jobs", func(w http.ResponseWriter, r *http.Request) {
		var rows []object
		for _, j := range slices.Backward(f.jobs) {
			rows = append(rows, j.json())
		}
		replyOData(w, r, rows)
	})
	// The mux has no wildcard for part of a segment, as in Jobs(1).
	mux.HandleFunc("GET "+orchestrator+"/odata/{entity}", func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.PathValue("entity"), "Attachments(") {
			reply(w, http.StatusOK, f.attachmentJSON(argument(r)))
		} else if j := f.job(w, r); j != nil {
			f.advance(j)
			reply(w, http.StatusOK, j.json())
		}
	})
	mux.HandleFunc("POST "+orchestrator+"/odata/{entity}"+odata+"StopJob", func(w http.ResponseWriter, r *http.Request) {
		if j := f.job(w, r); j != nil {
			j.State = "Stopped"
		}
	})
	mux.HandleFunc("GET "+blobPath+"{key}", f.serveBlob)
}

func (f *Tenant) job(w http.ResponseWriter, r *http.Request) *Job {
	for _, j := range f.jobs {
		if r.PathValue("entity") == fmt.Sprintf("Jobs(%d)", j.ID) {
			return j
		}
	}
	reply(w, http.StatusNotFound, object{"message": "Job does not exist.", "errorCode": 1002})
	return nil
}

func (f *Tenant) startJob(w http.ResponseWriter, r *http.Request) {
	var request struct {
		StartInfo struct{ ReleaseName, InputArguments, Reference string }
	}
	f.decode(r, &request)
	switch info := request.StartInfo; {
	case info.ReleaseName != AgentName:
		reply(w, http.StatusNotFound, object{"message": "The process does not exist.", "errorCode": 1002})
	case tooLong(info.InputArguments):
		reply(w, http.StatusBadRequest, object{"message": "InputArguments is too long."})
	default:
		j := &Job{ID: f.nextID(), State: "Pending", Reference: info.Reference, Input: info.InputArguments}
		f.jobs = append(f.jobs, j)
		reply(w, http.StatusCreated, object{"value": []object{j.json()}})
	}
}

func (f *Tenant) attachmentJSON(key string) object {
	return object{"Id": key, "Name": "arguments.json", "BlobFileAccess": object{
		"Uri": f.server.URL + blobPath + key + "?sig=blob-secret", "RequiresAuth": false,
		"Headers": object{"Keys": []string{"x-ms-blob-type"}, "Values": []string{"BlockBlob"}},
	}}
}

func (f *Tenant) serveBlob(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" || r.Header.Get("x-ms-blob-type") == "" {
		f.t.Errorf("blob storage got the token, or not its own header")
	}
	_, _ = w.Write(f.blobs[r.PathValue("key")])
}
