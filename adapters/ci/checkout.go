package ci

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Locate is [Detect], corrected by the checkout: a job can check out other code than its variables name.
// Its commit is then the one that is checked out. Unless git shows that to be of a branch of the project,
// the job is untrusted, and its branch is "checkout:NAME", which cannot pass for the main one.
func Locate(ctx context.Context, opts Options) Job {
	c, _ := openCheckout(ctx, opts) // Without git there is still a job.
	return c.job
}

// checkout is a work tree, with what the CI system says about it.
type checkout struct {
	repo   *git.Repo
	status git.Status // read only where it is needed, since that looks at every file
	head   git.Commit
	job    Job
	mains  []string

	// moved is set if the job tests another commit than its variables name.
	moved bool
	// apart is set if the work tree is not the code that the job reports on.
	apart bool
	// mayBeStale is set if the clone's copies of origin's branches are not to be believed.
	mayBeStale bool
}

// openCheckout returns a checkout that has its job even with an error.
func openCheckout(ctx context.Context, opts Options) (c *checkout, err error) {
	c = &checkout{job: opts.job(), mains: []string{"main", "master"}}
	c.mayBeStale = !opts.Offline && (c.job.System != "" || automated(opts.getenv))
	if main := cmp.Or(opts.MainBranch, c.job.DefaultBranch); main != "" {
		c.mains = []string{main}
	}
	if c.repo, err = git.Open(ctx, opts.Dir); err == nil {
		c.head, err = c.repo.Commit(ctx, "HEAD")
	}
	switch {
	case err == nil:
		c.locate(ctx, opts.TestedHere)
	case c.job.anyCode:
		c.job.disownUnseen()
	}
	return c, err
}

var fullHash = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// locate makes the job describe what is checked out.
func (c *checkout) locate(ctx context.Context, testedHere bool) {
	j, head := &c.job, c.head.Hash
	if j.Commit == "" || sameCommit(j.Commit, head) && !git.IsUnseen(j.Commit) {
		if j.anyCode && c.edited(ctx) { // A patch, or a merge without a commit.
			j.disown(text.ShortCommit(head))
		}
		return
	}
	named, err := c.repo.Resolve(ctx, git.Committed(j.Commit))
	branch, published := c.publishedBranch(ctx)
	switch {
	case sameCommit(j.Tip, head):
	case j.elsewhere && !testedHere && (head == j.seen.tip || published && branch == j.seen.branch),
		err != nil && (!fullHash.MatchString(git.Committed(j.Commit)) || !j.anyCode && c.otherRepository(ctx)):
		c.apart = true
		return
	case j.Base != "", j.Untrusted: // It is a pull request's job, whichever commit that tests.
	default:
		j.Author, j.since = "", ""
		switch {
		case published:
			j.Branch = branch
		case head == j.seen.tip:
			j.Branch = j.seen.branch
		case c.precedes(ctx, named), !j.anyCode && c.repo.MadeHere(ctx, named):
			j.Branch = cmp.Or(branch, j.Branch)
		default:
			j.disown(cmp.Or(branch, text.ShortCommit(head)))
		}
	}
	j.Commit, c.moved = head, true
}

func (c *checkout) edited(ctx context.Context) bool {
	status, err := c.repo.Status(ctx, false)
	return err != nil || len(status.Uncommitted) > 0
}

// publishedBranch returns the branch that is checked out, and whether the project has it at HEAD.
func (c *checkout) publishedBranch(ctx context.Context) (branch string, published bool) {
	if branch = c.repo.Branch(ctx); branch == "" {
		return "", false
	}
	tip, _ := c.repo.Resolve(ctx, "refs/remotes/origin/"+branch) // It is empty on an error.
	// A server may keep its repositories under a folder.
	origin := "/" + strings.ToLower(originPath(ctx, c.repo))
	own := origin == "/" || strings.HasSuffix(origin, "/"+strings.ToLower(c.job.Project))
	return branch, tip == c.head.Hash && own
}

// otherRepository reports whether origin is neither the project nor, by its name, a fork of it.
func (c *checkout) otherRepository(ctx context.Context) bool {
	origin := originPath(ctx, c.repo)
	return origin != "" && c.job.Project != "" && differ(path.Base(origin), path.Base(c.job.Project))
}

// precedes reports whether HEAD is in the commit's history.
func (c *checkout) precedes(ctx context.Context, commit string) bool {
	shared, _ := c.repo.MergeBase(ctx, c.head.Hash, commit) // It is empty on an error.
	return shared == c.head.Hash
}

// disown marks a job whose code may be anyone's. The name is for want of a pull request's number.
func (j *Job) disown(name string) {
	if j.pull != "" {
		name = "pull/" + j.pull
	}
	j.Branch, j.Untrusted = "checkout:"+name, true
}

// disownUnseen marks a job of which nothing shows what it tested.
func (j *Job) disownUnseen() {
	j.disown("unknown")
	if j.Commit != "" {
		j.Commit = git.Unseen(j.Commit, digest(j.RunID))
	}
}

// sameCommit allows either to be abbreviated.
func sameCommit(a, b string) bool {
	a, b = strings.ToLower(git.Committed(a)), strings.ToLower(git.Committed(b))
	n := min(len(a), len(b))
	return n >= 4 && a[:n] == b[:n]
}

// tested reports whether the checkout holds the code that the run tested.
func (c *checkout) tested(given string) bool {
	if given != "" {
		return sameCommit(given, c.head.Hash)
	}
	return !c.apart
}

func (c *checkout) onMain(branch string) bool {
	return c.job.Base == "" && slices.Contains(c.mains, branch)
}

// trialMerge reports whether HEAD is a pull request that was merged into its base.
func (c *checkout) trialMerge() bool {
	return c.job.Tip != "" && len(c.head.Parents) == 2 && c.head.Parents[1] == c.job.Tip
}
