package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/route"
)

func (a *app) reviewWalkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "walk --by NAME", Short: "Go through the pending proposals one by one", Args: cobra.NoArgs,
	}
	by := byFlag(cmd)
	return a.onQueue(cmd, func(ctx context.Context, q reviewQueue, _ []string) error {
		if strings.TrimSpace(*by) == "" {
			return errors.New("--by needs your name")
		}
		pending, err := q.List(ctx, route.Filter{Projects: q.projects, States: []route.State{route.Pending}})
		if err != nil {
			return err
		}
		if len(pending) == 0 {
			fmt.Fprintln(a.stdout, "No proposal is pending.")
			return nil
		}
		w := walk{queue: q.Queue, by: *by, in: bufio.NewReader(a.stdin), out: a.stdout, tally: map[route.State]int{}}
		for i := 0; i < len(pending) && err == nil; i++ {
			fmt.Fprintf(w.out, "\n[%d/%d] ", i+1, len(pending))
			err = w.visit(ctx, pending[i])
		}
		approved, rejected := w.tally[route.Approved], w.tally[route.Rejected]
		fmt.Fprintf(w.out, "\n%d approved, %d rejected, %d passed over.\n",
			approved, rejected, len(pending)-approved-rejected)
		if errors.Is(err, errWalkEnded) {
			return nil
		}
		return err
	})
}

// errWalkEnded is a person's leaving: by "q", the end of input or an interrupt.
var errWalkEnded = errors.New("the walk was ended")

// walk puts proposals to the person at the terminal. Each answer is stored at
// once, and binds to the content that was on the screen.
type walk struct {
	queue *route.Queue
	by    string
	in    *bufio.Reader
	out   io.Writer
	tally map[route.State]int
}

func (w *walk) visit(ctx context.Context, p route.Proposal) error {
	trail, err := w.queue.Trail(ctx, p)
	if err != nil {
		return err
	}
	writeProposal(w.out, p, trail)
	state, err := w.choose(ctx)
	if err != nil || state == route.Pending {
		return err
	}
	why, err := w.ask(ctx, "Why? (optional) ")
	if err != nil {
		return err
	}
	decided, err := w.queue.Decide(ctx, p, route.Decision{State: state, By: w.by, Why: why, Digest: p.Digest})
	switch {
	case errors.Is(err, route.ErrState), errors.Is(err, route.ErrStale):
		fmt.Fprintln(w.out, "Not recorded: "+escape.Line(err.Error()))
	case err != nil:
		return err
	default:
		w.tally[state]++
		fmt.Fprintln(w.out, outcome(decided))
	}
	return nil
}

// choose has no default, so that a stray Enter decides nothing.
func (w *walk) choose(ctx context.Context) (route.State, error) {
	fmt.Fprintln(w.out)
	for {
		answer, err := w.ask(ctx, "[a]pprove, [r]eject, [s]kip or [q]uit? ")
		if err != nil {
			return "", err
		}
		switch strings.ToLower(answer) {
		case "a", "approve":
			return route.Approved, nil
		case "r", "reject":
			return route.Rejected, nil
		case "s", "skip":
			return route.Pending, nil
		case "q", "quit":
			return "", errWalkEnded
		}
	}
}

func (w *walk) ask(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(w.out, prompt)
	// A read from a terminal cannot be cancelled. One that is left behind ends with the process.
	lines := make(chan string, 1)
	go func() {
		defer close(lines)
		if line, err := w.in.ReadString('\n'); err == nil || line != "" {
			lines <- line
		}
	}()
	select {
	case line, ok := <-lines:
		if ok {
			return strings.TrimSpace(line), nil
		}
	case <-ctx.Done():
	}
	fmt.Fprintln(w.out)
	return "", errWalkEnded
}
