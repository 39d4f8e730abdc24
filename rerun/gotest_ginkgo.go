package rerun

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/rerun/internal/goout"
)

// Ginkgo shuffles each package's specs by a new seed in every run. Its flag cannot be given to
// go test, since packages without Ginkgo would refuse it, so each package gets a file that sets it.
const ginkgoSeedSource = `package %s

import flakewardenFlag "flag"

func init() {
	if seed := flakewardenFlag.Lookup("ginkgo.seed"); seed != nil {
		_ = seed.Value.Set(%q)
	}
}
`

var ginkgoSeed = regexp.MustCompile(`^Random Seed: (?:\x1b\[\d+m)?(-?\d+)`)

// goSeeds returns the seeds that a stream of events announces, each with its package for a phrase.
func goSeeds(path string, announcement *regexp.Regexp) (seeds []seed) {
	file, err := os.Open(path)
	if err != nil {
		return nil // The report's reader has said so.
	}
	defer file.Close()
	goout.Events(bufio.NewReader(file), func(e goout.Event) {
		if said := announcement.FindStringSubmatch(e.Output); said != nil && e.Package != "" {
			seeds = append(seeds, seed{e.Package, said[1]})
		}
	})
	return seeds
}

// keepGinkgoSeeds adds the files that give packages the seeds which they drew in the first run.
func (g *goTest) keepGinkgoSeeds(ctx context.Context, job Job, overlay goOverlay) error {
	seeds := job.first.seeds
	if len(seeds) == 0 {
		return nil
	}
	args := append([]string{"-find", "-f={{.ImportPath}} {{.Name}} {{.Dir}}"}, g.packages...)
	listed, err := g.askList(ctx, job, args...)
	if err != nil {
		return fmt.Errorf("find the packages that use Ginkgo: %w", err)
	}
	for line := range strings.Lines(listed) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 3)
		at := slices.IndexFunc(seeds, func(s seed) bool { return s.phrase == fields[0] })
		if at < 0 || len(fields) < 3 {
			continue
		}
		// Whichever of the two test packages imports Ginkgo starts after it.
		for _, name := range []string{fields[1], fields[1] + "_test"} {
			path := filepath.Join(fields[2], "flakewarden_"+name+"_seed_test.go")
			overlay[path] = fmt.Sprintf(ginkgoSeedSource, name, seeds[at].value)
		}
	}
	return nil
}
