package redact_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/internal/redact"
)

// firmForms say so plainly that the section sign stands for a secret, that one which a person chose goes too.
var firmForms = map[string][]string{
	"Python": {
		"password   = '§'\nuser       = 'a'", "api_key    = b'§'", "secret     = bytearray(b'§')", "token      = '§'",
		`password: str = "§"`, `api_key: Optional[str] = '§'`, "auth       = ('bob', '§')", `HTTPBasicAuth("bob", "§")`,
		"{'user': 'b', 'pass': '§'}", "OrderedDict([('password', '§')])", "[(b'x-api-key', b'§')]", "{'password': ['§']}",
		"headers = [('Authorization', 'Basic §')]", "Settings(password=SecretStr('§'))", "environ({'SECRET_2': '§'})",
		"Command '['psql', '--password', '§']' returned non-zero exit status 2", "['curl', '-u', 'a:§']",
		"assert settings.api_key == '§'", "assert '§' == settings.api_key", "E    +  where '§' = Settings().api_key\n",
		"E    +  where '§' = get('DB_PASSWORD')", "monkeypatch.setenv('DB_PASSWORD', '§')",
	},
	"Go": {
		"map[password:§ z:1]", "map[X-Api-Key:[§]]", `url.Values{"password":[]string{"§"}}`, `[]string{"x", "--password", "§"}`,
		`map[string]interface {}{"token":[]interface {}{"§"}}`, `- Password: (string) (len=16) "§",`, `var password string = "§"`,
		"- (string) (len=9) \"X-Api-Key\": ([]string) (len=1) {\n\t-  (string) (len=16) \"§\"", `- 	APIKey:   []uint8("§"),`,
		`- 	"X-Api-Key":     {"§"},`, "-\u00a0\t\"password\": string(\"§\"),", "{Name:DB_PASSWORD Value:§ ValueFrom:nil}",
		`assert.Equal(t, "§", config.Password)`, "dial app:§@tcp(db:3306)/shop", "app:§@unix(/run/mysql.sock)/shop",
	},
	"JavaScript": {
		"{ password: \x1b[32m'§'\x1b[39m }", "Map(1) { 'apiKey' => '§' }", "[\n    'X-Api-Key',\n    '§',\n]",
		"'x-api-key': [ 'X-Api-Key', '§' ]", `-   "password": "§",`, `'GET / HTTP/1.1\r\nX-Auth-Token: §\r\n'`,
		"const password: string = '§';", "expect(user.password).toBe('§')",
	},
	"browsers": {
		"await page.getByLabel('Password').fill('§');", "page.getByRole('textbox', { name: 'Password' }).first().fill('§')",
		"page.fill('#password', '§')", `cy.get('input[name="password"]').type('§')`, `findElement(By.id("password")).sendKeys("§")`,
		"- waiting for getByLabel('Password')\n  - locator resolved to <input id=\"a\"/>\n  - fill(\"§\")",
		`Fill "§" getByLabel('Password')`, `- textbox "Password" [active] [ref=e5]: §`, `<input type="password" id="a" value="§"/>`,
	},
	"Java and .NET": {
		"Login[user=a, password=§]", "{X-Api-Key=[§]}", "[mysql, --password, §, -u, x]", "password=Optional[§]",
		`source.setPassword("§");`, `assertEquals("§", user.getPassword());`, "jdbc:oracle:thin:app/§@db:1521/shop",
		"jdbc:sqlserver://db;user=a;password=§;encrypt=true", "Login { User = a, Password = § }", "DSN=a;UID=b;PWD=§;",
	},
	"Ruby, Rust and PHP": {
		`#<User id: 1, password: "§">`, `#<Login @password="§">`, `{"password"=>"§"}`, `Login { password: Some("§") }`,
		"password: Some(\n        \"§\",\n    ),", `"psql" "--password" "§"`, "[password] => §\n",
	},
	"XML and YAML": {
		`<entry key="db.password">§</entry>`, `<property name="password" value="§"/>`, `<wsse:Password Type="text">§</wsse:Password>`,
		"<name>db.password</name>\n  <value>§</value>", "<password><![CDATA[§]]></password>", "&lt;password&gt;§&lt;/password&gt;",
		"- name: DB_PASSWORD\n  value: §\n", `{"name":"DB_PASSWORD","value":"§"}`, "password: |\n  §\n",
	},
	"escapes": {
		`"{\\\"password\\\": \\\"§\\\"}"`, "next=%2F%3Fpassword%3D§%26a%3Db", "postgres%3A%2F%2Fa%3A§%40db", "user%5Bpassword%5D=§&a=b",
		"%7B%22password%22%3A%22§%22%7D", `{&#34;password&#34;:&#34;§&#34;}`, `a=b\u0026password\u003D§`, `https:\/\/a:§@db`,
		"?password=§&amp;user=a",
	},
	"shells": {
		"aws_secret_access_key  = §", "PASSWORD_PROD=§", "+ mysql -uroot -p§ shop", "redis-cli -h db -a § ping", "sqlcmd -U sa -P '§'",
		"docker run -e POSTGRES_PASSWORD=§ postgres", "curl -s \\\n  --user a:§ https://example.com", "> X-Auth-Token: §\r\n",
		`declare -x API_TOKEN="§"`, "CREATE USER a WITH PASSWORD '§';",
	},
}

// looseForms could hold something else, so that only a random value goes.
var looseForms = []string{
	"the password is §", "Incorrect API key provided: §", "token § was refused", "{DB_PASSWORD § nil}", "session=§; Path=/",
	`&http.Cookie{Name:"session", Value:"§"}`, "netloc='bob:§@db'", "https://example.com/maps?key=§&z=1", "GITHUB_TOKEN_FOR_BOT=§",
	"Authorization: Custom §", "openssl rsa -passin pass:§", `token: Key("§")`, "password:\n  §\n",
	"| password | § |", "password for bob: §", "cookies={'remember_me': '§'}", `["password"]=> string(16) "§"`,
	"Content-Disposition: form-data; name=\"password\"\r\n\r\n§\r\n",
}

func TestSecretsInPrintedForms(t *testing.T) {
	check := func(t *testing.T, forms []string, secrets ...string) {
		t.Helper()
		for _, form := range forms {
			for _, secret := range secrets {
				assert.Equal(t, strings.ReplaceAll(form, "§", "[REDACTED]"), redact.Secrets(strings.ReplaceAll(form, "§", secret)))
			}
		}
	}
	random := []string{fakeSecret(16), fakeHex(32), "kTqWbzRmXw" + "PfLdNvGh"}
	for tool, forms := range firmForms {
		t.Run(tool, func(t *testing.T) { check(t, forms, append(random, "hunter22")...) })
	}
	t.Run("loose", func(t *testing.T) { check(t, looseForms, random...) })
}

func TestSecretsAsBytes(t *testing.T) {
	for in, want := range map[string]string{
		"{APIKey:[104 117 110 116 101 114 50 50] N:1}":                   "{APIKey:[[REDACTED]] N:1}",
		"APIKey:[]uint8{0x68, 0x75, 0x6e, 0x74, 0x65, 0x72, 0x32, 0x32}": "APIKey:[]uint8{[REDACTED]}",
		"secret: <Buffer 68 75 6e 74 65 72 32 32>":                       "secret: <Buffer [REDACTED]>",
		"- Secret: ([]uint8) (len=2) {\n-  00000000  68 75  |hu|\n- }":   "- Secret: ([]uint8) (len=2) {\n-  [REDACTED]\n- }",
	} {
		assert.Equal(t, want, redact.Secrets(in))
	}
}

func TestSecretsGoWhereTheyAreRepeated(t *testing.T) {
	secret := "Rk4vN8qW" + "x2Lp7ZtB"
	fill := strings.NewReplacer("§", secret, "¶", secret[5:]).Replace
	blank := strings.NewReplacer("§", "[REDACTED]", "¶", "[REDACTED]").Replace
	for _, form := range []string{
		"E   - other\nE   + §\n\npassword = '§'",
		"assert {'a': ...¶'} == {}\n{'password': '§'}",
		">   assert user.password == other\nE   AssertionError: assert '§' == 'other'\nE     + §",
		"Expected: \"other\"\nReceived: \"§\"\n\n> 5 |   expect(config.apiKey).toBe(other);",
	} {
		assert.Equal(t, blank(form), redact.Secrets(fill(form)))
	}
	assert.Equal(t, "password=[REDACTED] for postgres", redact.Secrets("password=postgres for postgres"), "a word has other uses")

	message, trace := redact.Both(fill("assert '§' == 'other'"), fill("password = '§'"))
	assert.Equal(t, "assert '[REDACTED]' == 'other'", message)
	assert.Equal(t, "password = '[REDACTED]'", trace)
}

func TestSourceKeepsItsLines(t *testing.T) {
	source := "key = `" + pemMarker("BEGIN") + "\r\n" + fakeSecret(64) + "\r\n" + pemMarker("END") + "`\r\nsleep(1)\r\n"
	assert.Equal(t, "key = `[REDACTED]\r\n[REDACTED]\r\n[REDACTED]`\r\nsleep(1)\r\n", redact.Source(source))
}
