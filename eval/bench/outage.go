//go:build unix

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/synth"
)

// freshTriage is the triage of the run into a new store.
func (b *bench) freshTriage(name, file string, run evidence.Run, more ...string) work {
	store, report := b.path("fresh.db"), b.path(file)
	return work{name, func(ctx context.Context) (cost, error) {
		if err := writeReport(report, run); err != nil {
			return cost{}, err
		}
		if err := os.RemoveAll(store); err != nil {
			return cost{}, err
		}
		return b.triage(ctx, store, report, run, more...)
	}}
}

// outage returns a run in which 500 tests fail, each with a trace of that many frames in the given layout.
func outage(layout string, frames int) evidence.Run {
	run := synth.Run(0, 500, 1)
	for i := range run.Results {
		var trace strings.Builder
		for depth := range frames {
			number := depth
			if depth == frames-1 { // The outermost frame is the test's own, so that no two traces are the same.
				number = 1000 + i
			}
			fmt.Fprintf(&trace, "\n"+layout, number)
		}
		run.Results[i].Message = "ConnectException: Connection refused: db.internal:5432"
		run.Results[i].Stack = trace.String()
	}
	return run
}

func (b *bench) longTraces(ctx context.Context) error {
	for _, l := range []struct{ name, layout string }{
		{"Java", "\tat com.example.shop.persistence.OrderRepository.load%d(OrderRepository.java:%[1]d)"},
		{"Spring", "\tat org.springframework.test.context.cache.ContextLoaderDelegate.load%d(Delegate.java:%[1]d)"},
		{"Node", "    at Connection.load%d (/srv/example/apps/shop/src/db/connection.js:%[1]d:17)"},
		{"Python", "  File \"/srv/example/apps/shop/src/db/pool.py\", line %d, in load%[1]d\n    return self.connect(%[1]d)"},
		{"Go", "example.com/shop/db.(*Conn).load%d(0xc000123456)\n\t/srv/example/apps/shop/db/conn.go:%[1]d +0x1d"},
		{".NET", "   at Shop.Persistence.Orders.Load%d(String id) in /srv/example/apps/shop/Orders.cs:line %[1]d"},
	} {
		deep := func(frames int) work {
			name := fmt.Sprintf("500 failures, %s traces of %d frames", l.name, frames)
			return b.freshTriage(name, "outage.xml", outage(l.layout, frames), "--changed-file", "README.md")
		}
		short, long, err := b.compare(ctx, deep(1), deep(100))
		if err != nil {
			return err
		}
		b.ratios(long, short, 3)
	}
	return nil
}

// flakyCheckout is the triage of that many tests in one file of a checkout, of which one in 20 flakes.
func (b *bench) flakyCheckout(ctx context.Context, tests int) (work, error) {
	dir := b.path(fmt.Sprint("checkout-", tests))
	source := bytes.NewBufferString("package shop\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\n")
	report := bytes.NewBufferString(`{"Package":"shop","Action":"start"}` + "\n")
	for i := range tests {
		event := func(action, output string) {
			fmt.Fprintf(report, `{"Package":"shop","Action":%q,"Test":"Test%d","Output":%q}`+"\n", action, i, output)
		}
		fmt.Fprintf(source, "func Test%d(t *testing.T) {\n\ttime.Sleep(time.Second)\n\tt.Log(%[1]d)\n}\n", i)
		if i%20 == 0 {
			event("run", "")
			event("output", fmt.Sprintf("    a_test.go:%d: lock not released\n", 9+4*i))
			event("fail", "")
		}
		event("run", "")
		event("pass", "")
	}
	report.WriteString(`{"Package":"shop","Action":"fail"}` + "\n")
	if err := quietly(exec.CommandContext(ctx, "git", "init", "--quiet", dir)); err != nil {
		return work{}, err
	}
	files := map[string][]byte{"go.mod": []byte("module shop\n"), "a_test.go": source.Bytes(), "r.json": report.Bytes()}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil {
			return work{}, err
		}
	}
	commit := exec.CommandContext(ctx, "sh", "-c",
		"git add . && git -c user.name=bench -c user.email=a@example.com commit --quiet --message start")
	commit.Dir, commit.Env = dir, b.environment()
	return work{fmt.Sprintf("%d tests in one file, 5%% flaky", tests), func(ctx context.Context) (cost, error) {
		if err := os.RemoveAll(b.path("fresh.db")); err != nil {
			return cost{}, err
		}
		if err := b.installFlakewarden(ctx); err != nil {
			return cost{}, err
		}
		return b.command(ctx, dir, b.flakewarden, "triage", "r.json", "--db", b.path("fresh.db"))
	}}, quietly(commit)
}

func (b *bench) moreFlakes(ctx context.Context) error {
	small, err := b.flakyCheckout(ctx, 1000)
	if err != nil {
		return err
	}
	large, err := b.flakyCheckout(ctx, 10_000)
	if err != nil {
		return err
	}
	return b.growth(ctx, small, large, 10)
}
