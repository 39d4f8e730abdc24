package testmanager

import (
	"context"
	"errors"
	"slices"

	"github.com/flakewarden/flakewarden/adapters/uipath"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/uipathapi"
)

// checklist tries calls until one that the rest depend on gives nothing to go on.
type checklist struct {
	probes  []uipath.Probe
	stopped string
}

func (c *checklist) try(name string, optional bool, call func() error) {
	probe := uipath.Probe{Name: name, Optional: optional, Untried: c.stopped}
	if c.stopped == "" {
		if err := call(); err != nil {
			probe.Error = redact.Secrets(err.Error())
			c.stopIf(!optional, "an earlier call failed")
		}
	}
	c.probes = append(c.probes, probe)
}

func (c *checklist) stopIf(stop bool, why string) {
	if stop && c.stopped == "" {
		c.stopped = why
	}
}

// Check tries each read-only call that the project makes, on its latest finished
// execution. It changes nothing, in Test Manager or in the store.
func (p *Project) Check(ctx context.Context) []uipath.Probe {
	var (
		c    checklist
		s    *session
		e    execution
		logs []caseLog
	)
	c.try("sign in to read", false, func() error { return p.reader.SignIn(ctx) })
	c.try("sign in to publish", true, func() error { return p.writer.SignIn(ctx) })
	c.try("find the project", false, func() (err error) { s, err = p.begin(ctx); return err })
	c.try("list executions", false, func() (err error) { e, err = s.latestFinished(ctx); return err })
	c.stopIf(e.ID == "", "the project has no finished execution")
	c.try("read an execution", false, func() (err error) { _, err = s.execution(ctx, e.ID); return err })
	c.try("list its logs", false, func() (err error) { logs, err = s.logs(ctx, e.ID); return err })
	c.stopIf(len(logs) == 0, "the latest execution has no log")
	l := &caseLog{}
	if len(logs) > 0 {
		l = &logs[max(0, slices.IndexFunc(logs, func(l caseLog) bool { return l.outcome() == evidence.Fail }))]
	}
	c.try("read a log", false, func() (err error) { _, err = s.log(ctx, l.ID); return err })
	c.try("read its assertions", true, func() (err error) { _, err = s.failedAssertions(ctx, l); return err })
	c.try("read its robot logs", true, func() (err error) { _, err = s.robotErrors(ctx, e.ID, l); return err })
	c.try("list its labels", true, func() error {
		return s.labeller.Get(ctx, s.path("objectlabels", logObject, l.ID, "all"), nil, nil)
	})
	c.try("list its attachments", true, func() error {
		return s.writer.Get(ctx, s.path("attachments", logObject, l.ID, "all"), nil, nil)
	})
	return c.probes
}

func (s *session) latestFinished(ctx context.Context) (found execution, err error) {
	path := s.path("testexecutions")
	var malformed error
	err = uipathapi.Pages(ctx, s.reader, path, newestFirst(), func(page []execution) bool {
		for _, e := range page {
			if malformed = e.check(path); malformed == nil && e.over(s.config.Now()) {
				found = e
			}
			if malformed != nil || found.ID != "" {
				return false
			}
		}
		return true
	})
	return found, errors.Join(err, malformed)
}
