package github_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/githubtest"
	"github.com/flakewarden/flakewarden/route"
)

func (w *world) propose(test, content string) route.Proposal {
	queued, err := w.engine.Queue().Submit(w.t.Context(), route.Proposal{
		Kind: route.KindBaseline, Test: evidence.Test{Suite: "cart", Name: test}, Summary: "Replace the picture of " + test,
		Message: test, Evidence: []string{test}, Owner: test, Change: &route.Change{Path: "a.png", Content: []byte(content)},
	})
	require.NoError(w.t, err)
	return queued[0]
}

func (w *world) review(p route.Proposal) route.Decision {
	d, err := w.client.Review(w.t.Context(), p)
	require.NoError(w.t, err)
	return d
}

func TestWhichAnswersCount(t *testing.T) {
	type scene struct {
		*world
		desk            *githubtest.Issue
		p               route.Proposal
		approve, reject string
	}
	say := func(who, format string) func(*scene) {
		return func(s *scene) { s.Comment(s.desk, who, fmt.Sprintf(format, s.approve)) }
	}
	for name, c := range map[string]struct {
		act  func(*scene)
		want route.State
	}{
		"a writer":          {say("reviewer", "%s"), route.Approved},
		"among others":      {say("reviewer", "/flakewarden reject 0123456789abcdef\r\n%s\r\nThanks"), route.Approved},
		"a reader":          {say("reader", "%s"), ""},
		"a stranger":        {say("visitor", "%s"), ""},
		"a bot that writes": {say("helper[bot]", "%s"), ""},
		"quoted":            {say("reviewer", "> %s"), ""},
		"shown as code":     {say("reviewer", "```\n%s\n```"), ""},
		"a longer code":     {say("reviewer", "%s0"), ""},
		"no code":           {say("reviewer", "%.20s"), ""},
		"a reader's veto": {func(s *scene) {
			s.Comment(s.desk, "reader", s.reject)
			s.Comment(s.desk, "reviewer", s.approve)
		}, route.Approved},
		"a writer's veto": {func(s *scene) {
			s.Comment(s.desk, "reviewer", s.approve)
			s.Comment(s.desk, "author", s.reject)
		}, route.Rejected},
		"edited": {func(s *scene) { s.Edit(s.Comment(s.desk, "reviewer", "Hello"), s.approve) }, ""},
		"deleted": {func(s *scene) {
			s.Comment(s.desk, "reviewer", s.approve)
			s.review(s.p)
			s.desk.Comments = s.desk.Comments[:1]
		}, ""},
		"of older content": {func(s *scene) {
			s.p = s.propose("test_a", "another picture")
			s.review(s.p)
			s.Comment(s.desk, "reviewer", s.approve)
		}, ""},
		"of an edited question": {func(s *scene) {
			s.Edit(s.desk.Comments[0], s.desk.Comments[0].Body+"It is harmless.")
			s.Comment(s.desk, "reviewer", s.approve)
			s.review(s.p)
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := &scene{world: newWorld(t)}
			s.Permissions["helper[bot]"] = "admin"
			s.p = s.propose("test_a", "a picture")
			require.Zero(t, s.review(s.p))
			s.desk = s.Issues[0]
			s.approve = approveCommand.FindString(s.desk.Comments[0].Body)
			s.reject = strings.Replace(s.approve, "approve", "reject", 1)
			c.act(s)
			assert.Equal(t, c.want, s.review(s.p).State)
		})
	}
}

func TestAnUnknownPermissionApprovesNothing(t *testing.T) {
	w := newWorld(t)
	p := w.propose("test_a", "a picture")
	w.review(p)
	w.Comment(w.Issues[0], "reviewer", approveCommand.FindString(w.Issues[0].Comments[0].Body))
	w.Intercept = refusing(-1, "/permission", 500, "")
	d, err := w.client.Review(t.Context(), p)
	require.Error(t, err)
	assert.Zero(t, d)
}

func TestQuestionsAreRationed(t *testing.T) {
	w := newWorld(t)
	w.PageSize = 100
	ask := func() {
		for i := range 22 {
			w.review(w.propose(fmt.Sprint("test_", i), "a picture"))
		}
	}
	ask()
	assert.Len(t, w.Issues[0].Comments, 20)
	w.Advance(time.Hour)
	ask()
	assert.Len(t, w.Issues[0].Comments, 22)
}

func TestALostStoreRevivesNoApproval(t *testing.T) {
	w := newWorld(t)
	propose := func() (approved, rejected, open route.Proposal) {
		return w.propose("test_a", "a picture"), w.propose("test_b", "a picture"), w.propose("test_c", "a picture")
	}
	a, b, c := propose()
	for _, p := range []route.Proposal{a, b, c} {
		w.review(p)
	}
	desk := w.Issues[0]
	approval := approveCommand.FindString(desk.Comments[0].Body)
	w.Comment(desk, "reviewer", approval)
	w.Comment(desk, "reviewer", strings.Replace(approveCommand.FindString(desk.Comments[1].Body), "approve", "reject", 1))
	require.Equal(t, route.Approved, w.review(a).State)

	w.Advance(60 * 24 * time.Hour)
	w.forget()
	a, b, c = propose()
	assert.Equal(t, []string{"ask"}, w.twice(func() {
		assert.Zero(t, w.review(a))
		assert.Equal(t, route.Rejected, w.review(b).State)
		assert.Zero(t, w.review(c))
	}))
	w.Comment(desk, "reviewer", approval)
	assert.Equal(t, route.Approved, w.review(a).State)
}
