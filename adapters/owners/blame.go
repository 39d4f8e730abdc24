package owners

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/testsource"
	"github.com/flakewarden/flakewarden/internal/text"
)

// blame picks the person who last changed most of the test's lines, and among equals the latest.
func (f *Finder) blame(ctx context.Context, repo *git.Repo, place testsource.Place) Suggestion {
	lines := slices.Clone(f.commitsAt(ctx, repo, place))
	lines = slices.DeleteFunc(lines, func(c *git.Commit) bool { return c == nil || !byPerson(*c) })
	if len(lines) == 0 {
		return Suggestion{}
	}
	slices.SortStableFunc(lines, func(a, b *git.Commit) int { return a.Time.Compare(b.Time) })
	best, counts := lines[0], map[string]int{}
	for _, line := range lines {
		email := strings.ToLower(line.Email)
		counts[email]++
		if counts[email] >= counts[strings.ToLower(best.Email)] {
			best = line
		}
	}
	changed, span := counts[strings.ToLower(best.Email)], text.Count(place.Last-place.First+1, "line")
	reason := fmt.Sprintf("Last changed %d of the %s at %s:%d.", changed, span, place.File, place.First)
	return Suggestion{Owner: best.Email, Basis: Blame, Commit: best.Hash, Reason: reason}
}

// blamedLines holds the commits of a file's lines from first to last, which is 0 for the end.
type blamedLines struct {
	first, last int
	commits     []*git.Commit
}

// commitsAt returns the commit of each line of a test. Git traces a few lines faster than all, but reads
// the whole file each time. So it is asked for the first test's lines, and for all when a second comes.
func (f *Finder) commitsAt(ctx context.Context, repo *git.Repo, place testsource.Place) []*git.Commit {
	known, asked := f.blamed.Load(place.File)
	b, _ := known.(blamedLines)
	if !asked || !b.covers(place) {
		b = blamedLines{first: place.First, last: place.Last}
		if asked {
			b = blamedLines{first: 1}
		}
		b.commits, _ = repo.Blame(ctx, place.File, b.first, b.last) // A file that is not committed has none.
		if ctx.Err() == nil {
			f.blamed.Store(place.File, b)
		}
	}
	end := min(place.Last-b.first+1, len(b.commits))
	return b.commits[min(place.First-b.first, end):end]
}

func (b blamedLines) covers(place testsource.Place) bool {
	return b.first <= place.First && (b.last == 0 || place.Last <= b.last)
}
