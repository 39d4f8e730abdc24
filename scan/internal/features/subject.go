package features

import (
	"github.com/flakewarden/flakewarden/scan/internal/rules"
	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// subject is what is known of one test, or summed over a file.
type subject struct {
	language   string
	hits       []rules.Hit
	own, reach tally

	tests, findings, position, nameLength, complexity, lines     float64
	helpers, distinctCalls, comments, decorators, declaredErrors float64
	waits, unsteadyNames                                         float64
	titleTopics, commentTopics                                   topicSet
}

func (c *counter) subject(t *syntax.Test, hits []rules.Hit) subject {
	s := subject{
		language: t.File.Language.Name, hits: hits, own: *c.tally(t.Node),
		complexity: float64(t.Node.Complexity()), lines: float64(t.Node.EndLine - t.Node.Line + 1),
		helpers:    float64(len(t.Reach) - 1),
		nameLength: float64(len(t.Name)), decorators: float64(len(t.Node.Only(syntax.Decorator))),
	}
	for _, root := range t.Reach {
		s.reach.add(c.tally(root))
	}
	called := map[string]bool{}
	for _, n := range t.Node.All() {
		if n.Kind == syntax.Call {
			called[n.Text] = true
		}
	}
	s.distinctCalls = float64(len(called))
	if t.Node.Kind == syntax.Func {
		for _, throws := range t.Node.Only(syntax.Other) {
			s.declaredErrors += float64(len(throws.Kids))
		}
	}
	for _, comment := range t.File.CommentsOn(t.Node.Line, t.Node.EndLine) {
		s.comments++
		s.commentTopics |= c.lexicon.topicsOf(comment.Text)
	}
	s.titleTopics = c.lexicon.topicsOf(t.Name)
	for _, used := range s.own.names {
		used.tests++
		s.unsteadyNames += flag(used.topics&unsteady != 0)
	}
	return s
}

// rareNames says how much the test does that the others in its file do not.
// It needs all of the file's subjects to have been made.
func (s *subject) rareNames() (sum float64) {
	for _, used := range s.own.names {
		sum += 1 / used.tests
	}
	return sum
}
