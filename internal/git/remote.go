package git

import (
	"net/url"
	"strings"
)

// ParseRemote returns the host, in lower case, and the repository's path, such as
// "acme/shop", of a remote's address. Both are empty for a local folder.
func ParseRemote(remote string) (host, path string) {
	if strings.Contains(remote, "://") {
		if u, err := url.Parse(remote); err == nil && u.Host != "" {
			host, path = u.Hostname(), u.Path
		}
	} else if login, rest, ok := strings.Cut(remote, ":"); ok && len(login) > 1 && !strings.Contains(login, "/") {
		host, path = login[strings.LastIndex(login, "@")+1:], rest
	}
	return strings.ToLower(host), strings.TrimSuffix(strings.Trim(path, "/"), ".git")
}
