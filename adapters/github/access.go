package github

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/adapters/ci"
	"github.com/flakewarden/flakewarden/internal/git"
)

// FindConfig returns the Repository, URL and Token for a checkout, as far as they are known.
//
// The repository is CI's, or else that of git's origin. The token is $GITHUB_TOKEN or
// $GH_TOKEN, and the address $GITHUB_API_URL. Outside CI, the login of GitHub's command gh
// stands in for them, also that for an Enterprise server which origin names.
func FindConfig(ctx context.Context, options ci.Options) Config {
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	config := Config{
		Repository: ci.Project(ctx, options),
		URL:        options.Getenv("GITHUB_API_URL"),
		Token:      cmp.Or(options.Getenv("GITHUB_TOKEN"), options.Getenv("GH_TOKEN")),
	}
	// On a runner, a login would be the machine's and not the job's.
	if job, _ := ci.Detect(options.Getenv); config.Token != "" || job.System != "" {
		return config
	}
	if config.URL != "" {
		if api, err := apiURL(config.URL); err == nil {
			host, _ := git.ParseRemote(api)
			config.Token = loginToken(ctx, strings.TrimPrefix(host, "api."))
		}
		return config
	}
	// Origin's host may also be an alias of ssh's for github.com, for which gh has no login.
	if host := originHost(ctx, options.Dir); host != "" && host != "github.com" {
		if config.Token = loginToken(ctx, host); config.Token != "" {
			config.URL = "https://" + host
			return config
		}
	}
	config.Token = loginToken(ctx, "github.com")
	return config
}

func originHost(ctx context.Context, dir string) string {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return ""
	}
	origin, _ := repo.Origin(ctx) // It is empty on an error.
	host, _ := git.ParseRemote(origin)
	return host
}

// loginToken returns the token with which gh is logged in to the host, or "".
func loginToken(ctx context.Context, host string) string {
	cmd := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname="+host)
	// gh would give these for any host that is not github.com.
	cmd.Env = append(cmd.Environ(), "GH_ENTERPRISE_TOKEN=", "GITHUB_ENTERPRISE_TOKEN=")
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}
