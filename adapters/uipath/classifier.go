package uipath

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/grounding"
	"github.com/flakewarden/flakewarden/internal/uipathapi"
)

// maxArguments is the most that Orchestrator takes as a job's input.
const maxArguments = 10_000

// ClassifierConfig holds a Classifier's settings. It needs a Tenant and an Agent.
type ClassifierConfig struct {
	Tenant Tenant
	// Agent is the name of the agent's process in the tenant's folder.
	Agent string
	// Timeout bounds each job, its wait for a robot included. The default is four
	// minutes, which leaves time to stop the job before the engine stops waiting.
	Timeout time.Duration
	// Logger is told of calls that are tried again.
	Logger *slog.Logger
}

// Classifier judges each case in one Orchestrator job of a deployed agent, made
// from the prompt and schemas in this package's agent folder. It is a
// flakewarden.Classifier, and is safe for concurrent use.
//
// The agent is trusted no more than any language model: it clears a failure only
// by citing a fact that the engine established.
type Classifier struct {
	runner  jobRunner
	timeout time.Duration
}

// NewClassifier returns a classifier. It asks for the scope OR.Jobs and, only if an
// output comes as a file, for OR.Folders.Read.
func NewClassifier(config ClassifierConfig) (*Classifier, error) {
	if strings.TrimSpace(config.Agent) == "" {
		return nil, errors.New("name the agent's process in Orchestrator")
	}
	if config.Timeout < 0 {
		return nil, errors.New("the agent's time-out cannot be negative")
	}
	jobs, err := uipathapi.Orchestrator(uipathapi.Config(config.Tenant), config.Logger, "OR.Jobs")
	if err != nil {
		return nil, err
	}
	runner := jobRunner{process: strings.TrimSpace(config.Agent), jobs: jobs}
	return &Classifier{runner: runner, timeout: cmp.Or(config.Timeout, 4*time.Minute)}, nil
}

// Classify runs the agent on the case's facts, shortened to fit a job's input. A job
// that faults, is stopped, takes too long or answers amiss is an error, which the
// engine turns into a real defect.
func (c *Classifier) Classify(ctx context.Context, subject *evidence.Case) (evidence.Judgement, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	facts := grounding.Evidence(subject, maxArguments, func(facts string) int { return len(agentInput(facts)) })
	output, err := c.runner.run(ctx, agentInput(facts))
	if err != nil {
		return evidence.Judgement{}, fmt.Errorf("agent %s: %w", c.runner.process, err)
	}
	return grounding.ParseReply(string(output), subject)
}

func agentInput(facts string) string {
	input, _ := json.Marshal(map[string]string{"evidence": facts}) // Strings always encode.
	return string(input)
}

// Check tries each read-only call that the classifier makes, and looks for the
// agent, which needs the scope OR.Execution.Read. It starts no job.
func (c *Classifier) Check(ctx context.Context) []Probe {
	signIn := probe("sign in", c.runner.jobs.SignIn(ctx))
	if signIn.Error != "" {
		return []Probe{signIn}
	}
	jobs, err := uipathapi.Rows[job](ctx, c.runner.jobs, jobsPath, url.Values{"$top": {"1"}})
	listing, read := probe("list jobs", err), Probe{Name: "read a job", Untried: "no job was listed"}
	if len(jobs) > 0 {
		_, err = c.runner.get(ctx, jobs[0].ID)
		read = probe(read.Name, err)
	}
	return []Probe{signIn, listing, read, c.findAgent(ctx)}
}

func (c *Classifier) findAgent(ctx context.Context) Probe {
	type release struct{ Name string }
	name := c.runner.process
	client := c.runner.jobs.WithScopes("OR.Execution.Read")
	releases, err := uipathapi.Rows[release](ctx, client, "/odata/Releases", uipathapi.Equals("Name", name))
	found := probe("find the agent", err)
	found.Optional = err != nil
	isAgent := func(r release) bool { return strings.EqualFold(r.Name, name) }
	if err == nil && !slices.ContainsFunc(releases, isAgent) {
		found.Error = fmt.Sprintf("the folder has no process named %q", name)
	}
	return found
}
