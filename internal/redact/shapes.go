package redact

import (
	"regexp"
	"strings"
)

// tokenShapes are the credentials that can be told by their looks: one of the prefixes, which
// spaces separate, and then the rest. The prefixes keep the patterns away from nearly all text.
var tokenShapes = []struct{ prefixes, rest string }{
	{`ghp_ gho_ ghu_ ghs_ ghr_ npm_ hf_ api_org_ gsk_ dop_v1_ doo_v1_ dor_v1_ shpat_ shpss_ shpca_ shppa_ dapi
		rubygems_ lin_api_ bkua_ squ_ sqp_ sqa_ pul- xai- AKCp cmVmdGtu sntryu_ pplx- ntn_ pnu_ dp.pt. CLOJARS_`,
		`[A-Za-z0-9]{30,}`},
	{`github_pat_ dckr_pat_ CCIPAT_ glsa_ sk- GOCSPX- AIza pypi-AgE hvs. hvb. HRKU- PMAK- xkeysib- sha256~ fo1_`,
		`[\w-]{24,}`},
	{`glpat- glrt- gldt- glptt- glcbt- glft- glffct- glimt- glagent- gloas- glsoat- GR1348941 ya29. dt0c01. sq0atp-
		pscale_tkn_ pscale_oauth_ pscale_pw_`,
		`[\w-]{16,}(?:\.[\w-]+)*`},
	{`xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-`, `[A-Za-z0-9-]{15,}`},
	{`sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_`, `[A-Za-z0-9]{16,}`},
	{`AKIA ASIA`, `[A-Z0-9]{16}\b`},
	{`ATATT3 sntrys_ glc_ ops_eyJ fm2_ ABSK`, `[\w=+/-]{40,}`},
	{`AGE-SECRET-KEY-1`, `[A-Z0-9]{40,}`},
	{`SG.`, `[\w-]{20,}\.[\w-]{30,}`},
	{`eyJ`, `[\w-]{8,}\.[\w-]{2,}(?:\.[\w-]*){0,3}`}, // JWT
	{`hooks.slack.com/ discord.com/api/webhooks/`, `[\w/-]{30,}`},
}

type tokenPrefix struct {
	text string
	rest *regexp.Regexp
}

var tokenPrefixes = func() (byInitial [256][]tokenPrefix) {
	for _, shape := range tokenShapes {
		rest := regexp.MustCompile("^" + shape.rest)
		for p := range strings.FieldsSeq(shape.prefixes) {
			byInitial[p[0]] = append(byInitial[p[0]], tokenPrefix{p, rest})
		}
	}
	return byInitial
}()

// shapedTokens finds the tokens that have one of the tokenShapes.
func shapedTokens(found []span, s string) []span {
	const shortestToken = 20
	for i := 0; i+shortestToken <= len(s); i++ {
		prefixes := tokenPrefixes[s[i]]
		if len(prefixes) == 0 || i > 0 && isAlphanumeric(s[i-1]) {
			continue
		}
		for _, p := range prefixes {
			if s[i+1] != p.text[1] || !strings.HasPrefix(s[i:], p.text) {
				continue
			}
			rest := p.rest.FindString(s[i+len(p.text):])
			if rest != "" && !readsAsWords(rest) {
				end := i + len(p.text) + len(rest)
				found, i = append(found, span{i, end}), end-1
				break
			}
			// No token starts inside this word, and to look for one would be quadratic.
			for i++; i+1 < len(s) && isNameByte(s[i+1]); {
				i++
			}
			break
		}
	}
	return found
}

// readsAsWords tells sk-learn-pipeline-fits-the-data from a key.
func readsAsWords(s string) bool {
	return strings.ContainsAny(s, "-_") && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz-_") == ""
}
