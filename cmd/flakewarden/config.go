package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/flakewarden/flakewarden/route"
)

const defaultConfigPath = ".flakewarden.yaml"

// config is the optional file of what a team sets once. A flag outranks it.
type config struct {
	DB      string `yaml:"db"`
	Project string `yaml:"project"`

	MainBranch              string `yaml:"main_branch"`
	RepeatedNamesAreRetries string `yaml:"repeated_names_are_retries"`
	Thresholds              struct {
		MaxNewFailures int `yaml:"max_new_failures"`
		SteadyRuns     int `yaml:"steady_runs"`
	} `yaml:"thresholds"`
	QuarantineDays int               `yaml:"quarantine_days"`
	Owners         map[string]string `yaml:"owners"`
	Model          modelSettings     `yaml:"model"`
}

// flagDefaults returns the settings that stand in for a flag, by the flag's name.
func (c *config) flagDefaults() map[string]string {
	return map[string]string{
		"db":      cmp.Or(os.Getenv("FLAKEWARDEN_DB"), c.DB),
		"project": c.Project,

		"main-branch":                c.MainBranch,
		"repeated-names-are-retries": c.RepeatedNamesAreRetries,
		"model":                      c.Model.Name,
		"embedder":                   c.Model.Embedder,
	}
}

var unknownKey = regexp.MustCompile(`field (.+) not found in type .+`)

func (a *app) loadConfig(cmd *cobra.Command) error {
	path := cmp.Or(a.configPath, defaultConfigPath)
	if err := a.config.read(path); err != nil && (a.configPath != "" || !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	for name, value := range a.config.flagDefaults() {
		if flag := cmd.Flags().Lookup(name); flag != nil && !flag.Changed && value != "" {
			if err := cmd.Flags().Set(name, value); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return nil
}

func (c *config) read(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("read settings: %w", err)
	}
	defer file.Close()

	decoder := yaml.NewDecoder(file)
	decoder.KnownFields(true)
	if err := decoder.Decode(c); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %s", path, unknownKey.ReplaceAllString(err.Error(), `unknown key "$1"; docs/configuration.md lists the keys`))
	}
	if c.Thresholds.MaxNewFailures < 0 || c.Thresholds.SteadyRuns < 0 {
		return fmt.Errorf("%s: thresholds cannot be negative; leave one out to get its default", path)
	}
	if c.QuarantineDays < 0 || c.QuarantineDays > route.MaxDays {
		return fmt.Errorf("%s: quarantine_days is %d; use 1 to %d", path, c.QuarantineDays, route.MaxDays)
	}
	return nil
}
