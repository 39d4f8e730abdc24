package testmanager_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"path"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/testmanager"
	"github.com/flakewarden/flakewarden/adapters/uipath"
	"github.com/flakewarden/flakewarden/evidence"
)

const execution = "5a0f0000-0000-4000-8000-000000000002"

// standIn is a tenant with one execution, in which one test case failed.
func standIn() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply, known := map[string]string{
			"token":   `{"access_token": "t", "token_type": "Bearer", "expires_in": 3600}`,
			"SHOP":    `{"id": "5a0f0000-0000-4000-8000-000000000001"}`,
			execution: `{"id": "` + execution + `", "status": "Finished", "created": "2026-03-01T09:00:00Z"}`,
			"paged": `{"paging": {"nextPage": false}, "data": [{"id": "1", "result": "Failed",
				"info": "Expected 4 but was 3", "testCase": {"id": "2", "objKey": "SHOP:1", "name": "Pay"}}]}`,
		}[path.Base(r.URL.Path)]
		if !known {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, reply)
	}))
}

func ExampleProject_Triage() {
	server := standIn()
	defer server.Close()
	tenant := uipath.Tenant{URL: server.URL + "/acme/default", ClientID: "id", ClientSecret: "secret"}

	engine, err := flakewarden.New()
	if err != nil {
		log.Fatal(err)
	}
	project, err := testmanager.New(engine, testmanager.Config{Tenant: tenant, Prefix: "SHOP"})
	if err != nil {
		log.Fatal(err)
	}
	// Test Manager does not know what was tested, so the caller says.
	assessment, err := project.Triage(context.Background(), execution, evidence.Run{Branch: "main"})
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range assessment.Verdicts {
		fmt.Printf("%s: %s %q\n", v.Test(), v.Label, v.Message)
	}
	// Output: SHOP:1 Pay: real_defect "Expected 4 but was 3"
}
