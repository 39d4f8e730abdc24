package rerun

import (
	"context"
	"os"
	"path/filepath"
	"regexp"

	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/rerun/internal/experiment"
)

// workTrees are scratch checkouts of other commits. The user's own is never touched.
type workTrees struct {
	repo *git.Repo
	// folder is where the tests run, from the root.
	folder   string
	byCommit map[string]string
	removals []func() error
}

func openTrees(ctx context.Context, dir string) (*workTrees, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	folder, err := git.Prefix(ctx, dir)
	return &workTrees{repo: repo, folder: folder, byCommit: map[string]string{}}, err
}

// at returns the tests' folder at a commit. It lends that tree the installed dependencies, which git does not track.
func (w *workTrees) at(ctx context.Context, commit string) (string, error) {
	if dir, made := w.byCommit[commit]; made {
		return dir, nil
	}
	tree, remove, err := w.repo.WorkTree(ctx, commit)
	if err != nil {
		return "", err
	}
	w.removals = append(w.removals, remove)
	for _, folder := range []string{".", w.folder} {
		for _, name := range []string{"node_modules", ".venv", "venv"} {
			installed := filepath.Join(w.repo.Root(), folder, name)
			if _, err := os.Stat(installed); err == nil {
				_ = os.Symlink(installed, filepath.Join(tree, folder, name)) // It may be there already.
			}
		}
	}
	dir := filepath.Join(tree, w.folder)
	w.byCommit[commit] = dir
	return dir, os.MkdirAll(dir, 0o700) // An old commit may lack it.
}

// bench returns the bench for the same folder at a commit.
func (w *workTrees) bench(ctx context.Context, b *bench, commit string) (*bench, error) {
	dir, err := w.at(ctx, commit)
	if err != nil {
		return nil, err
	}
	there := *b
	there.Dir, there.inScratchTree, there.answers = dir, true, map[string][]string{}
	return &there, nil
}

func (w *workTrees) remove() {
	for _, remove := range w.removals {
		_ = remove() // It is in the temporary folder.
	}
}

// noSuchTest matches how frameworks refuse a test, a file or a package that is not there.
var noSuchTest = regexp.MustCompile(`ERROR: (file or directory )?not found|directory not found|no Go files in|` +
	`No tests? (files )?(found|matching|were executed)|ENOENT: no such file or directory, open`)

// flakes runs the test at another commit, and reports whether it failed. Its error tells
// a commit that lacks the test from one that is broken, where it fails in another way every time.
func (b *bench) flakes(ctx context.Context, c experiment.Condition, way string) (bool, error) {
	const mostUnlike = 3
	for unlike := range mostUnlike {
		out, err := b.runUnder(ctx, c)
		if err != nil {
			return false, err
		}
		switch sample := b.sampleOf(out); {
		case sample.FailsAs(way), way == "" && sample.Fails():
			return true, nil
		case sample.Passes(): // A failure in other words that comes and goes may be this one, reworded since.
			return sample.Fails() || unlike > 0, nil
		case sample.Ran():
		case out.status == 0 && out.byTest[b.test] == nil, noSuchTest.MatchString(out.log):
			return false, experiment.ErrAbsent
		default:
			return false, experiment.ErrUntestable
		}
	}
	return false, experiment.ErrUntestable
}
