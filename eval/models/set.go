package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tmc/langchaingo/llms"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/runfile"
	"github.com/flakewarden/flakewarden/classifier"
	"github.com/flakewarden/flakewarden/classifier/llm"
	"github.com/flakewarden/flakewarden/eval"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/grounding"
)

// set is one labelled history.
type set struct {
	runs   string
	truths []eval.Truth
	open   []*openCase
}

type failure struct {
	run  string
	test evidence.Test
}

// openCase is a labelled failure that the engine put to its classifier.
type openCase struct {
	failure
	truth evidence.Label
	// passedOn says that the offline classifier did not clear it, so the command would ask a model.
	passedOn bool
	// These are the verdicts' labels, after the engine's rules.
	offline, boldest, model evidence.Label
	// reply is the model's, and refusal is why it was not used.
	reply   string
	refusal error
}

type classifyFunc func(context.Context, *evidence.Case) (evidence.Judgement, error)

func (f classifyFunc) Classify(ctx context.Context, c *evidence.Case) (evidence.Judgement, error) {
	return f(ctx, c)
}

// patience bounds one call. A model on a few CPUs takes minutes.
const patience = 20 * time.Minute

// readSet finds the open cases, and how they are labelled without a model.
func readSet(ctx context.Context, runs, labels string) (*set, error) {
	file, err := os.Open(labels)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s := &set{runs: runs}
	if s.truths, err = eval.ReadLabels(file); err != nil {
		return nil, err
	}
	passedOn := map[failure]bool{}
	offline, err := s.replay(ctx, func(ctx context.Context, c *evidence.Case) (evidence.Judgement, error) {
		j, err := classifier.Offline{}.Classify(ctx, c)
		passedOn[failure{c.Run.ID, c.Test}] = err != nil || j.Label == evidence.RealDefect
		return j, err
	})
	if err != nil {
		return nil, err
	}
	bold, err := s.replay(ctx, boldest)
	if err != nil {
		return nil, err
	}
	for f, l := range offline {
		if passed, open := passedOn[f]; open && l.Label != eval.Persistent {
			s.open = append(s.open, &openCase{
				failure: f, truth: l.Label, passedOn: passed, offline: l.Verdict.Label, boldest: bold[f].Verdict.Label,
			})
		}
	}
	return s, nil
}

// boldest is the chain with a model that clears whatever grounding lets it: the most help and harm that one can do.
func boldest(ctx context.Context, c *evidence.Case) (evidence.Judgement, error) {
	offline, err := classifier.Offline{}.Classify(ctx, c)
	if err == nil && offline.Label != evidence.RealDefect {
		return offline, nil
	}
	var ids []string
	for _, f := range c.Facts {
		ids = append(ids, f.ID)
	}
	for _, label := range []evidence.Label{evidence.Flaky, evidence.Environment} {
		// Strings always encode.
		reply, _ := json.Marshal(map[string]any{"label": label, "reasons": []string{"It may."}, "citations": ids})
		if j, err := grounding.ParseReply(string(reply), c); err == nil {
			return j, nil
		}
	}
	return offline, err
}

// ask replays the set with the model as the classifier of the sample's cases.
func (s *set) ask(ctx context.Context, out io.Writer, sample []*openCase, model *recorder, replyTokens int) error {
	chosen := map[failure]*openCase{}
	for _, c := range sample {
		if slices.Contains(s.open, c) {
			chosen[c.failure] = c
		}
	}
	verdicts, err := s.replay(ctx, func(ctx context.Context, c *evidence.Case) (evidence.Judgement, error) {
		o := chosen[failure{c.Run.ID, c.Test}]
		if o == nil {
			return classifier.Offline{}.Classify(ctx, c)
		}
		// A new classifier has no reply to share, so each case gets its own.
		judge, err := llm.New(model, llm.Options{MaxTokens: math.MaxInt32, ReplyTokens: replyTokens, Timeout: patience})
		if err != nil {
			return evidence.Judgement{}, err
		}
		j, err := judge.Classify(ctx, c)
		o.reply, o.refusal = model.last, err
		fmt.Fprintf(out, "\n%s, run %q, %q: %s, offline %s\n", filepath.Base(s.runs), o.run, o.test, o.truth, o.offline)
		fmt.Fprintf(out, "  reply %q\n", o.reply)
		if err != nil {
			fmt.Fprintf(out, "  refused: %q\n", err)
		} else {
			fmt.Fprintf(out, "  used: %s, %q\n", j.Label, j.Reasons[len(j.Reasons)-1])
		}
		return j, err
	})
	for f, c := range chosen {
		c.model = verdicts[f].Verdict.Label
	}
	return err
}

// replay returns the verdict on each labelled failure.
func (s *set) replay(ctx context.Context, classify classifyFunc) (map[failure]eval.Labelled, error) {
	file, err := os.Open(s.runs)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	assessments := eval.Replay(ctx, runfile.Read(ctx, file),
		flakewarden.WithClassifier(classify), flakewarden.WithClassifierTimeout(2*patience))
	labelled, _, err := eval.Match(assessments, s.truths)
	verdicts := map[failure]eval.Labelled{}
	for _, l := range labelled {
		verdicts[failure{l.Run, l.Verdict.Test()}] = l
	}
	return verdicts, err
}

// recorder keeps a model's last reply as it came.
type recorder struct {
	llms.Model
	schema bool
	last   string
}

func (r *recorder) GenerateContent(
	ctx context.Context, messages []llms.MessageContent, options ...llms.CallOption,
) (*llms.ContentResponse, error) {
	if !r.schema {
		ctx = grounding.WantSchema(ctx, "")
	}
	r.last = ""
	response, err := r.Model.GenerateContent(ctx, messages, options...)
	if err == nil {
		r.last = response.Choices[0].Content
	}
	return response, err
}
