package redact

import "strings"

// addressPasswords finds the password in user:password@host, as URLs and the data
// source names of databases have it, or a token that stands in for the user.
func addressPasswords(found []span, s string) []span {
	for from := 0; ; {
		n := strings.IndexByte(s[from:], '@')
		if n < 0 {
			return found
		}
		start := from + strings.LastIndexAny(s[from:from+n], " \t\r\n\"'`<>") + 1
		end := skipUntil(s, from+n, " \t\r\n\"'`<>")
		if strings.Contains(s[start:end], "://") {
			found = urlPasswords(found, s[:end], start)
		} else if p := dataSourcePassword(s[:end], start); !isPlaceholder(p.in(s)) {
			found = append(found, p)
		}
		from = end
	}
}

// urlPasswords reads the URLs in the word that ends s.
func urlPasswords(found []span, s string, start int) []span {
	for part := range strings.SplitAfterSeq(s[start:], "://") {
		if strings.HasSuffix(s[:start], "://") {
			p := userPassword(part)
			found = append(found, span{start + p.start, start + p.end})
		}
		start += len(part)
	}
	return found
}

// userPassword reads a URL from after its scheme.
func userPassword(s string) span {
	at := strings.LastIndexByte(s[:skipUntil(s, 0, "/")], '@')
	if at < 0 {
		// People paste passwords with a slash in them. A port, then a path with an at sign, looks much the same.
		_, password, _ := strings.Cut(s[:skipUntil(s, 0, "/")], ":")
		if at = strings.IndexByte(s, '@'); at < 0 || s[0] == '[' || !isMixed(password) && !looksRandom(password) {
			return span{}
		}
	}
	user, password, _ := strings.Cut(s[:at], ":")
	switch {
	case !isPlaceholder(password):
		return span{len(user) + 1, at}
	case len(user) >= 16 && looksRandom(user) && !strings.Contains(user, redacted):
		return span{0, len(user)}
	}
	return span{}
}

// dataSourcePassword reads the word that ends s, which has an at sign and no scheme.
func dataSourcePassword(s string, start int) span {
	at := start + strings.LastIndexByte(s[start:], '@')
	login, host := s[start:at], s[at+1:]
	separator := strings.IndexByte(login, ':')
	switch {
	case strings.Contains(login, "jdbc:oracle:"):
		separator = strings.IndexByte(login, '/')
	case strings.HasPrefix(host, "tcp("), strings.HasPrefix(host, "unix("), strings.HasPrefix(host, "("): // Go's MySQL
	case strings.HasPrefix(host, "sha256:"), strings.ContainsAny(login[separator+1:], ":=.,["),
		!looksRandom(login[separator+1:]):
		return span{} // an image's tag, an address for mail, an object's hash code
	}
	if separator < 0 {
		return span{}
	}
	return span{start + separator + 1, at}
}
