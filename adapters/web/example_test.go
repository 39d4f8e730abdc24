package web_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/web"
)

func Example() {
	engine, err := flakewarden.New()
	if err != nil {
		log.Fatal(err)
	}
	dashboard, err := web.New(engine, web.Options{
		Hosts:   []string{"tools.example.com"},
		Readers: web.IdentifiedReaders,
		// This trusts a proxy that signs people in, and that always overwrites the header.
		Identify: func(r *http.Request) string { return r.Header.Get("X-Forwarded-Email") },
	})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/flakes/", http.StripPrefix("/flakes", dashboard))

	request := httptest.NewRequest(http.MethodGet, "https://tools.example.com/flakes/api/v1/runs", nil)
	request.Header.Set("X-Forwarded-Email", "a@example.com")
	response := httptest.NewRecorder()
	mux.ServeHTTP(response, request)
	fmt.Print(response.Body)
	// Output: {"items":[],"total":0,"page":1,"per_page":25}
}
