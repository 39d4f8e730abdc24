// Package setup looks at a repository, and writes the settings and the CI workflows
// that put flakewarden to work in it, as "flakewarden init" does.
//
// [Prepare] only reads, and [Plan.Write] overwrites nothing. Neither follows a symbolic
// link out of the repository, and nothing of the repository's is run.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/kballard/go-shellquote"
)

// System is a CI system.
type System string

// The systems that [Prepare] tells apart. For Other it plans only the settings, and says what to do.
const (
	GitHub System = "github"
	GitLab System = "gitlab"
	Other  System = "other"
)

// Options say where to look, and what not to find out. All are optional.
type Options struct {
	// Dir is any folder of the repository. The default is the working directory.
	Dir string
	// System is by default told from the repository's files and its origin.
	System System
	// MainBranch is by default that of the settings, or else origin's default branch.
	MainBranch string
	// Command is the test command, which runs at the root.
	Command []string
	// Source is your copy of flakewarden's repository: "OWNER/NAME@REF" for GitHub, and its
	// address for GitLab. The default is one named flakewarden beside origin.
	Source string
}

// Plan is what was found, and what is to be written. Its text comes from the repository, and is untrusted.
type Plan struct {
	Root       string  `json:"root"`
	System     System  `json:"system"`
	MainBranch string  `json:"main_branch"`
	Suites     []Suite `json:"suites"`
	Files      []File  `json:"files"`
	// Next says what is left for a person to do. An entry may have several lines.
	Next []string `json:"next"`
}

// File is one file of a plan.
type File struct {
	// Path starts at the root, and has forward slashes.
	Path    string `json:"path"`
	Content string `json:"content"`
	// Exists means that something is at the path already, and stays as it is.
	Exists bool `json:"exists"`
	// Written is set by [Plan.Write].
	Written bool `json:"written"`
}

const settingsFile = ".flakewarden.yaml"

// Prepare looks at the repository, and changes nothing.
func Prepare(ctx context.Context, options Options) (*Plan, error) {
	r, err := openRepository(ctx, options.Dir)
	if err != nil {
		return nil, err
	}
	defer r.root.Close()

	p := &planner{repository: r, source: options.Source}
	p.Plan = Plan{Root: r.root.Name(), Suites: []Suite{}, Next: []string{}}
	p.System = cmp.Or(options.System, r.system())
	p.MainBranch = options.MainBranch
	if p.MainBranch == "" {
		p.findMainBranch(ctx)
	}
	command := shellquote.Join(options.Command...)
	for _, given := range []string{p.MainBranch, command, options.Source} {
		if !writable(given) {
			return nil, fmt.Errorf("%q cannot be written into a workflow, since it has ${{ or a control character", given)
		}
	}
	p.findSuites(command)

	p.add(settingsFile, "settings.yaml", values{MainBranch: p.MainBranch})
	switch p.System {
	case GitHub:
		p.planGitHub()
	case GitLab:
		p.planGitLab()
	case Other:
		p.planOther()
	default:
		return nil, fmt.Errorf("the CI system is %q; use github, gitlab or other", p.System)
	}
	if err := cmp.Or(p.err, ctx.Err()); err != nil {
		return nil, err
	}
	return &p.Plan, nil
}

// planner is a plan in the making.
type planner struct {
	Plan
	*repository
	source string
	err    error // the first
}

func (p *planner) advise(format string, args ...any) {
	p.Next = append(p.Next, fmt.Sprintf(format, args...))
}

// add plans a file, and reports whether it is new.
func (p *planner) add(name, template string, with values) bool {
	content := p.render(template, with)
	exists, err := occupied(p.root, name)
	p.err = cmp.Or(p.err, err)
	p.Files = append(p.Files, File{Path: name, Content: content, Exists: exists})
	return !exists
}

func (p *planner) planOther() {
	if len(p.Suites) == 0 {
		p.advise(noSuite)
		return
	}
	var lines string
	for _, suite := range p.Suites {
		lines += "\n  " + suite.shellLine()
	}
	p.advise("In your CI job, install flakewarden, fetch the main branch too, and run the tests with:%s", lines)
	p.advise("Keep .flakewarden/history.db from job to job, or set FLAKEWARDEN_DB to a postgres:// address.")
	p.advise("For workflows of GitHub Actions or GitLab CI, run init with --ci github or --ci gitlab.")
}

const noSuite = "No test command was found. Give yours, as in: flakewarden init -- make check"

// occupied reports whether anything is at the path, even a link that leads nowhere.
func occupied(root *os.Root, name string) (bool, error) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		info, err := root.Lstat(dir)
		if err == nil && !info.IsDir() {
			return false, fmt.Errorf("cannot write %s: %s is a link or a file; make it a folder", name, dir)
		}
	}
	_, err := root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Write makes the files that are not there, and marks them as written.
func (p *Plan) Write() error {
	root, err := os.OpenRoot(p.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for i := range p.Files {
		f := &p.Files[i]
		if f.Exists || f.Written {
			continue
		}
		switch err := create(root, f.Path, f.Content); {
		case errors.Is(err, fs.ErrExist):
			f.Exists = true
		case err != nil:
			return fmt.Errorf("write %s: %w", f.Path, err)
		default:
			f.Written = true
		}
	}
	return nil
}

func create(root *os.Root, name, content string) error {
	if _, err := occupied(root, name); err != nil {
		return err
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = root.Remove(name) // A later run would keep the half that was written.
	}
	return err
}
