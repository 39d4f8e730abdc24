package redact_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/internal/redact"
)

var ordinaryNames = []string{
	"TestLogin/bad_password:_locked_out", "test_auth[password=short]", "test_auth[password=hunter2]", "rejects token: expired",
	`accepts {"password": "correct horse"}`, "TestParse/postgres://user:pass@db", "TestFlags/--password_empty",
	"TestHeader/Authorization:_Bearer_invalid", "sends Cookie: a=1", "test_hash[password=pbkdf2_sha256-rounds1000]",
	"TestSecret/secret=AES256GCM", "login(String) [2] password=Passw0rd!", "token: shouldRefreshAfter30Seconds",
	"test_token[" + fakeHex(32) + "]", "TestToken/" + fakeHex(32), "TestCommit/" + fakeHex(40), "api_key=OAuth2ClientCredentials",
	"password: testUtf8ToBase64Encoding", "TestKeys/secret:_X509CertificateV3", "token=2026-03-01T09:00:00Z",
}

func TestNameKeepsOrdinaryNames(t *testing.T) {
	for _, name := range ordinaryNames {
		assert.Equal(t, name, redact.Name(name))
	}
}

func TestNameLosesOnlyItsSecret(t *testing.T) {
	secrets := []string{fakeSecret(16), fakeHex(32), "ghp_" + fakeSecret(36), "3f2b8c1e-" + "9d4a-4e7b-a6c5-0b1d2e3f4a5b"}
	for _, form := range []string{
		"test_auth[password=§]", "test_auth[password=§-denied]", "test_auth[token-§-401]", "TestLogin/password:_§_is_refused",
		"TestLogin/token_§", "TestHeader/Authorization:_Bearer_§", "accepts the token §", "TestParse/postgres://a:§@db",
		`TestConfig/{"api_key":"§"}`, "http://localhost/a.js?token=§", "test_get[%3Ftoken%3D§]", "runs sshpass -p §",
	} {
		for _, secret := range secrets {
			assert.Equal(t, strings.ReplaceAll(form, "§", "[REDACTED]"), redact.Name(strings.ReplaceAll(form, "§", secret)))
		}
	}
}
