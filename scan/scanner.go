package scan

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/flakewarden/flakewarden/scan/internal/features"
	"github.com/flakewarden/flakewarden/scan/internal/golang"
	"github.com/flakewarden/flakewarden/scan/internal/rules"
	"github.com/flakewarden/flakewarden/scan/internal/sitter"
	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// Options configures a Scanner. The zero value scans everything with the embedded model.
type Options struct {
	// Model is a model file that the training command wrote, to use in place of the embedded one.
	Model []byte
	// Since is a git ref. If it is set, Scan reports only the findings that are new,
	// and the tests that are new or changed, since HEAD branched from it.
	Since string
	// Features fills in Test.Features.
	Features bool
}

// Scanner scans test source. It is safe for concurrent use.
type Scanner struct {
	options   Options
	languages map[string]*syntax.Language // by file extension
	rules     []*rules.Rule
	features  *features.Extractor
	// model is read when first needed, since that takes longer than scanning a file.
	model  func() (*model, error)
	recent recent
}

// New returns a Scanner. It fails only if Options.Model cannot be used.
func New(options Options) (*Scanner, error) {
	s := &Scanner{options: options, rules: rules.All()}
	s.languages = map[string]*syntax.Language{".go": golang.Language(), ".py": sitter.Python(), ".java": sitter.Java()}
	javaScript := sitter.JavaScript()
	for _, extension := range []string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"} {
		s.languages[extension] = javaScript
	}
	s.features = features.NewExtractor(s.rules)
	if options.Model == nil {
		s.model = sync.OnceValues(func() (*model, error) { return readModel([]byte(embeddedModel), s.features.Names) })
		return s, nil
	}
	given, err := readModel(options.Model, s.features.Names)
	if err != nil {
		return nil, fmt.Errorf("cannot use the model: %w; train it again with this release", err)
	}
	s.model = func() (*model, error) { return given, nil }
	return s, nil
}

// Scan reads the named files, and the test files under the named folders except
// those that are vendored or that git ignores. A path that does not exist is an
// error. A file that cannot be read is a Problem, and the rest go on.
func (s *Scanner) Scan(ctx context.Context, paths ...string) (*Result, error) {
	sources, problems, err := s.list(ctx, paths)
	if err != nil {
		return nil, err
	}
	m, err := s.model()
	if err != nil {
		return nil, err
	}
	reports := make([]report, len(sources))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, src := range sources {
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			reports[i] = s.scanFile(ctx, src, m)
			return ctx.Err()
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	return gather(reports, problems, m.Threshold), nil
}

func gather(reports []report, problems []Problem, threshold float64) *Result {
	result := &Result{
		Threshold: threshold, Tests: []Test{}, Findings: []Finding{}, Problems: append([]Problem{}, problems...),
	}
	for _, r := range reports {
		if r.read {
			result.Files++
		}
		result.Suppressed += r.suppressed
		result.Tests = append(result.Tests, r.tests...)
		result.Findings = append(result.Findings, r.findings...)
		result.Problems = append(result.Problems, r.problems...)
	}
	slices.SortFunc(result.Tests, func(a, b Test) int {
		if a.Risk != b.Risk {
			return cmp.Compare(b.Risk, a.Risk)
		}
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name))
	})
	return result
}

// Rule describes a kind of Finding.
type Rule struct {
	ID       string `json:"id"`
	Category string `json:"category"`
	Summary  string `json:"summary"`
	Fix      string `json:"fix"`
}

// Rules lists the rules.
func Rules() []Rule {
	var list []Rule
	for _, r := range rules.All() {
		list = append(list, Rule{r.ID, r.Category, r.Summary, r.FixIn("")})
	}
	return list
}
