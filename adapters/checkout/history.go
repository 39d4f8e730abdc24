package checkout

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/adapters/runfile"
	"github.com/flakewarden/flakewarden/adapters/upkeep"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

// Import records the runs of the run files without judging them, and returns how many
// it read, also with an error. Runs that are there already change nothing, and those
// that name no project get [Checkout.Project]. Quarantines are proposed for the failures
// that came and went in the last 90 days of that history.
func (c *Checkout) Import(ctx context.Context, files ...string) (runs int, err error) {
	e, err := c.Open(ctx)
	if err != nil {
		return 0, err
	}
	defer e.closeAfter(&err)
	return c.importFiles(ctx, e, c.Project(ctx), files...)
}

func (c *Checkout) importFiles(ctx context.Context, e *Engine, project string, files ...string) (runs int, err error) {
	engine, err := e.With(flakewarden.WithSource(nil)) // The runs are not of this work tree.
	if err != nil {
		return 0, err
	}
	latest := map[string]time.Time{} // by project
	importRun := func(ctx context.Context, run evidence.Run) error {
		if run.Time.After(latest[run.Project]) {
			latest[run.Project] = run.Time
		}
		return upkeep.Import(ctx, engine, run)
	}
	for _, name := range files {
		n, err := c.eachRun(ctx, name, project, importRun)
		runs += n
		if err != nil {
			return runs, err
		}
	}
	for project, end := range latest {
		if err := engine.Queue().LapseBefore(ctx, project, end.AddDate(0, 0, -route.DefaultQuietDays)); err != nil {
			return runs, err
		}
		options := c.InsightOptions()
		options.Projects = []string{project}
		c.noteUnsummed(ctx, insight.Refresh(ctx, e.Store(), options))
	}
	return runs, nil
}

// TriageHistory is [Checkout.Import] of one file into an engine that is open, with a
// triage of each run that has no verdicts yet. Doing it again changes no verdict.
func (c *Checkout) TriageHistory(ctx context.Context, e *flakewarden.Engine, file string) error {
	_, err := c.eachRun(ctx, file, c.Project(ctx), func(ctx context.Context, run evidence.Run) error {
		_, err := e.Assessment(ctx, run.Project, run.ID)
		switch {
		case err == nil:
			return e.Record(ctx, run) // It may be another shard.
		case errors.Is(err, evidence.ErrNotFound):
			_, err = e.Triage(ctx, run)
		}
		return err
	})
	return err
}

// eachRun hands use the runs of a file, and counts those that it took.
func (c *Checkout) eachRun(
	ctx context.Context, name, project string, use func(context.Context, evidence.Run) error,
) (int, error) {
	n := 0
	for run, err := range c.ReadRuns(ctx, name) {
		if err != nil {
			return n, err
		}
		if run.Project == "" {
			run.Project = project
		}
		if err := use(ctx, run); err != nil {
			return n, fmt.Errorf("%s: %w", name, err)
		}
		n++
	}
	return n, nil
}

// progressEvery is how often a long read of a run file says how far it is.
const progressEvery = 3 * time.Second

// ReadRuns yields the runs of a run file, and ends at the first error, which names
// the file. It leaves notes on the progress of a long read, and on an empty file.
func (c *Checkout) ReadRuns(ctx context.Context, name string) iter.Seq2[evidence.Run, error] {
	shown := name
	if c.isStdin(name) {
		shown = "standard input"
	}
	return func(yield func(evidence.Run, error) bool) {
		file, err := c.openInput(ctx, name)
		if err != nil {
			yield(evidence.Run{}, err)
			return
		}
		defer file.Close()
		n, reported := 0, c.options.Now()
		for run, err := range runfile.Read(ctx, file) {
			if err != nil {
				yield(run, fmt.Errorf("%s: %w", shown, err))
				return
			}
			if !yield(run, nil) {
				return
			}
			n++
			if now := c.options.Now(); now.Sub(reported) > progressEvery {
				c.notef("%s: %s so far", shown, text.Count(n, "run"))
				reported = now
			}
		}
		if n == 0 {
			c.notef("%s holds no runs", shown)
		}
	}
}

// Export writes the history of [Checkout.Projects] as a run file, oldest run first.
func (c *Checkout) Export(ctx context.Context, w io.Writer) (err error) {
	e, err := c.OpenHistory(ctx)
	if err != nil {
		return err
	}
	defer e.closeAfter(&err)
	out := bufio.NewWriter(w)
	for run, err := range e.Store().Runs(ctx, evidence.RunQuery{Projects: c.Projects()}) {
		if err != nil {
			return err
		}
		if err := runfile.Write(out, run); err != nil {
			return err
		}
	}
	return out.Flush()
}

// Merge is [upkeep.Merge] of other stores, each a path or an address, into the
// checkout's. If one of them is not there, nothing is merged.
func (c *Checkout) Merge(ctx context.Context, locations ...string) (merged upkeep.Merged, err error) {
	var sources []flakewarden.Store
	for _, location := range locations {
		source, err := openExisting(ctx, location)
		if err != nil {
			return merged, err
		}
		defer source.Close() // It is only read.
		sources = append(sources, source)
	}
	e, err := c.Open(ctx)
	if err != nil {
		return merged, err
	}
	defer e.closeAfter(&err)
	return upkeep.Merge(ctx, e.Engine, sources, upkeep.MergeOptions{Project: c.Project(ctx)})
}

// Prune is [upkeep.Prune] of [Checkout.Projects], with the quarantine file. Where there is no store it makes none.
func (c *Checkout) Prune(ctx context.Context, before time.Time, dryRun bool) (pruned upkeep.Pruned, err error) {
	if c.noteMissingStore() {
		return pruned, nil
	}
	e, err := c.Open(ctx)
	if err != nil {
		return pruned, err
	}
	defer e.closeAfter(&err)
	filed, err := c.baseQuarantines(ctx, 0)
	if err != nil {
		return pruned, err
	}
	if root, err := os.OpenRoot(c.Root(ctx)); err == nil {
		defer root.Close()
		unmerged, _ := readQuarantineFile(root) // To keep too much does no harm, and 'quarantine check' reports faults.
		filed = append(filed, unmerged...)
	}
	return upkeep.Prune(ctx, e.Engine, before, upkeep.PruneOptions{Projects: c.Projects(), Filed: filed, DryRun: dryRun})
}
