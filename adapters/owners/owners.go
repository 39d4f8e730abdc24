// Package owners suggests who should fix a test: the author at the point where
// it began to fail, else the author of its lines, else its code owner. It never
// suggests a bot, and works without a checkout from the authors of runs.
package owners

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hmarr/codeowners"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/testsource"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Basis is the kind of evidence behind a suggestion.
type Basis string

// The bases, in the order in which they are tried.
const (
	Assigned     Basis = "assigned" // by Options.Assigned
	Bisect       Basis = "bisect"   // the author of the commit that made it flaky
	ChangePoint  Basis = "change_point"
	Blame        Basis = "blame"
	CodeOwners   Basis = "codeowners"
	FirstFailure Basis = "first_failure" // the author of the first failing run of the main branch
)

// Suggestion names who should fix a test. Its text is untrusted.
type Suggestion struct {
	// Owner is an email address, a login, or CODEOWNERS' "@user" or "@org/team".
	// It is empty if nobody was found.
	Owner string `json:"owner"`
	Basis Basis  `json:"owner_basis,omitempty"`
	// Reason says in a sentence why.
	Reason string `json:"owner_reason,omitempty"`
	// Commit is the owner's commit that points to them, if one does.
	Commit string `json:"owner_commit,omitempty"`
	// File and Line place the test in the checkout, if it was found there.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Options configures a [Finder].
type Options struct {
	// Dir is a folder of the checkout. The default is the working directory.
	Dir string
	// MainBranch is the project's main branch. The default is main or master.
	MainBranch string
	// Assigned names the owners of the suites that start with each key. The longest
	// key that fits wins, and outranks every other basis.
	Assigned map[string]string
}

// Finder suggests owners. It reads the checkout when first asked and remembers
// what it read, so make a new one after a pull. It is safe for concurrent use.
type Finder struct {
	opts Options

	mu       sync.Mutex
	checkout *checkout
	blamed   sync.Map // of blamedLines, by file
}

// checkout has no repo outside of one.
type checkout struct {
	repo  *git.Repo
	index *testsource.Index
	rules codeowners.Ruleset
}

// New returns a finder. It does no I/O.
func New(opts Options) *Finder { return &Finder{opts: opts} }

// Owner returns the owner of the case's test, or "". It fits route.Policy's Owner.
func (f *Finder) Owner(ctx context.Context, c *evidence.Case) string {
	h := append(slices.Clip(c.History), c.Current())
	s, _ := f.SuggestFrom(ctx, c.Origin, c.Failure(), h) // It is empty on an error.
	return s.Owner
}

// mostSearched is how many failures a run may have for git and the source to be searched for each.
const mostSearched = 50

// Ownership returns the owner and place of the case's test. It is a flakewarden.OwnerFinder.
//
// A verdict blames nobody without evidence, so the run that is judged and [FirstFailure] do
// not count. Among more than 50 failures, only the assigned owners and CODEOWNERS do.
func (f *Finder) Ownership(ctx context.Context, c *evidence.Case) evidence.Ownership {
	tree, err := f.open(ctx)
	if err != nil {
		return evidence.Ownership{}
	}
	failure := c.Failure()
	if c.Company.Failed <= mostSearched {
		s := f.search(ctx, tree, c.Origin, failure, history.OfMain(c.History, f.opts.MainBranch))
		return evidence.Ownership{Owner: s.Owner, File: s.File, Line: s.Line}
	}
	known := evidence.Ownership{Owner: f.assigned(failure.Suite).Owner}
	if file := tree.index.FileOf(failure); file != "" {
		known.Owner, known.File, known.Line = cmp.Or(known.Owner, tree.codeOwner(file).Owner), file, failure.Line
	}
	return known
}

// Suggest returns the owner of the test, given one of its failures and its
// history. What git cannot tell is passed over; the only error is that of ctx.
func (f *Finder) Suggest(ctx context.Context, failure evidence.Result, h evidence.History) (Suggestion, error) {
	return f.SuggestFrom(ctx, nil, failure, h)
}

// SuggestFrom is [Finder.Suggest] for a test whose origin may be known.
func (f *Finder) SuggestFrom(
	ctx context.Context, origin *evidence.Origin, failure evidence.Result, h evidence.History,
) (Suggestion, error) {
	c, err := f.open(ctx)
	if err != nil {
		return Suggestion{}, err
	}
	main := history.OfMain(h, f.opts.MainBranch)
	s := f.search(ctx, c, origin, failure, main)
	if i := slices.IndexFunc(main, evidence.Observation.Failed); s.Owner == "" && i >= 0 && isPerson(main[i].Run.Author) {
		s.Owner, s.Basis, s.Commit = main[i].Run.Author, FirstFailure, git.Committed(main[i].Run.Commit)
		s.Reason = fmt.Sprintf("Author of %s, where it first failed on the main branch; nothing better is known.",
			describe(main[i].Run))
	}
	return s, ctx.Err()
}

// search tries each basis but the last, given the test's history on the main branch.
func (f *Finder) search(
	ctx context.Context, c *checkout, origin *evidence.Origin, failure evidence.Result, main evidence.History,
) Suggestion {
	place, found := c.index.Find(failure)
	s := f.assigned(failure.Suite)
	if s.Owner == "" && origin != nil && isPerson(origin.Author) {
		const reason = "Author of commit %s, which a bisection found to have made it flaky (%s sure)."
		s = Suggestion{Owner: origin.Author, Basis: Bisect, Commit: origin.Commit}
		s.Reason = fmt.Sprintf(reason, text.ShortCommit(origin.Commit), text.Percent(min(origin.Confidence, 0.99)))
	}
	if s.Owner == "" {
		s = c.atChangePoint(ctx, main, failure, place.File)
	}
	if s.Owner == "" && found {
		s = f.blame(ctx, c.repo, place)
	}
	if s.Owner == "" && found {
		s = c.codeOwner(place.File)
	}
	s.File, s.Line = place.File, place.First
	return s
}

func (f *Finder) assigned(suite string) Suggestion {
	for end := len(suite); end >= 0; end-- {
		if owner := f.opts.Assigned[suite[:end]]; owner != "" {
			reason := fmt.Sprintf("The settings name them for suites that start with %q.", suite[:end])
			return Suggestion{Owner: owner, Basis: Assigned, Reason: reason}
		}
	}
	return Suggestion{}
}

func (f *Finder) open(ctx context.Context) (*checkout, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.checkout != nil {
		return f.checkout, nil
	}
	c := &checkout{index: testsource.NewIndex(nil, nil)}
	if repo, err := git.Open(ctx, f.opts.Dir); !errors.Is(err, git.ErrNoCheckout) {
		if err != nil {
			return nil, err
		}
		files, _ := repo.Files(ctx) // Without them, no test is found.
		c = &checkout{repo, testsource.NewIndex(os.DirFS(repo.Root()), files), readCodeOwners(repo.Root())}
	}
	if ctx.Err() == nil {
		f.checkout = c
	}
	return c, ctx.Err()
}

// maxCodeOwners is the size above which GitHub ignores the file.
const maxCodeOwners = 3 << 20

// readCodeOwners reads the first file that there is and skips invalid lines, as GitHub does.
func readCodeOwners(root string) (rules codeowners.Ruleset) {
	for _, name := range []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"} {
		data, err := testsource.ReadFile(os.DirFS(root), name, maxCodeOwners)
		if err != nil {
			continue
		}
		for lines := bufio.NewScanner(text.NewReader(bytes.NewReader(data))); lines.Scan(); {
			if rule, err := codeowners.ParseFile(strings.NewReader(lines.Text())); err == nil {
				rules = append(rules, rule...)
			}
		}
		break
	}
	return rules
}

func (c *checkout) codeOwner(file string) Suggestion {
	if rule, err := c.rules.Match(file); err == nil && rule != nil {
		for _, owner := range rule.Owners {
			if isPerson(owner.String()) {
				reason := fmt.Sprintf("CODEOWNERS names them for %s.", rule.RawPattern())
				return Suggestion{Owner: owner.String(), Basis: CodeOwners, Reason: reason}
			}
		}
	}
	return Suggestion{}
}

var bot = regexp.MustCompile(`(?i)\[bot\]|(?:^|[-_. +/])(?:ro)?bot(?:$|[-_. @])|` +
	`^(?:dependabot|renovate|github-actions|gitlab-ci|jenkins|buildkite|circleci|` +
	`mergify|bors|web-flow|no-?reply|actions?)(?:$|@)`)

func isPerson(author string) bool {
	return author != "" && !bot.MatchString(strings.TrimPrefix(author, "@"))
}

func byPerson(c git.Commit) bool { return isPerson(c.Email) && !bot.MatchString(c.Name) }

func describe(run *evidence.RunInfo) string {
	if run.Commit == "" {
		return "run " + run.ID
	}
	return "commit " + text.ShortCommit(git.Committed(run.Commit))
}
