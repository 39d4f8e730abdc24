package redact_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/internal/redact"
)

// fakeSecret is built at run time, so that no scanner takes this file for a leak.
func fakeSecret(n int) string { return strings.Repeat("a1B2c3D4", n/8+1)[:n] }

func pemMarker(edge string) string { return "-----" + edge + " RSA PRIVATE" + " KEY-----" }

// secretContexts hold a secret in place of the section sign.
var secretContexts = []string{
	"password=§", "PASSWORD=§ make test", "export DB_PASSWORD='§'", "GITHUB_TOKEN: §", "DB_PASS=§", "STRIPE_KEY=§",
	"password: §", "password = §", "db.password=§\nnext", "-Dsonar.token=§ -X", "aws_secret_access_key = §",
	`{"password": "§", "user": "a"}`, `{\"client_secret\":\"§\"}`, `{'api_key': '§'}`, `:password => "§"`, `apiKey := "§"`,
	`env["API_TOKEN"] = "§"`, `{&quot;a&quot;, password=&quot;§&quot;}`, `password=b'§'`, `"auth": "§"`,
	"{User:a Password:§ Host:db}", "Config(user=a, password=§)", "<password>§</password>",
	"--password §", "--password=§ --verbose", "--token § --verbose", `--api-key "§"`, "curl -u a:§ https://example.com",
	"docker login -u a -p § example.com", "sshpass -p § ssh host", "machine example.com login a password §",
	"Authorization: Bearer §", "authorization: basic §\r\nAccept: */*", `-H "Authorization: token §"`, "Proxy-Authorization: §",
	`{"Authorization":["Bearer §"]}`, "map[Authorization:[Bearer §]]", "sent Bearer § to the server", "X-Api-Key: §", "PRIVATE-TOKEN: §",
	"postgres://a:§@db:5432/app", "redis://:§@cache", "https://§@example.com/repo.git",
	"https://example.com/?access_token=§&page=2", "https://example.com/blob?sv=1&sig=§", "jdbc:mysql://db/app?user=a&password=§",
	"Server=db;User Id=a;Pwd=§;Encrypt=true", "AccountName=a;AccountKey=§;EndpointSuffix=example.com", "host=db password=§ sslmode=off",
	"//example.com/:_authToken=§", "invalid token: §",
}

func TestRedactSecretsByContext(t *testing.T) {
	for _, context := range secretContexts {
		in := strings.ReplaceAll(context, "§", fakeSecret(24))
		assert.Equal(t, strings.ReplaceAll(context, "§", "[REDACTED]"), redact.Secrets(in))
	}
}

func TestRedactAwkwardSecrets(t *testing.T) {
	begin, end, line := pemMarker("BEGIN"), pemMarker("END"), fakeSecret(64)
	for in, want := range map[string]string{
		"password=ab(cd)ef9 next": "password=[REDACTED] next",
		"api_keys: ['" + fakeSecret(16) + "', '" + fakeHex(16) + "', 'none']": "api_keys: ['[REDACTED]', '[REDACTED]', 'none']",
		"password: hunter":                                        "password: [REDACTED]",
		"password=a&b;c)d next":                                   "password=[REDACTED] next",
		`password="two \" words" next`:                            `password="[REDACTED]" next`,
		`{"password": "cut o`:                                     `{"password": "[REDACTED]`,
		"amqp://a:p@ss@broker/":                                   "amqp://a:[REDACTED]@broker/",
		"Cookie: a=1; session=abc\nHost: b":                       "Cookie: [REDACTED]\nHost: b",
		"key:\n" + begin + "\n" + line + "\nAb==\n" + end + "\nz": "key:\n[REDACTED]\nz",
		`"` + begin + `\n` + line + `\n` + end + `\n"`:            `"[REDACTED]\n"`,
		begin + "\n" + line + "\n" + line + "\nFAIL: TestKey":     "[REDACTED]\nFAIL: TestKey",
		begin + "\n" + line + "\nAb3":                             "[REDACTED]",
		begin + "\n12:00:01 " + line + "\n12:00:01 " + line:       "[REDACTED]",
		"cut here\n" + line + "\nAb==\n" + end + "\nz":            "cut here\n[REDACTED]\nz",
	} {
		assert.Equal(t, want, redact.Secrets(in))
	}
}

var ordinaryTexts = []string{
	"", "unexpected token: }", "Unexpected token: identifier", `unexpected token: "else"`, "token=EOF", "password must not be empty",
	"password: must not be empty", "invalid password: too short", "password: required", "read secret: open a.txt: no such file",
	"at com.example.Token.parse(Token.java:12)", "AuthTest.checkPassword:42 expected:<1> but was:<2>", "token_test.go:12: got 1",
	"commit 9fceb02d0ae598e95dc970b74767f19372d61af8", "TestPassword/empty", "TestPassword: failed", "--- PASS: TestToken (0.00s)",
	"tests/test_token.py::test_secret", "auth::Token::new", `assert password == "x"`, "password=null", "password=***", "TOKEN=${TOKEN}",
	"--password is required", "flag needs an argument: --token", "max_tokens=100", "PWD=/home/a", "bypass=cache", "key=value",
	"ssh://git@example.com/repo.git", "http://localhost:8080/users/a@example.com", "Bearer authentication failed",
	"authorization: permission denied", "cookie: not found", "task-runner-with-a-very-long-name-1", "sk-learn-pipeline-fits-the-training-data",
	"no block of type " + pemMarker("BEGIN") + " in the file", "List<Token> tokens", "mkdir -p build", "docker run -u 1000:1000 app",
	"password = read_password(prompt)", "api_org_members_are_listed_in_order_of_joining", "glft-loader-reads-a-whole-scene",
	"CLOJARS_USERNAME is not set", "sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
	"tests_pass=12", "TESTS_PASS=12", "token=number was expected", "key=user_id", `{"token": "identifier"}`, "next_token=RPAREN",
	"--- FAIL: TestLogin/bad_password:_locked_out (0.00s)", "FAILED a.py::test_auth[password=short] - assert 0", "bad password: locked",
	"--- PASS: TestX509v3Ab1 (0.00s)", `{"Action":"pass","Package":"example.com/k8s"}`, `{"password": "is required"}`,
	"{'password': ['This field is required.']}", "['username', 'password1', 'password2']", "['password', 'address_2']",
	`password = os.environ["DB_PASSWORD"]`, `password = getenv("S3_SECRET")`, "connect(password=password)", "login(password=self.password)",
	"Password: config.Password,", "password: process.env.PASSWORD", "def login(password: str, token: str):", "Token:0xc000123456",
	`secret "db-creds-2" not found`, "secret default-token-x7k2p is gone", "secretName: tls-1", `"secret": {"name": "a"}`,
	"PASSWORD_FILE=/run/secrets/db", "password_min_length=8", "token_id=" + fakeHex(32), "key=" + fakeHex(32), "TOKEN=[secure]",
	"mysql -p shop", "docker run --name mysql -p3306:3306 db", "find /var/lib/mysql -print", "docker login -u a --password-stdin",
	"app:1a2b3c4d5e6f@sha256:" + fakeHex(64), "mailto:a1@example.com", "http://localhost:8080/@vite/client", "libsecret-1-0:amd64",
	"Authorization: Bearer token is missing", `cookie: "not found"`, "PublicKeyToken=" + fakeHex(16), `<label for="password">Password</label>`,
	"getByLabel('Password', { exact: true })", "getByLabel('Password').fill(password)", "getByLabel('User').fill('bob')",
	"{'id': '" + fakeHex(32) + "', 'token': None}", "the token for request " + fakeHex(32) + " expired", "password sha256 mismatch",
	"session " + fakeHex(32) + " began", "failed to get secret: timeout", "no such secret: default/db-creds", "token=unexpected_end_of_input",
}

func TestRedactKeepsOrdinaryText(t *testing.T) {
	for _, s := range ordinaryTexts {
		assert.Equal(t, s, redact.Secrets(s))
	}
}

func FuzzRedact(f *testing.F) {
	for _, s := range slices.Concat(ordinaryTexts, ordinaryNames, secretContexts, looseForms, firmForms["Python"], firmForms["escapes"]) {
		f.Add(strings.ReplaceAll(s, "§", fakeSecret(24)))
	}
	f.Add(pemMarker("BEGIN") + "\n" + fakeSecret(64) + "\n" + pemMarker("END"))
	token := "ghp_" + strings.Repeat("Zq9", 12)
	f.Fuzz(func(t *testing.T, s string) {
		once := redact.Secrets(s)
		assert.Equal(t, once, redact.Secrets(once))
		assert.NotContains(t, redact.Secrets(s+" "+token), " "+token)
		name := redact.Name(s)
		assert.Equal(t, name, redact.Name(name))
		assert.Equal(t, strings.Count(s, "\n"), strings.Count(redact.Source(s), "\n"))
	})
}

func BenchmarkRedact(b *testing.B) {
	for name, s := range map[string]string{
		"name":     "TestCheckout/applies_the_discount_to_each_line",
		"log":      strings.Repeat("2026-03-01T09:00:00Z cart_test.go:12: GET http://localhost:8080/cart?id=7 took 3 ms\n", 12000),
		"names":    strings.Repeat("token:", 170000),
		"cookies":  strings.Repeat("cookie:", 170000),
		"words":    strings.Repeat("token ", 170000),
		"quotes":   strings.Repeat(`('token'`, 120000),
		"flags":    strings.Repeat("mysql -p ", 110000),
		"escapes":  strings.Repeat(`\\%25&amp;`, 100000),
		"prefixes": strings.Repeat("eyJ-", 250000),
		"markers":  strings.Repeat(pemMarker("BEGIN")+" ", 30000),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(s)))
			for b.Loop() {
				redact.Secrets(s)
			}
		})
	}
}
