package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/route"
)

func (a *app) reviewWalkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "walk --by NAME", Short: "Go through the pending proposals, group by group", Args: cobra.NoArgs,
	}
	by := byFlag(cmd)
	mainBranchFlag(cmd)
	return a.onQueue(cmd, func(ctx context.Context, q reviewQueue, _ []string) error {
		if strings.TrimSpace(*by) == "" {
			return errors.New("--by needs your name")
		}
		backlog, err := q.backlog(ctx, "")
		if err != nil {
			return err
		}
		if len(backlog) == 0 {
			fmt.Fprintln(a.stdout, "No proposal is pending.")
			return nil
		}
		w := walk{queue: q, by: *by, in: bufio.NewReader(a.stdin), out: a.stdout, tally: map[route.State]int{}}
		for i := 0; i < len(backlog) && err == nil; i++ {
			fmt.Fprintf(w.out, "\n[%d/%d] ", i+1, len(backlog))
			err = w.visitGroup(ctx, backlog[i])
		}
		approved, rejected := w.tally[route.Approved], w.tally[route.Rejected]
		fmt.Fprintf(w.out, "\n%d approved, %d rejected, %d passed over.\n",
			approved, rejected, len(backlog.Proposals())-approved-rejected)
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
	queue reviewQueue
	by    string
	in    *bufio.Reader
	out   io.Writer
	tally map[route.State]int
}

func (w *walk) visitGroup(ctx context.Context, g insight.Group) error {
	if len(g.Members) == 1 {
		return w.visit(ctx, g.Members[0])
	}
	if err := writeGroup(w.out, g); err != nil {
		return err
	}
	writeEffects(w.out, g)
	prompt := fmt.Sprintf("[a]pprove all %d, [r]eject all, [o]ne by one, [s]kip or [q]uit? ", len(g.Members))
	answer, err := w.choose(ctx, prompt, "approve", "reject", "one", "skip")
	if err != nil {
		return err
	} else if answer != "one" {
		return w.decide(ctx, answer, g.Proposals()...)
	}
	for i := 0; i < len(g.Members) && err == nil; i++ {
		fmt.Fprintf(w.out, "\n[%d of %d in the group] ", i+1, len(g.Members))
		err = w.visit(ctx, g.Members[i])
	}
	return err
}

// writeEffects shows what approving the whole group would do, with every change in full.
func writeEffects(w io.Writer, g insight.Group) {
	said := map[string]bool{}
	for _, p := range g.Members {
		if p.Change != nil {
			fmt.Fprintf(w, "\n%s: %s", p.ID, escape.Line(p.Summary))
			writeChange(w, p.ID, p.Change)
		} else if !said[p.Summary] {
			said[p.Summary] = true
			fmt.Fprintf(w, "\nFor each: %s\n", escape.Line(p.Summary))
		}
		writeCovers(w, p.ID+" covers", p.Proposal)
	}
}

func (w *walk) visit(ctx context.Context, p insight.Proposal) error {
	if err := w.queue.show(ctx, w.out, p); err != nil {
		return err
	}
	answer, err := w.choose(ctx, "[a]pprove, [r]eject, [s]kip or [q]uit? ", "approve", "reject", "skip")
	if err != nil {
		return err
	}
	return w.decide(ctx, answer, p.Proposal)
}

func (w *walk) decide(ctx context.Context, answer string, proposals ...route.Proposal) error {
	state, decisive := map[string]route.State{"approve": route.Approved, "reject": route.Rejected}[answer]
	if !decisive {
		return nil
	}
	why, err := w.ask(ctx, "Why? (optional) ")
	if err != nil {
		return err
	}
	decided, err := w.queue.DecideAll(ctx, proposals, route.Decision{State: state, By: w.by, Why: why})
	if errors.Is(err, route.ErrState) || errors.Is(err, route.ErrStale) {
		fmt.Fprintln(w.out, "Not recorded: "+escape.Line(redact.Secrets(err.Error())))
		return nil
	}
	w.tally[state] += len(decided)
	for _, p := range decided {
		fmt.Fprintln(w.out, outcome(p))
	}
	return err
}

// choose returns the one of the answers that is typed, whole or by its first
// letter. It has no default, so that a stray Enter decides nothing.
func (w *walk) choose(ctx context.Context, prompt string, answers ...string) (string, error) {
	fmt.Fprintln(w.out)
	for {
		typed, err := w.ask(ctx, prompt)
		if err != nil {
			return "", err
		}
		typed = strings.ToLower(typed)
		means := func(answer string) bool { return typed == answer || typed == answer[:1] }
		if i := slices.IndexFunc(answers, means); i >= 0 {
			return answers[i], nil
		} else if means("quit") {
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
