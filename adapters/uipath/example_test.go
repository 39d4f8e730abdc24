package uipath_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"path"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/uipath"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

// standIn is a tenant on which every task is approved at once.
func standIn() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, map[string]string{
			"token":          `{"access_token": "t", "token_type": "Bearer", "expires_in": 3600}`,
			"CreateFormTask": `{"id": 7}`,
			"GetTaskDataById": `{"id": 7, "status": "Completed", "action": "approve",
				"completedByUser": {"emailAddress": "reviewer@example.com"}}`,
		}[path.Base(r.URL.Path)])
	}))
}

// An engine with this reviewer makes an Action Center task of each proposal, and stores an approver's answer.
func ExampleNewReviewer() {
	server := standIn()
	defer server.Close()
	tenant := uipath.Tenant{URL: server.URL + "/acme/default", ClientID: "id", ClientSecret: "secret", FolderID: 1}

	memory, err := flakewarden.New()
	if err != nil {
		log.Fatal(err)
	}
	store := memory.Store()
	config := uipath.ReviewerConfig{Tenant: tenant, Approvers: []string{"reviewer@example.com"}}
	reviewer, err := uipath.NewReviewer(store, config)
	if err != nil {
		log.Fatal(err)
	}
	engine, err := flakewarden.New(flakewarden.WithStore(store), flakewarden.WithReviewer(reviewer))
	if err != nil {
		log.Fatal(err)
	}

	ctx, pay := context.Background(), evidence.Test{Suite: "SHOP:1", Name: "Pay"}
	_, err = engine.Triage(ctx, evidence.Run{Results: []evidence.Result{
		{Test: pay, Outcome: evidence.Fail, Message: "the ledger is locked"}, {Test: pay, Outcome: evidence.Pass},
	}})
	if err != nil {
		log.Fatal(err)
	}
	proposals, err := engine.Queue().List(ctx, route.Filter{})
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range proposals {
		fmt.Println(p.Kind, p.State, "by", p.Decision.By, "in", p.Decision.Why)
	}
	// Output: quarantine approved by reviewer@example.com in Action Center task 7
}
