package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/render"
	"github.com/flakewarden/flakewarden/evidence"
)

const junitFlagName = "junit-out"

// junitOut is the flag --junit-out.
type junitOut struct {
	path string
	// inputs returns what the command reads, given its arguments.
	inputs func(args []string) []string
	file   *render.JUnitFile
}

// junitFlag adds --junit-out to a command that has its RunE. However that command ends
// without a verdict, the file then says so.
func (a *app) junitFlag(cmd *cobra.Command, out *junitOut, inputs func(args []string) []string) {
	out.inputs = inputs
	cmd.Flags().StringVar(&out.path, junitFlagName, "",
		"write the judged run to this `FILE` as JUnit XML, which fails only what blocks")
	noting := func(step func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error {
			err := step(cmd, args)
			noteNoVerdict(cmd.Context(), out.path, inputs(args), err)
			return err
		}
	}
	cmd.PersistentPreRunE, cmd.RunE = noting(a.loadSettings), noting(cmd.RunE)
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		// The inputs are not known, so the file has to count as one. Only our own is then replaced.
		path := junitPathIn(os.Args[1:])
		noteNoVerdict(cmd.Context(), path, []string{path}, err)
		return cmd.Parent().FlagErrorFunc()(cmd, err)
	})
}

// junitPathIn finds the flag in arguments whose parsing may have stopped before it.
func junitPathIn(args []string) string {
	lenient := &cobra.Command{FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}}
	path := lenient.Flags().String(junitFlagName, "", "")
	_ = lenient.ParseFlags(args) // The first error is the one to tell.
	return *path
}

// noteNoVerdict writes err to the file, unless it is nil or the exit code of a verdict.
func noteNoVerdict(ctx context.Context, path string, inputs []string, err error) {
	const bySignal = 128
	code, said := errors.AsType[exitCode](err)
	if path == "" || err == nil || said && code < bySignal {
		return
	}
	// The command has an error to tell already, which may be that the file cannot be written.
	if file, refusal := render.NewJUnitFile(context.WithoutCancel(ctx), path, inputs...); refusal == nil {
		_ = file.WriteError(err)
	}
}

// prepare finds a bad path before the tests have run.
func (j *junitOut) prepare(ctx context.Context, args []string) (err error) {
	if j.path != "" {
		j.file, err = render.NewJUnitFile(ctx, j.path, j.inputs(args)...)
	}
	return err
}

// triage has the engine judge the run, and writes the file if one was prepared.
func (j *junitOut) triage(
	ctx context.Context, e *flakewarden.Engine, run evidence.Run,
) (*flakewarden.Assessment, error) {
	if j.file == nil {
		return e.Triage(ctx, run) // The run is not kept past this call: a large one would hold twice the memory.
	}
	assessment, err := e.Triage(ctx, run)
	if err != nil {
		return nil, err
	}
	return assessment, j.file.Write(ctx, e.Store(), run, assessment)
}
