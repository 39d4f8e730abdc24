package scenario

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
)

func TestAFamiliarFailureIsFlakyButBlocks(t *testing.T) {
	scenario(t, func(p *project) {
		p.knownFlake(lateReply)
		v := p.expect(p.on("feature", fail(lateReply)), evidence.Flaky, 3)
		assert.Equal(p, evidence.ByScorer, v.DecidedBy)
		assert.Len(p, v.Proposals, 1)
		p.expect(p.on("feature", fail(lateReply)), evidence.RealDefect, 1)
		v = p.expect(p.on("other", fail(lateReply), fail(lateReply), fail(lateReply), fail(lateReply)), evidence.RealDefect, 1)
		assert.Equal(p, "It failed all 4 attempts in this run.", v.Reasons[0])
		p.expect(p.on("third", fail(lateReply), fail(wrongTotal)), evidence.RealDefect, 1)
	})
}

func TestWhatIsNoEvidenceOfAFlake(t *testing.T) {
	for name, history := range map[string]func(*project) (message string){
		"one failure on a branch and a later commit": func(p *project) string {
			p.on("other", fail(lateReply))
			p.on("other", pass())
			return lateReply
		},
		"a generic message":           func(p *project) string { p.knownFlake("exit status 1"); return "exit status 1" },
		"another failure of the test": func(p *project) string { p.knownFlake(lateReply); return wrongTotal },
		"a broken main that branches inherited": func(p *project) string {
			for _, result := range []evidence.Result{fail(lateReply), pass()} {
				for _, branch := range []string{"one", "two", "three", "four"} {
					p.on(branch, result)
				}
			}
			return lateReply
		},
		"recoveries long ago, with no proof": func(p *project) string {
			for range 2 {
				p.on("main", fail(lateReply))
				p.steady(1)
			}
			p.now = p.now.AddDate(1, 0, 0)
			return lateReply
		},
		"a fork's runs": func(p *project) string {
			for range 3 {
				run := p.run("fork:main", fail(lateReply), pass())
				run.Untrusted = true
				p.triage(run)
			}
			return lateReply
		},
		"another variant": func(p *project) string {
			run := p.run("main", fail(lateReply), pass())
			run.Variant = "windows"
			p.triage(run)
			return lateReply
		},
		"another project": func(p *project) string {
			run := p.run("main", fail(lateReply), pass())
			run.Project = "other"
			p.triage(run)
			return lateReply
		},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(p *project) {
				message := history(p)
				p.steady(2)
				p.expect(p.on("feature", fail(message)), evidence.RealDefect, 1)
			})
		})
	}
}

func TestAFamiliarFailureAmongManyNewOnesIsPartOfTheBreakage(t *testing.T) {
	p := newProject(t)
	p.knownFlake(lateReply)
	results := []evidence.Result{fail(lateReply)}
	for i := range 6 {
		results = append(results, named(fmt.Sprint("TestOther", i), fail(wrongTotal)))
	}
	verdicts := p.on("feature", results...).Verdicts
	assert.Equal(t, checkout, verdicts[6].Test(), "only the new ones are put down to the change")
	assert.Equal(t, evidence.RealDefect, verdicts[6].Label)
}

func TestReasonsTellWhoBrokeIt(t *testing.T) {
	scenario(t, func(p *project) {
		p.steady(3)
		p.on("feature", fail(wrongTotal))
		v := p.expect(p.on("feature", fail(wrongTotal)), evidence.RealDefect, 1)
		assert.Equal(p, evidence.Regression, v.Cause)
		assert.Contains(p, v.Reasons,
			"Broken by this change: it failed 2 runs in a row here, and passed in the latest run of the main branch, at c3.")

		p.on("main", fail(wrongTotal))
		v = p.expect(p.on("other", fail(wrongTotal)), evidence.RealDefect, 1)
		assert.Equal(p, evidence.AlreadyBroken, v.Cause)
		assert.Contains(p, strings.Join(v.Reasons, " "), "broke in c3..c6")
	})
}

func TestASuitesOwnFailureShowsItsCause(t *testing.T) {
	p := newProject(t)
	collection := with(named("", fail("collection failure")), func(r *evidence.Result) {
		r.Stack = "test_cart.py:1: in <module>\n    import cart\nE   ModuleNotFoundError: No module named 'cart'"
	})
	v := p.expect(p.on("main", collection), evidence.RealDefect, 1)
	assert.Equal(t, "collection failure\nModuleNotFoundError: No module named 'cart'", v.Message)
	assert.Contains(t, v.Reasons[0], "does not compile or load")
}

func TestAProofOutlivesTheHistoryWindow(t *testing.T) {
	for label, options := range map[evidence.Label][]flakewarden.Option{evidence.Flaky: nil, evidence.RealDefect: {flakewarden.WithoutRetrieval()}} {
		p := newProject(t, options...)
		first := p.run("main", fail(lateReply))
		p.triage(first)
		again := p.run("main", pass())
		again.Commit = first.Commit
		require.NoError(t, p.engine.Record(t.Context(), again))
		p.steady(210)
		p.now = p.now.AddDate(1, 0, 0)
		if v := p.on("feature", fail(lateReply)).Verdicts[0]; assert.Equal(t, label, v.Label) && label == evidence.Flaky {
			assert.Equal(t, []string{"precedent-1"}, v.Citations)
		}
	}
}

func TestAPersonsWordIsAPrecedent(t *testing.T) {
	scenario(t, func(p *project) {
		confirm := func(a *flakewarden.Assessment, label evidence.Label) {
			require.NoError(p, p.engine.Confirm(p.Context(), flakewarden.Feedback{Run: a.Run, Test: checkout, Label: label, By: "reviewer"}))
		}
		p.steady(2)
		confirm(p.on("one", fail(lateReply)), evidence.Environment)
		v := p.expect(p.on("two", named("TestRefund", fail(lateReply))), evidence.Environment, 3)
		assert.Contains(p, v.Reasons[0], "reviewer confirmed")
		p.expect(p.on("three", fail(wrongTotal)), evidence.RealDefect, 1)

		confirm(p.on("four", fail(lateReply), pass()), evidence.RealDefect)
		p.expect(p.on("five", fail(lateReply), pass()), evidence.RealDefect, 1)

		err := p.engine.Confirm(p.Context(), flakewarden.Feedback{Run: "1", Test: checkout, Label: evidence.Flaky, By: "reviewer"})
		assert.ErrorIs(p, err, evidence.ErrNotFound, "the test passed in that run")
	})
}

func TestAGreenRunNeverLoadsTheIndex(t *testing.T) {
	var embedded atomic.Int32
	p := newProject(t, flakewarden.WithEmbedder(func(context.Context, string) ([]float32, error) {
		embedded.Add(1)
		return []float32{1, 2}, nil
	}))
	p.knownFlake(lateReply)
	assert.Zero(t, embedded.Load())
	p.on("feature", fail(wrongTotal))
	assert.Positive(t, embedded.Load())
}

func TestShardsAddUpAndRepeatsChangeNothing(t *testing.T) {
	scenario(t, func(p *project) {
		first := p.run("main", fail(wrongTotal))
		first.Reports, first.ExpectedReports = []string{"a"}, 2
		second := first
		second.Reports, second.Results = []string{"b"}, []evidence.Result{pass()}

		assert.NotEmpty(p, p.triage(first).Incomplete)
		whole := p.triage(second)
		assert.Empty(p, whole.Incomplete)
		assert.Equal(p, evidence.Counts{Attempts: 2, Passed: 1, Failed: 1}, whole.Counts)
		assert.True(p, whole.Verdicts[0].Blocking, "a pass in another shard is no retry")
		assert.Empty(p, cmp.Diff(whole, p.triage(first)))

		stored, err := p.engine.Assessment(p.Context(), "", first.ID)
		require.NoError(p, err)
		assert.Empty(p, cmp.Diff(whole, stored))
	})
}

func TestSecretsAreNeitherStoredNorShownNorSent(t *testing.T) {
	secret := "ghp_" + strings.Repeat("a1B2", 9)
	var sent []byte
	p := newProject(t, flakewarden.WithClassifier(classifierFunc(func(_ context.Context, c *evidence.Case) (j evidence.Judgement, err error) {
		sent, err = json.Marshal(c)
		return evidence.Judgement{Label: evidence.RealDefect, Reasons: []string{"It used " + secret}}, err
	})))
	run := p.run("main", evidence.Result{Test: evidence.Test{Suite: "s", Name: "Test/" + secret}, Outcome: evidence.Fail, Message: secret, Stack: secret, DOMDiff: secret})
	run.Log, run.CommitMessages, run.Incomplete = secret, []string{secret}, secret
	everything := []any{p.triage(run), string(sent)}
	for stored, err := range p.engine.Store().Runs(t.Context(), evidence.RunQuery{}) {
		require.NoError(t, err)
		everything = append(everything, stored)
	}
	require.Len(t, everything, 3)
	assert.NotContains(t, fmt.Sprintf("%+v %+v %+v", everything...), secret)
	assert.Equal(t, secret, run.Results[0].Message, "the caller's run is left alone")
}

func TestJudgeRecordsNothing(t *testing.T) {
	p := newProject(t)
	a, err := p.engine.Judge(t.Context(), p.run("main", fail(lateReply), pass()))
	require.NoError(t, err)
	p.expect(a, evidence.Flaky, 0)
	for run, err := range p.engine.Store().Runs(t.Context(), evidence.RunQuery{}) {
		t.Errorf("run %q was recorded (%v)", run.ID, err)
	}
	records, err := p.engine.Store().List(t.Context(), "")
	require.NoError(t, err)
	assert.Empty(t, records)
}

func TestBadInputIsAnError(t *testing.T) {
	p := newProject(t)
	_, err := p.engine.Triage(t.Context(), p.run("main", evidence.Result{Test: checkout, Outcome: "broken"}))
	assert.ErrorContains(t, err, `the outcome is "broken"; use pass, fail or skip`)
	_, err = flakewarden.New(flakewarden.WithStore(nil))
	assert.ErrorContains(t, err, "leave its option out")
}

func TestCancellingStopsATriageAndLeaksNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // It fails if a goroutine is left behind.
		ctx, cancel := context.WithCancel(t.Context())
		p := newProject(t, flakewarden.WithClassifier(classifierFunc(func(ctx context.Context, _ *evidence.Case) (evidence.Judgement, error) {
			cancel()
			<-ctx.Done()
			return evidence.Judgement{}, ctx.Err()
		})))
		_, err := p.engine.Triage(ctx, p.run("main", fail(lateReply)))
		assert.ErrorIs(t, err, context.Canceled)
	})
}

func randomRuns(p *project, seed uint64, n int) []evidence.Run {
	random := rand.New(rand.NewPCG(seed, 0))
	runs := make([]evidence.Run, n)
	for i := range runs {
		runs[i] = p.run([]string{"main", "one", "two"}[random.IntN(3)])
		runs[i].Commit, runs[i].Variant = fmt.Sprint(runs[i].Branch, i/4), []string{"", "arm"}[random.IntN(2)]
		for _, name := range []string{"TestA", "TestB", "TestC"} {
			for random.IntN(3) == 0 {
				runs[i].Results = append(runs[i].Results, named(name, fail([]string{lateReply, wrongTotal, nilInCart}[random.IntN(3)])))
			}
			if random.IntN(4) > 0 {
				runs[i].Results = append(runs[i].Results, named(name, pass()))
			}
		}
	}
	return runs
}

func TestExportThenImportGivesTheSameVerdicts(t *testing.T) {
	for seed := range uint64(8) {
		original, imported := newProject(t), newProject(t)
		runs := randomRuns(original, seed, 40)
		for _, run := range runs[:30] {
			original.triage(run)
		}
		for run, err := range original.engine.Store().Runs(t.Context(), evidence.RunQuery{}) {
			require.NoError(t, err)
			line, err := json.Marshal(run)
			require.NoError(t, err)
			var read evidence.Run
			require.NoError(t, json.Unmarshal(line, &read))
			require.NoError(t, imported.engine.Record(t.Context(), read))
		}
		imported.now = original.now
		for _, run := range runs[30:] {
			require.Empty(t, cmp.Diff(original.triage(run), imported.triage(run)), "seed %d", seed)
		}
	}
}

func TestALargeRunIsJudgedWhole(t *testing.T) {
	scenario(t, func(p *project) {
		results := func(retry bool) (all []evidence.Result) {
			for i := range 12_000 {
				name := fmt.Sprint("Test", i)
				if i%50 == 0 {
					all = append(all, named(name, fail(lateReply)))
				}
				if i%50 != 0 || retry {
					all = append(all, named(name, pass()))
				}
			}
			return all
		}
		p.expect(p.on("main", results(true)...), evidence.Flaky, 0)
		a := p.on("feature", results(false)...)
		p.expect(a, evidence.Flaky, 3) // A defect would come first.
		assert.Len(p, a.Verdicts, 240)
	})
}

func TestAnEngineIsSafeForConcurrentUse(t *testing.T) {
	p := newProject(t)
	var group sync.WaitGroup
	for _, run := range randomRuns(p, 1, 40) {
		group.Go(func() {
			a, err := p.engine.Triage(t.Context(), run)
			if assert.NoError(t, err) {
				assert.Len(t, a.Verdicts, len(run.Failed()))
			}
		})
	}
	group.Wait()
}

func TestARunIDThatComesAgainWithAnotherCommitIsKeptApart(t *testing.T) {
	rule(t, func(p *project) {
		reused := func(commit string, results ...evidence.Result) *flakewarden.Assessment {
			run := p.run("main", results...)
			run.ID, run.Commit = "nightly", commit
			return p.triage(run)
		}
		require.Equal(p, "nightly", reused("old", pass()).Run)

		empty := reused("new")
		assert.Equal(p, "nightly@new", empty.Run)
		assert.Equal(p, flakewarden.Red, empty.Status, "the old commit's pass stood in for no results")

		shard := reused("new", fail(wrongTotal))
		assert.Equal(p, "nightly@new", shard.Run)
		assert.Equal(p, evidence.Counts{Attempts: 1, Failed: 1}, shard.Counts)
		assert.Equal(p, flakewarden.Green, reused("old", pass()).Status)
	})
}

func TestARunDatedInTheFutureIsNotTheLatest(t *testing.T) {
	ahead := func(p *project, result evidence.Result) {
		run := p.run("main", result)
		run.Time = run.Time.AddDate(1, 0, 0)
		p.triage(run)
	}
	undated := func(p *project) *flakewarden.Assessment {
		run := p.run("main", fail(lateReply))
		run.Time = time.Time{}
		return p.triage(run)
	}
	scenario(t, func(p *project) {
		p.knownFlake(lateReply)
		ahead(p, pass())
		p.expect(undated(p), evidence.Flaky, 3)
		undated(p)
		p.expect(undated(p), evidence.RealDefect, 1)
	})
	scenario(t, func(p *project) {
		ahead(p, fail(lateReply))
		p.knownFlake(lateReply)
		p.expect(undated(p), evidence.Flaky, 3)
	})
}
