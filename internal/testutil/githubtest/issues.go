package githubtest

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const maxBody = 65535

// Issue is an issue or, if it has a Source, a pull request.
type Issue struct {
	Number             int
	Title, Body, State string
	StateReason        string `json:"state_reason"`
	Labels, Assignees  []string
	Author             string
	Comments           []*Comment
	// Source is a pull request's branch, as "owner:branch".
	Source string
	// Deleted issues are in no listing, and cannot be read.
	Deleted bool

	closed time.Time
}

// Comment is a comment on an issue or pull request.
type Comment struct {
	Author, Body string

	id               int64
	created, updated time.Time
}

// OpenIssue adds an issue by a person.
func (s *Server) OpenIssue(author, title, body string) *Issue {
	issue := &Issue{Number: len(s.Issues) + 1, Author: author, Title: title, Body: body, State: "open"}
	s.Issues = append(s.Issues, issue)
	return issue
}

// OpenPull adds a pull request from the commit's branch.
func (s *Server) OpenPull(commit *Commit) *Issue {
	pull := s.OpenIssue(commit.Author, "A change", "")
	pull.Source = cmp.Or(commit.Fork, "acme") + ":" + commit.Branch
	return pull
}

// Close closes an issue as a person would.
func (s *Server) Close(issue *Issue, reason string) {
	s.Advance(time.Minute)
	issue.State, issue.StateReason, issue.closed = "closed", reason, s.now
}

// Comment adds a comment by a person.
func (s *Server) Comment(issue *Issue, author, body string) *Comment {
	comment := &Comment{Author: author, Body: body, id: s.newID(), created: s.now, updated: s.now}
	issue.Comments = append(issue.Comments, comment)
	return comment
}

// Edit changes a comment as a person would.
func (s *Server) Edit(comment *Comment, body string) {
	s.Advance(time.Minute)
	comment.Body, comment.updated = body, s.now
}

// Titled returns the issues whose title starts so.
func (s *Server) Titled(start string) []*Issue {
	return filter(s.Issues, func(i *Issue) bool { return strings.HasPrefix(i.Title, start) })
}

func (c *call) decode(into any) bool { return json.NewDecoder(c.Body).Decode(into) == nil }

func (i *Issue) json() object {
	assignees := []object{}
	for _, login := range i.Assignees {
		assignees = append(assignees, user(login))
	}
	o := object{
		"number":    i.Number,
		"title":     i.Title,
		"body":      i.Body,
		"state":     i.State,
		"user":      user(i.Author),
		"assignees": assignees,
	}
	if i.State == "closed" {
		o["closed_at"], o["state_reason"] = i.closed, i.StateReason
	}
	if i.Source != "" {
		o["pull_request"] = object{}
	}
	return o
}

func (s *Server) listIssues(c *call) (int, any) {
	issues := filter(s.allBut(s.Unlisted), func(i *Issue) bool {
		state := cmp.Or(c.FormValue("state"), "open")
		return (state == "all" || state == i.State) && cmp.Or(c.FormValue("creator"), i.Author) == i.Author
	})
	if c.FormValue("direction") != "asc" {
		slices.Reverse(issues)
	}
	return http.StatusOK, page(s, c, issues, (*Issue).json)
}

// allBut returns the issues that are not deleted, without the latest n.
func (s *Server) allBut(n int) []*Issue {
	return filter(s.Issues[:max(len(s.Issues)-n, 0)], func(i *Issue) bool { return !i.Deleted })
}

func (s *Server) getIssue(c *call) (int, any) {
	issue := first(s.Issues, func(i *Issue) bool { return int64(i.Number) == c.number("issue_number") })
	if issue == nil {
		return http.StatusNotFound, nil
	} else if issue.Deleted {
		return http.StatusGone, nil
	}
	return http.StatusOK, issue.json()
}

// searchIssues knows only the query for one author's issues with a word in their body.
func (s *Server) searchIssues(c *call) (int, any) {
	var author, word string
	const form = "repo:" + Repository + " is:issue author:%s in:body %s"
	if _, err := fmt.Sscanf(c.FormValue("q"), form, &author, &word); err != nil {
		return http.StatusUnprocessableEntity, nil
	}
	if app, ok := strings.CutPrefix(author, "app/"); ok {
		author = app + "[bot]"
	}
	issues := filter(s.allBut(s.Unindexed), func(i *Issue) bool {
		return i.Source == "" && i.Author == author && strings.Contains(i.Body, word)
	})
	items := page(s, c, issues, (*Issue).json)
	for _, item := range items {
		item["score"] = 1
	}
	return http.StatusOK, object{"total_count": len(issues), "incomplete_results": false, "items": items}
}

func (s *Server) saveIssue(c *call) (int, any) {
	var issue *Issue
	status := http.StatusOK
	if c.Method == http.MethodPost {
		issue, status = s.OpenIssue(s.Login, "", ""), http.StatusCreated
	} else {
		issue = s.Issues[c.number("issue_number")-1]
	}
	was := issue.State
	unassignable := func(l string) bool { return !s.assignable(l) }
	invalid := !c.decode(issue) || len(issue.Body) > maxBody || len(issue.Title) > 256
	if invalid || slices.ContainsFunc(issue.Assignees, unassignable) {
		return http.StatusUnprocessableEntity, nil
	}
	if was != issue.State {
		issue.closed = s.now
	}
	return status, issue.json()
}

func (s *Server) listPulls(c *call) (int, any) {
	pulls := filter(s.Issues, func(i *Issue) bool {
		return i.State == "open" && i.Source != "" && i.Source == c.FormValue("head")
	})
	return http.StatusOK, page(s, c, pulls, func(i *Issue) object {
		fork, branch, _ := strings.Cut(strings.TrimPrefix(i.Source, "acme"), ":")
		head := object{"label": i.Source, "ref": branch, "sha": s.tip(fork, branch, s.now).SHA}
		return object{"number": i.Number, "state": i.State, "head": head}
	})
}

func (m *Comment) json() object {
	// Everyone is a member, which says nothing of what they may do.
	return object{
		"id":                 m.id,
		"body":               m.Body,
		"user":               user(m.Author),
		"created_at":         m.created,
		"updated_at":         m.updated,
		"author_association": "MEMBER",
	}
}

func (s *Server) comment(c *call) *Comment {
	for _, issue := range s.Issues {
		if comment := first(issue.Comments, func(m *Comment) bool { return m.id == c.number("comment_id") }); comment != nil {
			return comment
		}
	}
	return nil
}

func (s *Server) getComments(c *call) (int, any) {
	if n := c.number("issue_number"); n > 0 {
		since, _ := time.Parse(time.RFC3339, c.FormValue("since"))
		recent := filter(s.Issues[n-1].Comments, func(m *Comment) bool { return !m.updated.Before(since) })
		return http.StatusOK, page(s, c, recent, (*Comment).json)
	} else if comment := s.comment(c); comment != nil {
		return http.StatusOK, comment.json()
	}
	return http.StatusNotFound, nil
}

func (s *Server) createComment(c *call) (int, any) {
	var request Comment
	if !c.decode(&request) || len(request.Body) > maxBody {
		return http.StatusUnprocessableEntity, nil
	}
	return http.StatusCreated, s.Comment(s.Issues[c.number("issue_number")-1], s.Login, request.Body).json()
}

func (s *Server) updateComment(c *call) (int, any) {
	comment := s.comment(c)
	if !c.decode(comment) || len(comment.Body) > maxBody {
		return http.StatusUnprocessableEntity, nil
	}
	comment.updated = s.now
	return http.StatusOK, comment.json()
}

func (s *Server) assignable(login string) bool { return s.Permissions[login] != "" }

func (s *Server) checkAssignee(c *call) (int, any) {
	if s.assignable(c.PathValue("assignee")) {
		return http.StatusNoContent, nil
	}
	return http.StatusNotFound, nil
}

func (s *Server) getPermission(c *call) (int, any) {
	permission := s.Permissions[c.PathValue("username")]
	if permission == "" {
		return http.StatusNotFound, nil
	}
	return http.StatusOK, object{"permission": permission, "role_name": permission}
}

// Tests returns a job that uploads a JUnit report of the suite "cart", as the artifact
// "reports-" and its name. The cases are pairs of a test's name and its failure's
// message, which is empty for a pass.
func (s *Server) Tests(name string, cases ...string) Job {
	escape := func(text string) string {
		var out strings.Builder
		_ = xml.EscapeText(&out, []byte(text))
		return out.String()
	}
	job := Job{Name: name}
	report := fmt.Sprintf(`<testsuite name="cart" id="%d">`, s.newID())
	for pair := range slices.Chunk(cases, 2) {
		report += `<testcase classname="cart" name="` + escape(pair[0]) + `" time="2" file="cart/cart_test.py" line="7">`
		if pair[1] != "" {
			report += `<failure message="` + escape(pair[1]) + `"/>`
			job.Conclusion = "failure"
		}
		report += "</testcase>"
	}
	files := map[string]string{"out/junit.xml": report + "</testsuite>"}
	job.Artifacts = []Artifact{{Name: "reports-" + name, Files: files}}
	return job
}
