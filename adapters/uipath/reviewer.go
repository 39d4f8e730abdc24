package uipath

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/uipathapi"
	"github.com/flakewarden/flakewarden/route"
)

const (
	createTaskPath = "/forms/TaskForms/CreateFormTask"
	taskPath       = "/forms/TaskForms/GetTaskDataById"
	assignPath     = "/odata/Tasks/UiPath.Server.Configuration.OData.AssignTasks"
	tasksPath      = "/odata/Tasks/UiPath.Server.Configuration.OData.GetTasksAcrossFolders"
	activitiesPath = "/odata/TaskActivities/UiPath.Server.Configuration.OData.GetByTaskId(taskId=%d)"
)

// ReviewerConfig holds a Reviewer's settings. It needs a Tenant and Approvers.
type ReviewerConfig struct {
	Tenant Tenant
	// Approvers are the email addresses or user names of the people whose answer
	// counts, in any letter case. Robots can complete tasks too, so there is no default.
	Approvers []string
	// Assignee, if set, is given each task that has none.
	Assignee string
	// Catalog, if set, is the name of an existing task catalog.
	Catalog string
	// Logger is told of tasks that ended without a decision.
	Logger *slog.Logger
	// Now is the clock. The default is [time.Now].
	Now func() time.Time
}

// Reviewer puts each proposal to people as one Action Center form task. It is a
// flakewarden.Reviewer, and is safe for concurrent use, also from several processes.
type Reviewer struct {
	config  ReviewerConfig
	client  *uipathapi.Client
	records evidence.Records
}

// NewReviewer returns a reviewer that remembers its tasks in records, which is
// usually the engine's store. It asks for the scope OR.Tasks.
func NewReviewer(records evidence.Records, config ReviewerConfig) (*Reviewer, error) {
	config.Approvers = slices.Clone(config.Approvers)
	for i, name := range config.Approvers {
		config.Approvers[i] = strings.TrimSpace(name)
	}
	if len(config.Approvers) == 0 || slices.Contains(config.Approvers, "") {
		return nil, errors.New("name the approvers: the email address or user name of each person whose answer counts")
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	config.Logger = uipathapi.Logger(config.Logger)
	client, err := uipathapi.Orchestrator(uipathapi.Config(config.Tenant), config.Logger, "OR.Tasks")
	if err != nil {
		return nil, err
	}
	return &Reviewer{config: config, client: client, records: records}, nil
}

type user struct{ UserName, EmailAddress string }

type task struct {
	ID              int64
	Status          uipathapi.Enum
	Action          string
	ExternalTag     string
	IsDeleted       bool
	CompletedByUser user
	CompletionTime  uipathapi.Time
	Data            map[string]any
}

// Statuses come as words or as their numbers.
func (t *task) unassigned() bool { return t.Status.Is("Unassigned", "0") }
func (t *task) completed() bool  { return t.Status.Is("Completed", "2") }

// Review creates the proposal's task if there is none, and returns the decision if
// an approver has pressed Approve or Reject. A task that was deleted, or completed
// in another way or by anyone else, decides nothing and is not made again: the
// proposal can still be decided in the stored queue.
func (r *Reviewer) Review(ctx context.Context, p route.Proposal) (route.Decision, error) {
	request, err := newTask(p, r.config.Catalog)
	if err != nil {
		return route.Decision{}, err
	}
	id, _, err := uipathapi.Once{
		Records: r.records,
		Key:     record.Key("uipath-task", p.Project, record.Digest(r.client.Address(""), p.ID, p.Digest)),
		Now:     r.config.Now(),
		Find:    func(ctx context.Context, _ string) (string, error) { return r.find(ctx, request) },
		Create:  func(ctx context.Context) (string, error) { return r.create(ctx, request) },
	}.Do(ctx)
	if err != nil {
		return route.Decision{}, fmt.Errorf("create its task: %w", err)
	}
	t, err := r.task(ctx, id)
	switch {
	case uipathapi.NotFound(err), err == nil && t.IsDeleted:
		return r.undecided(ctx, p, id, "it was deleted, or is in another folder")
	case err != nil:
		return route.Decision{}, err
	case t.ExternalTag != "" && !strings.HasPrefix(t.ExternalTag, contentTag(p)):
		return r.undecided(ctx, p, id, "it is about something else")
	case t.completed():
		return r.decision(ctx, p, id, t)
	case t.unassigned() && r.config.Assignee != "":
		return route.Decision{}, r.assign(ctx, t.ID)
	}
	return route.Decision{}, nil
}

func (r *Reviewer) decision(ctx context.Context, p route.Proposal, id string, t task) (d route.Decision, err error) {
	state := map[string]route.State{approveAction: route.Approved, rejectAction: route.Rejected}[t.Action]
	if state == "" {
		return r.undecided(ctx, p, id, fmt.Sprintf("it was completed with the action %q", uipathapi.Quote(t.Action)))
	}
	who := t.CompletedByUser
	if who == (user{}) {
		who, err = r.completer(ctx, t.ID)
		if err != nil {
			return d, err
		}
	}
	name := cmp.Or(who.EmailAddress, who.UserName)
	// Unicode case folding would let a look-alike name pass.
	is := func(a, b string) bool { return len(a) == len(b) && strings.EqualFold(a, b) }
	completedIt := func(a string) bool { return is(a, who.EmailAddress) || is(a, who.UserName) }
	if !slices.ContainsFunc(r.config.Approvers, completedIt) {
		stranger := uipathapi.Quote(cmp.Or(name, "an unknown user"))
		return r.undecided(ctx, p, id, fmt.Sprintf("it was completed by %s, who is not an approver", stranger))
	}
	why := "Action Center task " + id
	if reason, _ := t.Data[reasonField].(string); strings.TrimSpace(reason) != "" {
		why = text.Line(reason, 1000) + " (" + why + ")"
	}
	// The digest is the one that the task was made for, never one from the form's data.
	return route.Decision{State: state, By: name, At: t.CompletionTime.Time, Why: why, Digest: p.Digest}, nil
}

func (r *Reviewer) undecided(ctx context.Context, p route.Proposal, id, why string) (route.Decision, error) {
	r.config.Logger.WarnContext(ctx, "a task decides nothing, so its proposal stays pending in the review queue",
		"task", id, "proposal", p.ID, "why", why)
	return route.Decision{}, nil
}

func (r *Reviewer) task(ctx context.Context, id string) (t task, err error) {
	err = r.client.Get(ctx, taskPath, url.Values{"taskId": {id}}, &t)
	if err == nil && (strconv.FormatInt(t.ID, 10) != id || t.Status == "") {
		err = uipathapi.Unexpected(http.MethodGet, taskPath, `no "id" and "status" of task `+id)
	}
	return t, err
}

// completer asks the task's activities, for when the task itself names nobody.
func (r *Reviewer) completer(ctx context.Context, id int64) (who user, err error) {
	type activity struct {
		ActivityType uipathapi.Enum
		CreatorUser  user
	}
	err = uipathapi.ODataPages(ctx, r.client, fmt.Sprintf(activitiesPath, id), nil, func(rows []activity) bool {
		at := slices.IndexFunc(rows, func(a activity) bool { return a.ActivityType.Is("Completed", "BulkCompleted") })
		if at >= 0 {
			who = rows[at].CreatorUser
		}
		return at < 0
	})
	return who, err
}

func (r *Reviewer) create(ctx context.Context, request taskRequest) (string, error) {
	var created struct{ ID int64 }
	if err := r.client.Create(ctx, createTaskPath, request, &created); err != nil {
		return "", err
	} else if created.ID == 0 {
		return "", uipathapi.Unexpected(http.MethodPost, createTaskPath, `no "id"`)
	}
	return strconv.FormatInt(created.ID, 10), nil
}

type taskRow struct {
	ID          int64
	ExternalTag string
}

// find returns the ID of the task that a request made. Where the tag cannot be
// filtered on, it looks through the latest tasks.
func (r *Reviewer) find(ctx context.Context, request taskRequest) (id string, err error) {
	const latest = 1000
	seen := 0
	search := func(rows []taskRow) bool {
		for _, row := range rows {
			if row.ExternalTag == request.ExternalTag && row.ID != 0 {
				id = strconv.FormatInt(row.ID, 10)
			}
		}
		seen += len(rows)
		return id == "" && seen < latest
	}
	query := uipathapi.Equals("ExternalTag", request.ExternalTag)
	query.Set("$orderby", "Id desc")
	if err = uipathapi.ODataPages(ctx, r.client, tasksPath, query, search); uipathapi.BadRequest(err) {
		query.Del("$filter")
		err = uipathapi.ODataPages(ctx, r.client, tasksPath, query, search)
	}
	return id, err
}

func (r *Reviewer) assign(ctx context.Context, id int64) error {
	var failures struct {
		Value []struct{ ErrorMessage string }
	}
	body := map[string]any{"taskAssignments": []any{map[string]any{"TaskId": id, "UserNameOrEmail": r.config.Assignee}}}
	var reply []byte
	if err := r.client.Post(ctx, assignPath, body, &reply); err != nil {
		return err
	}
	// Success may have no body, and failure comes as 200 too.
	if json.Unmarshal(reply, &failures) == nil && len(failures.Value) > 0 {
		return fmt.Errorf("assign task %d to %s: %s", id, r.config.Assignee, uipathapi.Quote(failures.Value[0].ErrorMessage))
	}
	return nil
}

// Check tries each read-only call that the reviewer makes.
func (r *Reviewer) Check(ctx context.Context) []Probe {
	signIn := probe("sign in", r.client.SignIn(ctx))
	if signIn.Error != "" {
		return []Probe{signIn}
	}
	rows, err := uipathapi.Rows[taskRow](ctx, r.client, tasksPath, url.Values{"$top": {"100"}, "$orderby": {"Id desc"}})
	listing := probe("list tasks", err)
	_, err = uipathapi.Rows[taskRow](ctx, r.client, tasksPath, uipathapi.Equals("ExternalTag", tagPrefix))
	filter := probe("filter tasks by tag", err)
	const none = "flakewarden has made no task lately"
	read, activities := Probe{Name: "read a task", Untried: none}, Probe{Name: "read a task's activities", Untried: none}
	if at := slices.IndexFunc(rows, func(t taskRow) bool { return strings.HasPrefix(t.ExternalTag, tagPrefix) }); at >= 0 {
		_, err = r.task(ctx, strconv.FormatInt(rows[at].ID, 10))
		read = probe(read.Name, err)
		_, err = r.completer(ctx, rows[at].ID)
		activities = probe(activities.Name, err)
	}
	filter.Optional, activities.Optional = true, true
	return []Probe{signIn, listing, filter, read, activities}
}
