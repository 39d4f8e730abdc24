package uipath_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/uipath"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/memstore"
	"github.com/flakewarden/flakewarden/internal/testutil/uipathtest"
	"github.com/flakewarden/flakewarden/route"
)

const approver = "reviewer@example.com"

func newReviewer(t *testing.T, fake *uipathtest.Tenant, assignee string) *uipath.Reviewer {
	r, err := uipath.NewReviewer(memstore.New(), uipath.ReviewerConfig{
		Tenant: uipath.Tenant(fake.Config()), Approvers: []string{" Reviewer@Example.com", "desk"}, Assignee: assignee, Now: fake.Clock,
	})
	require.NoError(t, err)
	return r
}

func proposal() route.Proposal {
	return route.Proposal{
		ID: "a1b2c3", Digest: "d1", Revision: 1, Kind: route.KindRepair, State: route.Pending, Test: evidence.Test{Suite: "SHOP:1", Name: "Checkout"},
		Summary: "Use #pay", Evidence: []string{"The button was renamed."}, Proposed: time.Unix(1e9, 0),
		Change: &route.Change{Path: "a.ts", Diff: "--- a/a.ts\n+++ b/a.ts\n@@ -1 +1 @@\n-#buy\n+#pay\n"},
	}
}

func review(t *testing.T, r *uipath.Reviewer, p route.Proposal) route.Decision {
	t.Helper()
	d, err := r.Review(t.Context(), p)
	require.NoError(t, err)
	return d
}

func TestOnlyAnApproversButtonDecides(t *testing.T) {
	for name, tc := range map[string]struct {
		action, by string
		also       func(*uipathtest.Task)
		want       route.State
	}{
		"approved":                   {action: "approve", by: approver, want: route.Approved},
		"rejected":                   {action: "reject", by: approver, want: route.Rejected},
		"known by user name":         {action: "approve", by: "desk@example.com", want: route.Approved},
		"named only by an activity":  {action: "approve", by: approver, also: func(t *uipathtest.Task) { t.Anonymous = true }, want: route.Approved},
		"another digest in the data": {action: "approve", by: approver, also: func(t *uipathtest.Task) { t.Data["digest"] = "d2" }, want: route.Approved},
		"another action":             {action: "submit", by: approver},
		"a similar action":           {action: "Approve", by: approver},
		"no action":                  {by: approver},
		"someone else":               {action: "approve", by: "robot@example.com"},
		"a look-alike":               {action: "approve", by: "des\u212a@example.com"},
		"someone else, by activity":  {action: "approve", by: "robot@example.com", also: func(t *uipathtest.Task) { t.Anonymous = true }},
		"nobody":                     {action: "approve"},
		"saved but not completed":    {action: "approve", by: approver, also: func(t *uipathtest.Task) { t.Completed, t.Assignee = time.Time{}, approver }},
		"deleted":                    {action: "approve", by: approver, also: func(t *uipathtest.Task) { t.Deleted = true }},
		"purged":                     {action: "approve", by: approver, also: func(t *uipathtest.Task) { t.Purged = true }},
		"about something else":       {action: "approve", by: approver, also: func(t *uipathtest.Task) { t.ExternalTag = "invoice" }},
	} {
		t.Run(name, func(t *testing.T) {
			fake := uipathtest.New(t)
			r := newReviewer(t, fake, "")
			assert.Zero(t, review(t, r, proposal()))
			task := fake.Tasks()[0]
			task.Data["reason"] = "Known\nflake"
			fake.Complete(task, tc.action, tc.by)
			if tc.also != nil {
				tc.also(task)
			}
			var want route.Decision
			if tc.want != "" {
				want = route.Decision{State: tc.want, By: tc.by, At: fake.Now, Why: "Known flake (Action Center task 2)", Digest: "d1"}
			}
			for _, fake.IntegerStatuses = range []bool{false, true} {
				assert.Equal(t, want, review(t, r, proposal()))
			}
			assert.Len(t, fake.Tasks(), 1)
		})
	}
}

func TestAnApprovalIsOfOneRevisionInOneQueue(t *testing.T) {
	fake := uipathtest.New(t)
	r, p := newReviewer(t, fake, ""), proposal()
	review(t, r, p)
	fake.Complete(fake.Tasks()[0], "approve", approver)

	p.Digest = "d2"
	assert.Zero(t, review(t, r, p))
	p = proposal()
	p.Proposed = p.Proposed.AddDate(0, 2, 0)
	assert.Zero(t, review(t, newReviewer(t, fake, ""), p), "a new store must not renew an old approval")
	assert.Len(t, fake.Tasks(), 3)
}

func TestALostReplyMakesNoSecondTask(t *testing.T) {
	for _, status := range []int{503, 0, 201} {
		fake := uipathtest.New(t)
		r := newReviewer(t, fake, "")
		fake.Fail(uipathtest.Fault{Call: "CreateFormTask", Status: status, Body: "{}", Committed: true})
		review(t, r, proposal())
		review(t, r, proposal())
		assert.Len(t, fake.Tasks(), 1, status)
	}
}

func TestATaskIsFoundAmongPagesWhereTagsCannotBeFiltered(t *testing.T) {
	fake := uipathtest.New(t)
	fake.Unfilterable = true
	r := newReviewer(t, fake, "")
	fake.Fail(uipathtest.Fault{Call: "CreateFormTask", Status: 503, Committed: true}, uipathtest.Fault{Call: "GetTasksAcross", Status: 503, Times: -1})
	_, err := r.Review(t.Context(), proposal())
	require.ErrorContains(t, err, "may have got through")

	fake.Heal()
	fake.AddTasks(250)
	fake.Complete(fake.Tasks()[0], "approve", approver)
	assert.Equal(t, route.Approved, review(t, r, proposal()).State)
	assert.Equal(t, 1, fake.Calls("CreateFormTask"))
}

func TestTheFormShowsEverythingAsData(t *testing.T) {
	fake := uipathtest.New(t)
	r, p := newReviewer(t, fake, ""), proposal()
	p.Name, p.Message = strings.Repeat("{{ 1+1 }}", 200), "<b>{{ data }}</b>\u202e"
	review(t, r, p)

	task := fake.Tasks()[0]
	assert.LessOrEqual(t, len(task.Title), 512)
	assert.Equal(t, []any{p.Change.Diff, p.Evidence[0], "<b>{{ data }}</b>[U+202E]"}, []any{task.Data["change"], task.Data["evidence"], task.Data["message"]})
	layout, err := json.Marshal(task.FormLayout)
	require.NoError(t, err)
	assert.NotContains(t, string(layout), "{{")
	var enabled []any
	for _, c := range task.FormLayout.Components {
		if c["disabled"] != true {
			enabled = append(enabled, c["key"])
		}
	}
	assert.Equal(t, []any{"reason", "approve", "reject"}, enabled)

	p.Digest, p.Change = "d2", &route.Change{Path: "a.png", Content: []byte{0x89, 0xff}}
	review(t, r, p)
	assert.Contains(t, fake.Tasks()[1].Data["change"], route.FileDigest(p.Change.Content))

	p.Digest, p.Change.Diff = "d3", strings.Repeat("+line\n", 1<<16)
	_, err = r.Review(t.Context(), p)
	require.ErrorContains(t, err, "too large for a form", "nobody approves a diff that was cut")
}

func TestAssignment(t *testing.T) {
	fake := uipathtest.New(t)
	_, err := newReviewer(t, fake, "nobody").Review(t.Context(), proposal())
	require.ErrorContains(t, err, "to nobody: User does not exist")

	r := newReviewer(t, fake, approver)
	review(t, r, proposal())
	review(t, r, proposal())
	require.Len(t, fake.Tasks(), 1)
	assert.Equal(t, approver, fake.Tasks()[0].Assignee)
	assert.Equal(t, 2, fake.Calls("AssignTasks"))
}

func TestReviewerErrors(t *testing.T) {
	fake := uipathtest.New(t)
	for _, approvers := range [][]string{nil, {approver, " "}} {
		_, err := uipath.NewReviewer(memstore.New(), uipath.ReviewerConfig{Tenant: uipath.Tenant(fake.Config()), Approvers: approvers})
		require.ErrorContains(t, err, "name the approvers")
	}
	fake.Fail(uipathtest.Fault{Call: "GetTaskDataById", Status: 200, Body: `{"task":{}}`})
	_, err := newReviewer(t, fake, "").Review(t.Context(), proposal())
	require.ErrorContains(t, err, "GET /forms/TaskForms/GetTaskDataById: unexpected reply")
}
