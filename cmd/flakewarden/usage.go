package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func usageError(cmd *cobra.Command, problem string) error {
	return fmt.Errorf("%s; see '%s --help'", problem, cmd.CommandPath())
}

// explainUsage makes cmd and the commands under it answer wrong arguments, and
// missing flags, with what they do take.
func explainUsage(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		explainUsage(sub)
	}
	check := cmd.Args
	if check == nil {
		return
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) == nil && cmd.ValidateRequiredFlags() == nil {
			return nil
		}
		if cmd.HasSubCommands() && len(args) > 0 {
			var names []string
			for _, sub := range cmd.Commands() {
				names = append(names, sub.Name())
			}
			return fmt.Errorf("unknown command %q for %q; use one of %s",
				args[0], cmd.CommandPath(), strings.Join(names, ", "))
		}
		problem := "wrong number of arguments"
		if check(cmd, args) == nil {
			problem = cmd.ValidateRequiredFlags().Error()
		}
		return fmt.Errorf("%w\nUsage: %s", usageError(cmd, problem), cmd.UseLine())
	}
}
