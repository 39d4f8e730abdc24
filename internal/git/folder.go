package git

import (
	"context"
	"strings"
)

// Ignored returns what git ignores under dir, relative to dir. Folders end in a slash.
func Ignored(ctx context.Context, dir string) ([]string, error) {
	out, err := run(ctx, dir, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return splitNUL(out), err
}

// Prefix returns the path of dir from its checkout's root: "" for the root, and else ending in a slash.
func Prefix(ctx context.Context, dir string) (string, error) {
	out, err := run(ctx, dir, "rev-parse", "--show-prefix")
	return strings.TrimSuffix(out, "\n"), err
}
