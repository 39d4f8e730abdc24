package testmanager

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/render"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/uipathapi"
)

// Published counts what a call changed in Test Manager.
type Published struct {
	// Labels counts those added and those removed.
	Labels      int `json:"labels"`
	Attachments int `json:"attachments"`
	Defects     int `json:"defects"`
}

// Publish writes an assessment from [Project.Triage] back. Each failed test's log
// gets the label flakewarden-real-defect, flakewarden-flaky or
// flakewarden-environment, and an attachment with the reasons. Real defects that
// fail alike get one defect, and no other until the test has passed again.
//
// Publishing again changes nothing. A write that fails does not stop those of other
// kinds, and what was done is counted even with an error.
func (p *Project) Publish(ctx context.Context, a *flakewarden.Assessment) (done Published, err error) {
	s, err := p.begin(ctx)
	if err != nil {
		return done, err
	}
	known, version, err := record.Get[seen](ctx, s.engine.Store(), s.key("execution", a.Run))
	if err != nil {
		return done, err
	} else if version == 0 {
		return done, fmt.Errorf("run %q was not read from Test Manager project %s: %w",
			a.Run, p.config.Prefix, evidence.ErrNotFound)
	}
	unlogged := func(v evidence.Verdict) bool { return known.Failures[testKey(v.Test())].Log == "" }
	verdicts := slices.DeleteFunc(slices.Clone(a.Verdicts), unlogged)
	labels := map[string]string{}
	for _, v := range verdicts {
		labels[known.Failures[testKey(v.Test())].Log] = labelPrefix + strings.ReplaceAll(string(v.Label), "_", "-")
	}
	var labelErr, attachErr, defectErr error
	done.Labels, labelErr = s.setLabels(ctx, s.key("labels", a.Run), logObject, labels)
	done.Attachments, attachErr = each(verdicts, func(v evidence.Verdict) (bool, error) {
		return s.attach(ctx, a, v, known.Failures[testKey(v.Test())])
	})
	if !p.config.NoDefects {
		done.Defects, defectErr = each(render.Breakages(verdicts), func(group []evidence.Verdict) (bool, error) {
			return s.fileDefect(ctx, a, group, known)
		})
	}
	return done, errors.Join(labelErr, attachErr, defectErr)
}

// each counts the writes that were made, and gives up once a few have failed.
func each[T any](all []T, write func(T) (bool, error)) (made int, err error) {
	const maxFailures = 3
	var errs []error
	for _, one := range all {
		wrote, err := write(one)
		if wrote {
			made++
		}
		if err != nil {
			if errs = append(errs, err); len(errs) == maxFailures {
				break
			}
		}
	}
	return made, errors.Join(errs...)
}

// attach uploads one rationale for each label that an attempt gets. Mere changes of wording add none.
func (s *session) attach(ctx context.Context, a *flakewarden.Assessment, v evidence.Verdict, f failure) (bool, error) {
	digest := record.Digest(f.Log, fmt.Sprint(f.RunID, v.Label, v.Blocking))
	name := "flakewarden-" + digest[:8] + ".md"
	_, created, err := uipathapi.Once{
		Records: s.engine.Store(), Key: s.key("attachment", digest), Now: s.config.Now(),
		Find: func(ctx context.Context, _ string) (string, error) {
			if found, err := lists(ctx, s.writer, s.path("attachments", logObject, f.Log, "all"), name); !found {
				return "", err
			}
			return name, nil
		},
		Create: func(ctx context.Context) (string, error) {
			const limit = 32 << 10
			alone := *a
			alone.Verdicts = []evidence.Verdict{v}
			// The headline would count this verdict as if it were the run's only one.
			_, rationale, _ := strings.Cut(render.Markdown(&alone, limit), "\n")
			return name, s.upload(ctx, f.Log, name, "## flakewarden\n"+rationale)
		},
	}.Do(ctx)
	if err != nil {
		return created, fmt.Errorf("attach the reasons for %s: %w", v.Test(), err)
	}
	return created, nil
}

func (s *session) upload(ctx context.Context, logID, name, content string) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	// Writing to a buffer cannot fail.
	_ = form.WriteField("objectType", logObject)
	file, _ := form.CreateFormFile("file", name)
	_, _ = file.Write([]byte(content))
	_ = form.Close()
	return s.writer.Do(ctx, uipathapi.Request{
		Method: http.MethodPost, Path: s.path("attachments", logObject, logID, "upload"),
		Body: body.Bytes(), ContentType: form.FormDataContentType(), Creates: true,
	}, nil)
}

// lists reports whether a listing has the word as a JSON string. That holds whatever
// its fields are called, which no source says.
func lists(ctx context.Context, client *uipathapi.Client, path, word string) (bool, error) {
	var listing []byte
	err := client.Get(ctx, path, nil, &listing)
	return bytes.Contains(listing, []byte(`"`+word+`"`)), err
}

// fileDefect files one defect for a group that failed alike, unless any of it has one.
func (s *session) fileDefect(
	ctx context.Context, a *flakewarden.Assessment, group []evidence.Verdict, known seen,
) (bool, error) {
	if group[0].Label != evidence.RealDefect {
		return false, nil
	}
	keys, err := s.breakages(ctx, a, group)
	if err != nil {
		return false, err
	}
	first := 0
	for i, key := range keys {
		if _, err := s.engine.Store().Get(ctx, key); err == nil {
			first = i
			break
		} else if !errors.Is(err, evidence.ErrNotFound) {
			return false, err
		}
	}
	f := known.Failures[testKey(group[first].Test())]
	l, err := s.log(ctx, f.Log)
	if err != nil || l.Result.Is("Passed") { // It has since been fixed, or a person has passed it.
		return false, err
	}
	_, created, err := uipathapi.Once{
		Records: s.engine.Store(), Key: keys[first], Now: s.config.Now(), Place: f.Log,
		Find: func(ctx context.Context, logID string) (string, error) {
			l, err := s.log(ctx, logID)
			if strings.Trim(l.DefectID, "0-") == "" { // .NET may write no ID as all zeros.
				return "", err
			}
			return l.DefectID, err
		},
		Create: func(ctx context.Context) (string, error) { return "filed", s.createDefect(ctx, a.Run, &l) },
	}.Do(ctx)
	if err != nil {
		return created, fmt.Errorf("create the defect for %s: %w", group[first].Test(), err)
	}
	return created, nil
}

// breakages returns a key for each verdict, which stays the same from one execution
// to the next until the test passes or fails in another way.
func (s *session) breakages(
	ctx context.Context, a *flakewarden.Assessment, group []evidence.Verdict,
) (keys []string, err error) {
	query := evidence.HistoryQuery{Project: a.Project, Until: a.Time}
	for _, v := range group {
		query.Tests = append(query.Tests, v.Test())
	}
	histories, err := history.Read(ctx, s.engine.Store(), query)
	if err != nil {
		return nil, err
	}
	for i, v := range group {
		lastPass := ""
		for _, o := range histories[i] {
			if o.Run.ID != a.Run && o.Run.Branch == a.Branch && o.Passed() && !o.Failed() {
				lastPass = o.Run.ID
			}
		}
		keys = append(keys, s.key("defect", record.Digest(testKey(v.Test()), v.Signature, lastPass)))
	}
	return keys, nil
}

func (s *session) createDefect(ctx context.Context, executionID string, l *caseLog) error {
	body := map[string]string{"testExecutionId": executionID, "testCaseId": l.caseID(), "linkToTestCaseLog": l.DetailLink}
	if l.DetailLink == "" {
		body["linkToTestCaseLog"] = s.writer.Address(s.path("testcaselogs", l.ID))
	}
	if l.VariationID != "" {
		body["variationId"] = l.VariationID
	}
	return s.writer.Create(ctx, s.path("defects"), body, nil)
}
