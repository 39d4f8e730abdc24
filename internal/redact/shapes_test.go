package redact_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/internal/redact"
)

func fakeHex(n int) string   { return strings.Repeat("0a1b2c3d", n/8+1)[:n] }
func fakeUpper(n int) string { return strings.Repeat("Q2Z3X4T5", n/8+1)[:n] }

// sampleTokens are made up, in shapes that gitleaks' default rules look for. A shape with no
// prefix of its own, or with one that ordinary text has too, is left to the name beside it.
func sampleTokens() map[string]string {
	return map[string]string{
		"1Password service account": "ops_eyJ" + fakeSecret(250),
		"age":                       "AGE-SECRET-KEY-1" + fakeUpper(58),
		"Anthropic":                 "sk-" + "ant-api03-" + fakeSecret(93) + "AA",
		"Artifactory key":           "AKCp" + fakeSecret(69),
		"Artifactory reference":     "cmVmdGtu" + fakeSecret(56),
		"AWS access key":            "AKIA" + fakeUpper(16),
		"AWS Bedrock":               "ABSK" + fakeSecret(110) + "==",
		"AWS session key":           "ASIA" + fakeUpper(16),
		"Brevo":                     "xkeysib-" + fakeHex(64) + "-" + fakeSecret(16),
		"Clojars":                   "CLOJARS_" + fakeHex(60),
		"Databricks":                "dapi" + fakeHex(32),
		"DigitalOcean OAuth":        "doo_v1_" + fakeHex(64),
		"DigitalOcean personal":     "dop_v1_" + fakeHex(64),
		"DigitalOcean refresh":      "dor_v1_" + fakeHex(64),
		"Doppler":                   "dp.pt." + fakeSecret(43),
		"Dynatrace":                 "dt0c01." + fakeUpper(24) + "." + fakeUpper(64),
		"Fly.io":                    "fo1_" + fakeSecret(43),
		"Fly.io macaroon":           "fm2_" + fakeSecret(100) + "+/=",
		"GitHub app":                "ghs_" + fakeSecret(36),
		"GitHub app's user":         "ghu_" + fakeSecret(36),
		"GitHub fine-grained":       "github_pat_" + fakeSecret(22) + "_" + fakeSecret(59),
		"GitHub OAuth":              "gho_" + fakeSecret(36),
		"GitHub personal":           "ghp_" + fakeSecret(36),
		"GitHub refresh":            "ghr_" + fakeSecret(36),
		"GitLab agent":              "glagent-" + fakeSecret(50),
		"GitLab deploy":             "gldt-" + fakeSecret(20),
		"GitLab feature flags":      "glffct-" + fakeSecret(20),
		"GitLab feed":               "glft-" + fakeSecret(20),
		"GitLab job":                "glcbt-" + "64_" + fakeSecret(20),
		"GitLab mail":               "glimt-" + fakeSecret(25),
		"GitLab OAuth":              "gloas-" + fakeSecret(64),
		"GitLab personal":           "glpat-" + fakeSecret(20),
		"GitLab routable":           "glpat-" + fakeSecret(27) + "." + fakeHex(9),
		"GitLab runner":             "glrt-" + fakeSecret(20),
		"GitLab runner's sign-up":   "GR1348941" + fakeSecret(20),
		"GitLab SCIM":               "glsoat-" + fakeSecret(20),
		"GitLab trigger":            "glptt-" + fakeHex(40),
		"Google API":                "AIza" + fakeSecret(35),
		"Grafana Cloud":             "glc_" + fakeSecret(80) + "=",
		"Grafana service account":   "glsa_" + fakeSecret(32) + "_" + fakeHex(8),
		"Heroku":                    "HRKU-" + "AA" + fakeSecret(58),
		"Hugging Face":              "hf_" + strings.Repeat("aB", 17),
		"Hugging Face organization": "api_org_" + strings.Repeat("aB", 17),
		"JWT":                       "eyJ" + fakeSecret(20) + ".eyJ" + fakeSecret(40) + "." + fakeSecret(43),
		"Linear":                    "lin_api_" + fakeSecret(40),
		"Notion":                    "ntn_" + "12345678901" + fakeSecret(35),
		"npm":                       "npm_" + fakeSecret(36),
		"OpenAI":                    "sk-" + "proj-" + fakeSecret(58) + "T3BlbkFJ" + fakeSecret(58),
		"OpenShift":                 "sha256~" + fakeSecret(43),
		"Perplexity":                "pplx-" + fakeSecret(48),
		"PlanetScale OAuth":         "pscale_oauth_" + fakeSecret(43),
		"PlanetScale password":      "pscale_pw_" + fakeSecret(43),
		"PlanetScale token":         "pscale_tkn_" + fakeSecret(43),
		"Postman":                   "PMAK-" + fakeHex(24) + "-" + fakeHex(34),
		"Prefect":                   "pnu_" + fakeSecret(36),
		"Pulumi":                    "pul-" + fakeHex(40),
		"PyPI":                      "pypi-AgE" + "IcHlwaS5vcmc" + fakeSecret(60),
		"RubyGems":                  "rubygems_" + fakeHex(48),
		"SendGrid":                  "SG." + fakeSecret(22) + "." + fakeSecret(43),
		"Sentry organization":       "sntrys_" + "eyJpYXQiO" + fakeSecret(60) + "=_" + fakeSecret(43),
		"Sentry user":               "sntryu_" + fakeHex(64),
		"Shopify access":            "shpat_" + fakeHex(32),
		"Shopify custom app":        "shpca_" + fakeHex(32),
		"Shopify private app":       "shppa_" + fakeHex(32),
		"Shopify shared secret":     "shpss_" + fakeHex(32),
		"Slack app":                 "xapp-" + "1-A0123-456-" + fakeHex(64),
		"Slack bot":                 "xoxb-" + "1234567890-1234567890-" + fakeSecret(24),
		"Slack refresh":             "xoxe-" + "1-" + fakeUpper(146),
		"Slack user":                "xoxp-" + strings.Repeat("1234567890-", 3) + fakeHex(32),
		"Slack webhook":             "hooks.slack.com/" + "services/T01234567/B01234567/" + fakeSecret(24),
		"Square":                    "sq0atp-" + fakeSecret(22),
		"Stripe live":               "sk_live_" + fakeSecret(24),
		"Stripe production":         "sk_prod_" + fakeSecret(24),
		"Stripe restricted":         "rk_prod_" + fakeSecret(24),
		"Vault batch":               "hvb." + fakeSecret(138),
		"Vault service":             "hvs." + fakeSecret(90),
	}
}

func TestRedactSecretsByShape(t *testing.T) {
	contexts := []string{"§", "got §, want none", `"a\n§"`, "next%3D§", "\x1b[31m§\x1b[0m", "TestLogin/§"}
	for name, token := range sampleTokens() {
		for _, context := range contexts {
			in := strings.ReplaceAll(context, "§", token)
			assert.Equal(t, strings.ReplaceAll(context, "§", "[REDACTED]"), redact.Secrets(in), name)
		}
	}
}
