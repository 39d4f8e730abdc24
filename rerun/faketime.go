package rerun

import (
	"context"
	"fmt"
	"regexp"
	"strings"
)

// This file serves the runners that must move the clock of their tests, and not of their build.

var faketimeSetting = regexp.MustCompile(`(?m)^(LD_PRELOAD|DYLD_\w+|FAKETIME|(?:FAKETIME_)?DONT_FAKE_MONOTONIC)=(.*)$`)

// clockSettings returns the environment that moves the clock of a process, as faketime would.
func (c commandLine) clockSettings(ctx context.Context, job Job) (map[string]string, error) {
	settings := map[string]string{}
	if job.Shift == 0 {
		return settings, nil
	}
	printed, err := c.output(ctx, job.Dir, append(faketimeCommand("faketime", job.Shift), "env"))
	if err != nil {
		return nil, fmt.Errorf("%w without faketime (libfaketime) on PATH", errFixedClock)
	}
	for _, found := range faketimeSetting.FindAllStringSubmatch(printed, -1) {
		settings[found[1]] = found[2]
	}
	for _, setting := range faketimeSettings() {
		name, value, _ := strings.Cut(setting, "=")
		settings[name] = value
	}
	return settings, nil
}
