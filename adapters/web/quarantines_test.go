package web_test

import (
	"context"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/web"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

const day = 24 * time.Hour

func TestAQuarantineIsListedUntilItExpiresAndCanThenBeExtended(t *testing.T) {
	s := newSite(t)
	p := s.flakes()
	s.submit("decide", approval(p))
	assert.Contains(t, s.page("quarantines"), "in 90 days")
	assert.NotContains(t, s.page("quarantines"), "Lapses soon")
	for field, want := range map[string]any{"id": p.ID, "digest": p.Digest, "state": "approved", "decision.by": "reviewer", "source": "store"} {
		assert.Equal(t, []any{want}, s.api("quarantines", "items."+field))
	}
	assert.Empty(t, s.api("proposals", "items"))
	s.wait(83 * day)
	assert.Contains(t, s.page("quarantines"), "Lapses soon")
	s.wait(7 * day)
	assert.Empty(t, s.api("quarantines", "items"))
	assert.Equal(t, []any{0.0}, s.api("overview", "quarantines"))

	s.submit("extend", s.form(linkTo(t, s.page("proposal?id="+p.ID), "Extend it"), "extend"))
	assert.Contains(t, s.page("quarantines"), "in 90 days")
}

func TestExtendingBindsToTheTermsThatWereShown(t *testing.T) {
	s := newSite(t)
	p := s.decide(s.flakes(), route.Approved)
	s.wait(10 * day)
	form := s.form("quarantine?id="+p.ID, "extend", "why", "the fix is late")
	s.triage(s.next("main", knownFlake, "")) // A renewal changes no terms.
	for _, term := range []string{"31", "-1", "soon"} {
		form.Set("term", term)
		assert.Equal(t, http.StatusBadRequest, s.post("extend", form).Code, term)
	}
	form.Set("term", "7")
	s.submit("extend", form)
	s.submit("extend", form)
	s.submit("extend", s.form("quarantine?id="+p.ID, "extend"))
	extended := s.stored(p)
	assert.Equal(t, []any{s.now().Add(7 * day), "reviewer", "the fix is late", 2}, []any{extended.Expires, extended.Decision.By, extended.Decision.Why, extended.Revision})

	form.Set("term", "14")
	for _, action := range []string{"extend", "end"} {
		w := s.post(action, form)
		assert.Equal(t, http.StatusConflict, w.Code)
		assert.Contains(t, textOf(w.Body.String()), "now has other terms, approved by reviewer")
	}
	assert.Equal(t, extended, s.stored(p))
}

func TestAnEndedQuarantineBlocksAgainAndKeepsItsPage(t *testing.T) {
	s := newSite(t)
	p := s.decide(s.flakes(), route.Approved)
	require.False(t, s.triage(s.next("one", knownFlake)).Verdicts[0].Blocking)
	path := linkTo(t, s.page("run?id=41"), "quarantine<")
	form := s.form(path, "extend", "why", "it is fixed")
	s.submit("end", form)
	s.submit("end", form)
	assert.True(t, s.triage(s.next("two", knownFlake)).Verdicts[0].Blocking)

	assert.Contains(t, textOf(s.page(path)), "not in force It was withdrawn by reviewer on 3 Mar 2026: it is fixed")
	assert.Equal(t, path, linkTo(t, s.page("quarantines?q="+p.ID), "Open"))
	assert.Contains(t, textOf(s.post("extend", form).Body.String()), "The quarantine was withdrawn by reviewer")
	assert.Contains(t, s.page("quarantine?id=0123456789ab"), "no record of it")
}

func TestTheFilesQuarantinesAreListedExtendedAndEnded(t *testing.T) {
	var file []route.Quarantine
	s := newSite(t, func(o *web.Options) {
		o.Filed = func(context.Context) ([]route.Quarantine, error) { return slices.Clone(file), nil }
		o.NeverQuarantine = func(test evidence.Test) bool { return test.Name == "TestBarred" }
	})
	for i, name := range []string{"TestPay", "TestRefund", "TestEdited", "TestBarred"} {
		file = append(file, route.Quarantine{
			Test: evidence.Test{Suite: "shop/cart", Name: name}, Signature: "5d41402abc4b2a76", Message: refused,
			ApprovedBy: "b@example.com", ApprovedAt: s.now(), Expires: s.now().Add(time.Duration(10+i) * day),
		})
	}
	s.wait(day)
	assert.Equal(t, []any{"TestPay", "TestRefund", "TestEdited"}, s.api("quarantines", "items.name"))
	assert.Equal(t, []any{3.0}, s.api("overview", "quarantines"))
	assert.Empty(t, s.api("quarantines?project=bank", "items"))

	s.submit("extend", s.form("quarantine?id="+file[0].ID(), "extend"))
	assert.Equal(t, s.now().Add(10*day), s.stored(file[0].Proposal()).Expires)
	s.submit("end", s.form("quarantine?id="+file[1].ID(), "extend"))
	assert.Equal(t, []any{"both", "file"}, s.api("quarantines", "items.source"))
	assert.Contains(t, textOf(s.page(linkTo(t, s.page("audit?q=withdrawn"), "quarantine<"))), "It was withdrawn by reviewer")

	form := s.form("quarantine?id="+file[2].ID(), "extend")
	file[2].Pattern.Text = "dial tcp: <text>"
	assert.Equal(t, http.StatusConflict, s.post("extend", form).Code)
}
