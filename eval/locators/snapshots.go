package main

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/flakewarden/flakewarden/internal/snapshot/dom"
	"github.com/flakewarden/flakewarden/internal/snapshot/similarity"
)

// snapshotCounts holds what repair offers when it is given HTML that was rebuilt from the data.
type snapshotCounts struct {
	// Redesigned goes from the partial old page to the new one.
	Redesigned offers `json:"redesigned"`
	// Renamed goes from the whole new page to a copy in which the answer has no id, name or class.
	Renamed offers `json:"renamed"`
}

func (c *snapshotCounts) add(s *site, m *similarity.Matcher) error {
	partial, errPartial := newSnapshot(s.oldPage())
	redesigned, errRedesigned := newSnapshot(s.newPage(newIndex))
	whole, errWhole := newSnapshot(s.newPage(oldIndex))
	if err := errors.Join(errPartial, errRedesigned, errWhole); err != nil {
		return err
	}
	for i, old := range s.Cases {
		renamed, errRenamed := newSnapshot(s.newPage(newIndex).unname(old.Answer))
		gone, errGone := newSnapshot(s.newPage(newIndex).remove(old.Answer))
		if err := errors.Join(errRenamed, errGone); err != nil {
			return err
		}
		if err := errors.Join(
			repair{m, partial, i}.try(&c.Redesigned, redesigned, gone, old.Answer),
			repair{m, whole, old.Answer}.try(&c.Renamed, renamed, gone, old.Answer),
		); err != nil {
			return fmt.Errorf("case %d: %w", i+1, err)
		}
	}
	return nil
}

// snapshot is a page as repair reads it, and as a browser would, which can check a replacement.
type snapshot struct {
	page *dom.Page
	root *html.Node
}

func newSnapshot(p *rebuilt) (snapshot, error) {
	var markup bytes.Buffer
	if err := html.Render(&markup, p.root); err != nil {
		return snapshot{}, err
	}
	page, errPage := dom.Parse(bytes.NewReader(markup.Bytes()))
	root, errRoot := html.Parse(&markup)
	return snapshot{page, root}, errors.Join(errPage, errRoot)
}

// repair is the task of finding one element of the page before again.
type repair struct {
	matcher *similarity.Matcher
	before  snapshot
	index   int
}

// try counts what is offered on a page that has the answer, and on one from which it is gone.
func (r repair) try(total *offers, kept, gone snapshot, answer int) error {
	offered, errKept := r.offer(kept)
	instead, errGone := r.offer(gone)
	isAnswer := func(n *html.Node) bool { return attribute(n, newIndex) == strconv.Itoa(answer) }
	total.count(len(offered) > 0, len(offered) == 1 && isAnswer(offered[0]), len(instead) > 0)
	return errors.Join(errKept, errGone)
}

// offer returns what the replacement selects on the page after, if there is one.
func (r repair) offer(after snapshot) ([]*html.Node, error) {
	selector := fmt.Sprintf(`[%s="%d"]`, oldIndex, r.index)
	element, err := dom.TraceWith(r.matcher, selector, r.before.page, after.page)
	if errors.Is(err, dom.ErrUndecided) {
		return nil, nil
	} else if err != nil || element.Replacement == "" {
		return nil, err
	}
	replacement, err := cascadia.Compile(element.Replacement)
	if err != nil {
		return nil, err
	}
	return replacement.MatchAll(after.root), nil
}
