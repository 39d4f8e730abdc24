package rerun

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/rerun/internal/experiment"
)

// pytestSession is what the plugin says of a run as it starts.
type pytestSession struct {
	// Paths are the arguments that chose the tests, and Root is the folder that their IDs start at.
	Paths []string `json:"paths"`
	Root  string   `json:"root"`
	// Seeds are those of plugins, by option. Shuffled is the one that ordered the tests, if any did.
	Seeds    map[string]any `json:"seeds"`
	Shuffled string         `json:"shuffled"`
	Parallel bool           `json:"parallel"`
	Retries  bool           `json:"retries"`
	Splits   bool           `json:"splits"`
}

func readPytestSession(replay json.RawMessage) (session pytestSession) {
	_ = json.Unmarshal(replay, &session) // A run that collected nothing has none.
	return session
}

// The plugins of experiments are a line each, so that a printed command can hold them.
const (
	// Giving a test's ID twice is no way to repeat it: pytest 8 runs one item twice, without tearing its fixtures down.
	pytestRepeat = `def pytest_collection_modifyitems(items): i = items[-1]; items += [type(i).from_parent(` +
		`i.parent, name=i.name, originalname=i.originalname, fixtureinfo=i._fixtureinfo, ` +
		`callspec=getattr(i, "callspec", None)) for _ in range(%d) if hasattr(i, "originalname")]`
	pytestSeed = `import itertools, random, sys; seeds = itertools.count(%d); random.seed(%[1]d); ` +
		`pytest_runtest_setup = lambda: [m.seed(s) for s in [next(seeds)] ` +
		`for m in (random, sys.modules.get("numpy.random")) if m]`
)

func (pytest) sources() []evidence.Cause {
	return []evidence.Cause{evidence.Unordered, evidence.Random}
}

func (pytest) canAccompany(_, _ evidence.Test) bool { return true }

func (p pytest) recipe(_ context.Context, b *bench, c experiment.Condition, dir string) (recipe, error) {
	r := recipe{env: slices.Clone(p.env), args: slices.Concat(p.head, p.args), files: map[string]string{}}
	var importPath []string
	if b.inScratchTree { // A package that was installed for editing points at the user's own tree.
		importPath = []string{filepath.Join(b.Dir, "src"), b.Dir}
	}
	if !c.Whole {
		session := readPytestSession(b.whole.replay)
		r.args = slices.Concat(p.head, withoutPaths(p.args, session.Paths), session.options(c))
		ids, err := pytestIDs(b, c, session.Root)
		if err != nil {
			return r, err
		}
		if c.Times > 1 && c.Plain {
			r.args, ids = append(r.args, "--keep-duplicates"), slices.Repeat(ids, min(c.Times, 3))
		} else if c.Times > 1 {
			r.files["repeat_last.py"] = fmt.Sprintf(pytestRepeat, c.Times-1)
			r.args = append(r.args, "-p", "repeat_last")
		}
		r.args = append(r.args, ids...)
	}
	switch {
	case c.Pin == evidence.Unordered && c.Times > 1:
		return r, unsupported("a new hash seed within one Python process")
	case c.Pin == evidence.Unordered:
		r.env = append(r.env, "PYTHONHASHSEED="+strconv.Itoa(c.Seed))
	case c.Pin == evidence.Random:
		r.files["seed_random.py"] = fmt.Sprintf(pytestSeed, c.Seed)
		r.args = append(r.args, "-p", "seed_random")
	}
	if len(r.files) > 0 {
		importPath = append(importPath, dir)
	}
	if len(importPath) > 0 {
		r.args, r.env = withoutIsolation(r.args, r.env)
		importPath = slices.Concat(filepath.SplitList(p.getenv("PYTHONPATH")), importPath)
		r.env = append(r.env, "PYTHONPATH="+strings.Join(importPath, string(os.PathListSeparator)))
	}
	return r, nil
}

// withoutPaths drops the last of each, since an option's value may be the same word, as in --cov tests.
func withoutPaths(args, paths []string) []string {
	args = slices.DeleteFunc(slices.Clone(args), func(word string) bool { return word == "--" })
	for _, path := range paths {
		for i, word := range slices.Backward(args) {
			if word == path {
				args = slices.Delete(args, i, i+1)
				break
			}
		}
	}
	return args
}

// options keep plugins from undoing the condition.
func (s pytestSession) options(c experiment.Condition) (options []string) {
	if s.Parallel {
		options = append(options, "-n0")
	}
	if s.Retries {
		options = append(options, "--reruns=0")
	}
	if s.Splits {
		options = append(options, "--splits=1", "--group=1")
	}
	if _, shuffles := s.Seeds["randomly_seed"]; shuffles {
		options = append(options, "--randomly-dont-reorganize")
		if c.Pin == evidence.Random {
			options = append(options, "--randomly-dont-reset-seed")
		} else if c.Shuffle > 0 {
			options = append(options, "--randomly-seed="+strconv.FormatInt(c.Shuffle, 10))
		}
	}
	if _, shuffles := s.Seeds["random_order_seed"]; shuffles && s.Shuffled != "" {
		options = append(options, "--random-order-bucket=none")
	}
	return options
}

// pytestIDs returns the arguments that name the condition's tests, in their order.
func pytestIDs(b *bench, c experiment.Condition, root string) (ids []string, err error) {
	tests := append(slices.Clone(c.With), b.test)
	if c.Leads {
		tests = append([]evidence.Test{b.test}, c.With...)
	}
	for _, test := range tests {
		file, rest, found := strings.Cut(b.whole.nodes[test], "::")
		if !found {
			return nil, unsupported("a test that pytest gives no ID")
		}
		// A path that starts with a sign would be taken for an option, or for a file of them.
		if file = filepath.ToSlash(filepath.Join(root, file)); strings.ContainsAny(file[:1], "-@") {
			file = "./" + file
		}
		ids = append(ids, file+"::"+rest)
	}
	return ids, nil
}
