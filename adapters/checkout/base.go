package checkout

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/ci"
	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/history"
)

// errNoChange means that the work tree's settings file stands: it is on the main branch, or no change can edit it.
var errNoChange = errors.New("the settings file is not a change's")

// baseReader finds the settings file of the branch that a change is to be merged into.
// It takes no word of the change's own for which branch that is.
type baseReader struct {
	options Options
	job     ci.Job
	// givenMain is the main branch that a flag names, and claimedMain the one that the work tree's file does.
	givenMain, claimedMain string

	repo *git.Repo // nil if git does not read the checkout
	// branch is the one under test, if that is known.
	branch string
	// defaultBranch is the repository's, if that is known. Its file may name another as the main one.
	defaultBranch string
	// declared is the default branch as the CI system or origin names it, and no guess.
	declared string
	// stale, if set, says why the base that was read may be out of date.
	stale error
	// names are the paths from the root at which the file may be, the nearest first: as
	// given, and through linked folders. up has the folder of each, from [Options.Dir].
	names []string
	up    map[string]string
}

func newBaseReader(ctx context.Context, options Options, givenMain, claimedMain string) *baseReader {
	b := &baseReader{options: options, givenMain: givenMain, claimedMain: claimedMain, up: map[string]string{}}
	if _, inCI := ci.Detect(options.Getenv); inCI {
		b.job = ci.Locate(ctx, b.ciOptions())
	}
	b.branch, b.declared, b.defaultBranch = b.job.Branch, b.job.DefaultBranch, cmp.Or(givenMain, b.job.DefaultBranch)
	return b
}

func (b *baseReader) ciOptions() ci.Options {
	o := b.options
	return ci.Options{Dir: o.Dir, Getenv: o.Getenv, TestedHere: o.TestedHere, Offline: o.Provisional}
}

// tip takes a copy that may be out of date, and notes that it did.
func (b *baseReader) tip(ctx context.Context, branch string) (string, error) {
	commit, err := ci.Tip(ctx, b.ciOptions(), branch)
	if errors.Is(err, ci.ErrStaleBase) {
		b.stale = err
		return commit, nil
	}
	return commit, err
}

// read returns the base's settings. Any error but errNoChange says why they cannot be read.
func (b *baseReader) read(ctx context.Context) (Settings, error) {
	if b.on(b.defaultBranch) {
		return Settings{}, errNoChange
	}
	var err error
	if b.repo, err = git.Open(ctx, b.options.Dir); err != nil {
		// A job in a container often has a checkout, but no git that will read it.
		change := b.job.Base != "" || !history.IsMain(b.branch, b.defaultBranch)
		if change && inCheckout(b.options.Dir) {
			return Settings{}, errors.New("git does not read this checkout")
		}
		return Settings{}, errNoChange
	}
	if b.branch == "" {
		b.branch = b.repo.Branch(ctx)
	}
	if b.defaultBranch == "" {
		b.declared = b.originDefault(ctx)
	}
	for _, file := range b.options.settingsPaths() {
		for _, name := range pathsFromRoot(b.repo.Root(), file) {
			b.names, b.up[name] = append(b.names, name), b.options.folderOf(file)
		}
	}
	if len(b.names) == 0 {
		return Settings{}, errNoChange
	}
	if b.job.Base != "" {
		if commit, err := b.tip(ctx, b.job.Base); err == nil {
			return b.readAt(ctx, commit)
		}
	}
	return b.readMain(ctx)
}

// on reports whether the work is that branch's own, and not a pull request from it.
func (b *baseReader) on(branch string) bool {
	return branch != "" && branch == b.branch && b.job.Base == ""
}

func (b *baseReader) readMain(ctx context.Context) (Settings, error) {
	if b.defaultBranch == "" {
		b.defaultBranch = b.findDefaultBranch(ctx)
	}
	s, err := b.readBranch(ctx, b.defaultBranch)
	if err != nil || b.givenMain != "" || s.MainBranch == b.defaultBranch {
		return s, err
	}
	if s.MainBranch == "" {
		// Runs of main or master count as the main branch's, though the default branch is guessed to be another.
		if b.declared == "" && !history.IsMain(b.defaultBranch, "") && (b.on("main") || b.on("master")) {
			return s, errNoChange
		}
		return s, nil
	}
	named, err := b.readBranch(ctx, s.MainBranch)
	if errors.Is(err, errNoBase) {
		return s, nil
	}
	return named, err
}

var errNoBase = errors.New("this clone lacks the base branch")

func (b *baseReader) readBranch(ctx context.Context, branch string) (Settings, error) {
	if b.on(branch) {
		return Settings{}, errNoChange
	}
	if branch != "" && branch != b.branch {
		if commit, err := b.tip(ctx, branch); err == nil {
			return b.readAt(ctx, commit)
		}
	}
	if b.notFromChange(ctx) {
		return Settings{}, errNoChange
	}
	return Settings{}, errNoBase
}

// originDefault returns origin's default branch, unless that is main or master:
// a clone keeps the name that it first saw, and many a master has since become main.
func (b *baseReader) originDefault(ctx context.Context) string {
	if name := b.repo.OriginHead(ctx); !history.IsMain(name, "") && !b.originIsWorkTree(ctx) {
		return name
	}
	return ""
}

// findDefaultBranch returns "" if nothing but the change itself names one.
func (b *baseReader) findDefaultBranch(ctx context.Context) string {
	originHead := b.repo.OriginHead(ctx)
	if originHead != "" && !b.originIsWorkTree(ctx) {
		return originHead
	}
	if b.on("main") {
		return "main"
	}
	branches, _ := b.repo.Branches(ctx) // Without them, no base is found.
	for _, name := range []string{"main", "master"} {
		if b.on(name) || slices.Contains(branches, name) {
			return name
		}
	}
	// The file's word counts only if it is older than any other, which a change's cannot be. That
	// the work is the main branch's own, only a clone with all branches and commits can tell.
	origin, _ := b.repo.Origin(ctx)
	whole := !b.repo.Shallow() && (origin == "" || originHead != "")
	for _, name := range append(b.earlierClaims(ctx), b.claimedMain) {
		if slices.Contains(branches, name) && (name != b.branch || whole) {
			return name
		}
	}
	if whole && (len(branches) == 0 || slices.Equal(branches, []string{b.branch})) {
		return b.branch // There is no other that it could be merged into.
	}
	return ""
}

// originIsWorkTree reports whether origin is a folder, whose HEAD is only what is checked out there.
func (b *baseReader) originIsWorkTree(ctx context.Context) bool {
	origin, _ := b.repo.Origin(ctx) // It is empty on an error.
	_, err := os.Stat(filepath.Join(inDir(b.repo.Root(), strings.TrimPrefix(origin, "file://")), ".git"))
	return origin != "" && err == nil || strings.HasSuffix(origin, "/.git")
}

// earlierClaims returns the main branches that the file has named, oldest first.
func (b *baseReader) earlierClaims(ctx context.Context) (names []string) {
	name := append(pathsFromRoot(b.repo.Root(), b.options.settingsPath()), b.names[0])[0]
	commits, _ := b.repo.Edits(ctx, name, "main_branch") // There may be no commit yet.
	for _, commit := range commits {
		if s, err := b.readAt(ctx, commit); err == nil {
			names = append(names, s.MainBranch)
		}
	}
	return names
}

// readAt returns the settings of a commit, which are the defaults if it has no file.
func (b *baseReader) readAt(ctx context.Context, commit string) (Settings, error) {
	for _, name := range b.names {
		data, err := b.readFile(ctx, commit, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return Settings{}, err
		}
		s, err := parseSettings(bytes.NewReader(data))
		if err != nil {
			return Settings{}, fmt.Errorf("on the base branch, %s: %w", name, err)
		}
		return b.options.placed(s, b.up[name]), nil
	}
	if b.notFromChange(ctx) {
		return Settings{}, errNoChange
	}
	return Settings{}, nil
}

// readFile follows symbolic links as the commit has them.
func (b *baseReader) readFile(ctx context.Context, commit, name string) ([]byte, error) {
	const maxLinks = 8
	for range maxLinks {
		exists, link, err := b.repo.Lookup(ctx, commit, name)
		if err != nil || !exists {
			return nil, cmp.Or(err, fs.ErrNotExist)
		}
		data, err := b.repo.ReadFile(ctx, commit, name)
		if err != nil || !link {
			return data, err
		}
		target := string(data)
		if !path.IsAbs(target) {
			target = path.Join(path.Dir(name), target)
		}
		if !filepath.IsLocal(target) {
			return os.ReadFile(inDir(b.repo.Root(), target))
		}
		name = target
	}
	return nil, fmt.Errorf("on the base branch, %s is a loop of links", name)
}

// notFromChange reports whether the caller named a file that is in no commit, such as one that the job wrote.
func (b *baseReader) notFromChange(ctx context.Context) bool {
	return b.options.SettingsFile != "" && !b.committed(ctx, b.options.SettingsFile)
}

// committed reports whether HEAD has the file.
func (b *baseReader) committed(ctx context.Context, file string) bool {
	return b.repo != nil && slices.ContainsFunc(pathsFromRoot(b.repo.Root(), file), func(name string) bool {
		exists, _, _ := b.repo.Lookup(ctx, "HEAD", name) // There may be no commit yet.
		return exists
	})
}
