package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

// Where settings and history are kept, unless something else is named.
const (
	DefaultSettingsFile = ".flakewarden.yaml"
	DefaultDB           = ".flakewarden/history.db"
)

// Settings are what a team sets once; docs/configuration.md describes the file.
// A number that is zero stands for its default.
type Settings struct {
	// DB is a SQLite file, relative to [Options.Dir], or a postgres:// address. It
	// comes from $FLAKEWARDEN_DB, or else from the file, or else is [DefaultDB] at the
	// repository's root. A subfolder that has a store of its own keeps it.
	DB string `yaml:"db"`
	// Project keeps histories apart in one store. Nil leaves it to [Checkout.Project],
	// and an empty name is the project of runs that have none.
	Project *string `yaml:"project"`
	// MainBranch is by default main or master.
	MainBranch string `yaml:"main_branch"`
	// RepeatedNamesAreRetries is safe only if no two tests share a name.
	RepeatedNamesAreRetries bool `yaml:"-"`

	Thresholds Thresholds `yaml:"thresholds"`
	// QuarantineDays is a fixed term for proposed quarantines. Without it they renew.
	QuarantineDays int `yaml:"quarantine_days"`
	// NeverQuarantine has globs of the suites that no quarantine may excuse.
	NeverQuarantine []string `yaml:"never_quarantine"`
	// FailOnFlake names the flakes that are red though a retry passes.
	FailOnFlake flakewarden.Flakes `yaml:"fail_on_flake"`
	// Owners names the owners of the suites that start with each key.
	Owners map[string]string `yaml:"owners"`
	Model  ModelSettings     `yaml:"model"`
}

// Thresholds are the numbers by which failures are judged.
type Thresholds struct {
	// MaxNewFailures is the most new failures in a run among which a familiar one is still called flaky.
	MaxNewFailures int `yaml:"max_new_failures"`
	// SteadyRuns is how many failures in a row make a test broken.
	SteadyRuns int `yaml:"steady_runs"`
}

// ModelSettings choose a language model and an embedder. Their keys come from
// $OPENAI_API_KEY and $ANTHROPIC_API_KEY.
type ModelSettings struct {
	// Name and Embedder are each "PROVIDER:MODEL", or empty for none.
	Name     string `yaml:"name"`
	Embedder string `yaml:"embedder"`
	// URL and EmbedderURL replace the providers' own. Only [Options.Override] can set them:
	// a pull request can edit the file, and must not be able to send a key to a host of its own.
	URL         string `yaml:"-"`
	EmbedderURL string `yaml:"-"`

	// MaxCalls and MaxTokens are the budget for an hour, and Timeout bounds one call.
	MaxCalls  int           `yaml:"max_calls"`
	MaxTokens int           `yaml:"max_tokens"`
	Timeout   time.Duration `yaml:"timeout"`
	// ReplyTokens is the longest reply, with the thinking that comes before it.
	ReplyTokens int `yaml:"reply_tokens"`
	// Repairs lets the model draft fixes, and so sends it test source.
	Repairs bool `yaml:"repairs"`
}

func (s Settings) clone() Settings {
	s.Owners, s.NeverQuarantine = maps.Clone(s.Owners), slices.Clone(s.NeverQuarantine)
	if s.Project != nil {
		s.Project = new(*s.Project)
	}
	return s
}

// readSettings is the one place where settings come from.
func (c *Checkout) readSettings(ctx context.Context) (Settings, error) {
	file, err := readSettingsFile(c.options.settingsPath())
	noneKept := c.options.SettingsFile == "" && errors.Is(err, fs.ErrNotExist)
	if err != nil && !noneKept {
		return Settings{}, err
	}
	return c.trusted(ctx, c.options.placed(file, filepath.Dir(c.options.places.settings)))
}

func (o Options) settingsPath() string {
	return cmp.Or(o.SettingsFile, inDir(o.Dir, o.places.settings))
}

// outrank lets the environment outrank a file's settings, and the caller both.
func (o Options) outrank(file Settings) Settings {
	s := file.clone()
	named := o.Getenv("FLAKEWARDEN_DB")
	if o.places.ownStore && o.SettingsFile == "" && named == "" {
		s.DB, s.Project = "", nil
	}
	s.DB = cmp.Or(named, s.DB, o.places.store)
	if o.Override != nil {
		o.Override(&s)
	}
	return s.clone()
}

func readSettingsFile(path string) (Settings, error) {
	file, err := os.Open(path)
	if err != nil {
		return Settings{}, fmt.Errorf("read settings: %w", err)
	}
	defer file.Close()
	s, err := parseSettings(file)
	if err != nil {
		return Settings{}, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

var unknownKey = regexp.MustCompile(`field (.+) not found in type .+`)

func parseSettings(r io.Reader) (Settings, error) {
	type settingsFile struct {
		Settings `yaml:",inline"`
		// Repeated takes what the flag of that name takes, such as 1 or a quoted "true".
		Repeated string `yaml:"repeated_names_are_retries"`
	}
	var file settingsFile
	decoder := yaml.NewDecoder(r)
	decoder.KnownFields(true)
	err := decoder.Decode(&file)
	if err != nil && !errors.Is(err, io.EOF) {
		const clearer = `unknown key "$1"; docs/configuration.md lists the keys`
		return Settings{}, errors.New(unknownKey.ReplaceAllString(err.Error(), clearer))
	}
	s := file.Settings
	if s.Project != nil && *s.Project == "" {
		s.Project = nil
	}
	s.RepeatedNamesAreRetries, err = strconv.ParseBool(cmp.Or(file.Repeated, "false"))
	s.FailOnFlake = flakewarden.Flakes(strings.ToLower(string(s.FailOnFlake)))
	switch {
	case !s.FailOnFlake.Valid():
		return Settings{}, fmt.Errorf("fail_on_flake is %q; use new or any, or leave it out", s.FailOnFlake)
	case err != nil:
		return Settings{}, fmt.Errorf("repeated_names_are_retries is %q; use true or false", file.Repeated)
	case s.Thresholds.MaxNewFailures < 0 || s.Thresholds.SteadyRuns < 0:
		return Settings{}, errors.New("thresholds cannot be negative; leave one out to get its default")
	case s.QuarantineDays < 0 || s.QuarantineDays > route.MaxDays:
		return Settings{}, fmt.Errorf("quarantine_days is %d; use 1 to %d", s.QuarantineDays, route.MaxDays)
	}
	for _, glob := range s.NeverQuarantine {
		if !doublestar.ValidatePattern(glob) {
			return Settings{}, fmt.Errorf("never_quarantine has %q, which is no glob; put \\ before a bracket or brace", glob)
		}
	}
	return s, nil
}

// neverQuarantined reports whether a glob names the test's suite. A suite is no
// path, so a star also matches slashes, and letter case does not count.
func (s Settings) neverQuarantined(test evidence.Test) bool {
	flat := strings.NewReplacer("/", "\x00").Replace
	suite := strings.ToLower(test.Suite)
	return slices.ContainsFunc(s.NeverQuarantine, func(glob string) bool {
		glob = strings.ToLower(glob)
		return doublestar.MatchUnvalidated(glob, suite) || doublestar.MatchUnvalidated(flat(glob), flat(suite))
	})
}
