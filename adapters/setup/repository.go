package setup

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/text"
)

// repository is a work tree that is only read. Paths start at its root, and have forward slashes.
type repository struct {
	root *os.Root
	git  *git.Repo // nil outside a checkout
	// files is sorted, and leaves out what git ignores.
	files []string
	// host and project are origin's, as in "github.com" and "acme/shop".
	host, project string
}

func openRepository(ctx context.Context, dir string) (*repository, error) {
	dir, err := filepath.Abs(cmp.Or(dir, "."))
	if err != nil {
		return nil, err
	}
	r := &repository{}
	r.git, err = git.Open(ctx, dir)
	if err == nil {
		dir = r.git.Root()
		origin, _ := r.git.Origin(ctx) // It is empty on an error.
		r.host, r.project = git.ParseRemote(origin)
	} else if !errors.Is(err, git.ErrNoCheckout) {
		return nil, err
	}
	if r.root, err = os.OpenRoot(dir); err != nil {
		return nil, err
	}
	if err := r.list(ctx); err != nil {
		return nil, errors.Join(err, r.root.Close())
	}
	slices.Sort(r.files)
	return r, nil
}

func (r *repository) list(ctx context.Context) error {
	if r.git != nil {
		tracked, err := r.git.Files(ctx)
		untracked, moreErr := r.git.Untracked(ctx)
		r.files = append(tracked, untracked...)
		return errors.Join(err, moreErr)
	}
	// A folder that cannot be read is left out.
	return fs.WalkDir(r.root.FS(), ".", func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil:
		case !entry.IsDir():
			r.files = append(r.files, name)
		case name != "." && aside(entry.Name()):
			return fs.SkipDir
		}
		return ctx.Err()
	})
}

// aside reports whether folders of this name hold others' code or samples, and no project to test.
func aside(folder string) bool {
	return strings.HasPrefix(folder, ".") || strings.HasPrefix(folder, "_") || slices.Contains([]string{
		"node_modules", "vendor", "third_party", "third-party", "venv", "testdata", "fixtures", "fixture",
		"examples", "example", "samples", "templates", "template", "playground", "docs", "doc",
	}, strings.ToLower(folder))
}

// has reports whether there is a file of that very name.
func (r *repository) has(dir, name string) bool {
	_, found := slices.BinarySearch(r.files, path.Join(dir, name))
	return found
}

// first returns the path of the first of the names that is in dir, or "".
func (r *repository) first(dir string, names ...string) string {
	for _, name := range names {
		if r.has(dir, name) {
			return path.Join(dir, name)
		}
	}
	return ""
}

// under returns the files in dir and below it.
func (r *repository) under(dir string) []string {
	if dir == "." {
		return r.files
	}
	from, _ := slices.BinarySearch(r.files, dir+"/")
	to, _ := slices.BinarySearch(r.files, dir+"0") // The character after the slash.
	return r.files[from:to]
}

// hasBelow reports whether a file in dir or below it has a name that fits a pattern.
func (r *repository) hasBelow(dir string, patterns ...string) bool {
	return slices.ContainsFunc(r.under(dir), func(file string) bool { return fits(path.Base(file), patterns) })
}

func fits(name string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		match, _ := path.Match(pattern, name) // The patterns are this package's own.
		return match
	})
}

// read returns a file's text with plain line ends, or "" if it is no file within the repository.
func (r *repository) read(name string) string {
	const limit = 1 << 20
	if info, err := r.root.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := r.root.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(text.NewReader(io.LimitReader(file, limit))) // A part may still tell enough.
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func (r *repository) exists(name string) bool {
	_, err := r.root.Lstat(name)
	return err == nil
}

// system goes by the CI files, and by origin's host where there are several kinds or none.
func (r *repository) system() System {
	hosted := Other
	switch {
	case strings.Contains(r.host, "github"), strings.HasSuffix(r.host, ".ghe.com"):
		hosted = GitHub
	case strings.Contains(r.host, "gitlab"):
		hosted = GitLab
	}
	workflows := r.workflows()
	others := []string{
		"Jenkinsfile", ".circleci", ".buildkite", "azure-pipelines.yml", "bitbucket-pipelines.yml", ".travis.yml",
	}
	switch gitlab := r.exists(gitlabFile); {
	case gitlab && hosted != GitHub:
		return GitLab
	case hosted != GitLab && slices.ContainsFunc(workflows, func(w workflow) bool { return w.rank() > 0 }):
		return GitHub
	case gitlab:
		return GitLab
	case slices.ContainsFunc(others, r.exists):
		return Other
	case hosted == Other && len(workflows) > 0:
		return GitHub
	}
	return hosted
}

func (p *planner) findMainBranch(ctx context.Context) {
	var settings struct {
		MainBranch string `yaml:"main_branch"`
	}
	_ = yaml.Unmarshal([]byte(p.read(settingsFile)), &settings) // Other commands report a faulty file.
	p.MainBranch = settings.MainBranch
	if p.MainBranch == "" && p.git != nil {
		p.MainBranch = p.git.OriginHead(ctx)
	}
	if p.MainBranch != "" {
		return
	}
	var branches []string
	if p.git != nil {
		branches, _ = p.git.Branches(ctx) // It is empty on an error.
		p.MainBranch = p.git.Branch(ctx)
	}
	for _, usual := range []string{"main", "master", "trunk", "develop"} {
		if slices.Contains(branches, usual) {
			p.MainBranch = usual
			return
		}
	}
	p.MainBranch = cmp.Or(p.MainBranch, "main")
	if !p.exists(settingsFile) {
		p.advise("Git names no default branch, so %s is taken for it. Correct that if it is wrong.", p.MainBranch)
	}
}
