package rerun

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/jestcache"
)

// This file keeps the order of tests by what frameworks print and save, for commands that no runner can look into.

// announcedSeed matches the lines in which frameworks give the seed of a random order.
var announcedSeed = regexp.MustCompile(`(?m)(?:` + strings.Join([]string{
	`Randomized with seed `,              // RSpec, Jasmine
	`Run options: .*--seed[ =]`,          // Minitest
	`Running ExUnit with seed: `,         // ExUnit
	`^Random Seed: +`,                    // Ginkgo, PHPUnit
	`^Seed: +`,                           // Jest
	`Running tests with seed "`,          // Vitest
	`^Using --random(?:ly|-order)-seed=`, // pytest
	`^-test\.shuffle `,                   // Go
	`orders with a seed of `,             // GoogleTest
}, "|") + `)(-?\d+)`)

// seed is that of a random order, with the words that announced it.
type seed struct{ phrase, value string }

func announcedSeeds(log string) (seeds []seed) {
	for _, match := range announcedSeed.FindAllStringSubmatch(log, -1) {
		seeds = append(seeds, seed{strings.TrimSuffix(match[0], match[1]), match[1]})
	}
	return seeds
}

func firstSeed(seeds []seed) string {
	if len(seeds) == 0 {
		return ""
	}
	return seeds[0].value
}

// savedSeed returns the seed that pytest-randomly has saved since a time. A quiet pytest does not announce it.
func savedSeed(dir string, since time.Time) []seed {
	path := filepath.Join(dir, ".pytest_cache", "v", "randomly_seed")
	if info, err := os.Stat(path); err != nil || info.ModTime().Before(since) {
		return nil
	}
	value, _ := os.ReadFile(path) // Without it, there is no seed to match.
	return announcedSeeds("Using --randomly-seed=" + string(value))
}

// seedChange tells whether a rerun drew another seed than the first run did.
func seedChange(first, again []seed) difference {
	for _, s := range again {
		at := slices.IndexFunc(first, func(earlier seed) bool { return earlier.phrase == s.phrase })
		if at >= 0 && !slices.Contains(first, s) {
			const note = "The tests ran in a random order, with seed %s and then with seed %s. " +
				"Proof takes the same order: give the test command a seed, such as the build's number."
			return difference{repeat: evidence.Altered, note: fmt.Sprintf(note, first[at].value, s.value), lasting: true}
		}
	}
	return difference{}
}

// seedFlags are how programs that read no seed from the environment take one.
var seedFlags = map[string]string{
	"ginkgo": "--seed=", "jasmine": "--seed=", "jest": "--seed=", "mix": "--seed=",
	"phpunit": "--random-order-seed=", "vitest": "--sequence.seed=",
}

// addTo gives the seed to a command that starts such a program itself.
func (s seed) addTo(args []string) []string {
	at := slices.IndexFunc(args, func(word string) bool { return seedFlags[programName(word)] != "" })
	isSeed := func(word string) bool { return strings.HasPrefix(word, "-") && strings.Contains(word, "seed") }
	isOther := func(word string) bool { return !passesOn(programName(word)) }
	if at < 0 || slices.ContainsFunc(args[:at], isOther) || slices.ContainsFunc(args, isSeed) {
		return args
	}
	flag := seedFlags[programName(args[at])] + s.value
	if at+1 < len(args) && (args[at+1] == "run" || args[at+1] == "test") {
		at++
	}
	return slices.Insert(slices.Clone(args), at+1, flag)
}

// settings returns the environment that hands the seed back to a framework that takes one there.
func (s seed) settings(line commandLine) []string {
	added := func(name, option string) string { return name + "=" + strings.TrimSpace(line.getenv(name)+" "+option) }
	switch {
	case strings.HasPrefix(s.phrase, "Randomized with"):
		return []string{added("SPEC_OPTS", "--seed "+s.value)}
	case strings.HasPrefix(s.phrase, "Run options"):
		return []string{"SEED=" + s.value}
	case strings.HasPrefix(s.phrase, "Using"):
		return []string{added("PYTEST_ADDOPTS", strings.TrimPrefix(s.phrase, "Using ")+s.value)}
	case strings.HasPrefix(s.phrase, "orders with"):
		return []string{"GTEST_RANDOM_SEED=" + s.value}
	}
	return nil
}

// orderCaches are the files in which frameworks note what failed or was slow, to run that first, or only that.
var orderCaches = []string{
	".pytest_cache/v/cache/{lastfailed,nodeids,stepwise}",
	"node_modules/{.vite/vitest,.vite/vitest/*,.vitest}/results.json",
	"{.phpunit.result.cache,.phpunit.cache/test-results}",
	"{.surefire-*,*/.surefire-*}",
}

// memory holds what the order caches said at some moment, by path.
type memory map[string][]byte

func readMemory(dir string) memory {
	m := memory{}
	for path := range findFiles(dir, orderCaches) {
		m[path], _ = os.ReadFile(path) // A cache that cannot be read is an empty one to its framework too.
	}
	for _, cache := range jestcache.Find(dir) {
		m[cache.Path] = cache.Content
	}
	return m
}

// restore makes the order caches say what they said.
func (m memory) restore(dir string) error {
	var errs []error
	for path := range readMemory(dir) {
		if _, had := m[path]; !had {
			errs = append(errs, os.Remove(path))
		}
	}
	for path, data := range m {
		if err := os.WriteFile(path, data, 0o600); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
