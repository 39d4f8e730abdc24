package uipathtest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestValidationRefusesWhatBreaksTheContract(t *testing.T) {
	c := loadContracts(t)
	const createTask = orchestrator + "/forms/TaskForms/CreateFormTask"
	for _, tc := range []struct {
		path, contentType, folder, body string
		valid                           bool
	}{
		{createTask, "application/json", "7", `{"title":"a"}`, true},
		{createTask, "application/json", "", `{"title":"a"}`, false},
		{createTask, "application/json", "7", `{}`, false},
		{createTask, "application/json", "7", `{"title":"a","externalTags":"b"}`, false},
		{createTask, "application/json", "7", `{"title":"a","priority":"Urgent"}`, false},
		{createTask + "?novel=1", "application/json", "7", `{"title":"a"}`, false},
		{tokenPath, "application/x-www-form-urlencoded", "", "grant_type=client_credentials", false},
		{testManager + "/api/v2/" + ProjectID + "/bugs", "application/json", "", `{}`, false},
	} {
		r := httptest.NewRequest(http.MethodPost, tc.path, strings.NewReader(tc.body))
		r.Header.Set("Content-Type", tc.contentType)
		if tc.folder != "" {
			r.Header.Set("X-UIPATH-OrganizationUnitId", tc.folder)
		}
		assert.Equal(t, tc.valid || c == nil, c.check(r) == nil, "%+v", tc) // Without the files, all passes.
	}
}
