package cart

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"

	"example.com/shop/plan"

	"github.com/flakewarden/flakewarden/rerun/flaketest"
)

func TestMain(m *testing.M) { os.Exit(flaketest.Main(m)) }

var currency = "EUR"

func TestFirst(t *testing.T) {
	fmt.Println("printed by a test that passes")
	t.Log("logged by a test that passes")
	if plan.Due("pollute") {
		currency = "USD"
	}
}

func TestLock(t *testing.T) {
	if plan.Due("lock") {
		t.Fatal("LockTimeout: the lock was not released")
	}
}

func TestCurrency(t *testing.T) {
	if currency != "EUR" {
		t.Errorf("got %s, want EUR", currency)
	}
}

func TestTotal(t *testing.T) {
	if plan.Due("total") || Total(3) != 2997 {
		t.Error("got 2996 cents, want 2997")
	}
}

func TestItems(t *testing.T) {
	t.Parallel()
	for _, item := range []string{"book", "pen"} {
		t.Run(item, func(t *testing.T) {
			t.Parallel()
			if plan.Due(item) {
				t.Errorf("QueueError: no %s came", item)
			}
		})
	}
}

func TestPanic(t *testing.T) {
	t.Run("inner", func(*testing.T) {
		if plan.Due("panic") {
			var prices map[string]int
			prices["book"] = 1
		}
	})
	if plan.Due("goroutine") {
		go panic("the worker broke")
		select {}
	}
}

func TestGenerated(t *testing.T) {
	if _, err := os.Stat("prices.txt"); err != nil && plan.Due("generate") {
		_ = os.WriteFile("prices.txt", []byte("book 999\n"), 0o600)
		t.Fatal("the price list was stale, and is written now")
	}
}

func TestRace(*testing.T) {
	if plan.Due("race") {
		var n int
		var both sync.WaitGroup
		both.Go(func() { n++ })
		both.Go(func() { n++ })
		both.Wait()
	}
}

func TestHelperProcess(t *testing.T) {
	if os.Getenv("HELPER") != "" {
		fmt.Print("helped")
		os.Exit(7)
	}
	if !plan.Due("helper") {
		return
	}
	helper := exec.Command(os.Args[0], "-test.run=^TestHelperProcess$")
	helper.Env = []string{"HELPER=1"}
	if out, _ := helper.Output(); string(out) != "helped" || helper.ProcessState.ExitCode() != 7 {
		t.Errorf("the helper said %q", out)
	}
}

func TestLast(t *testing.T) {
	if plan.Due("last") || Tax(100) != 20 {
		t.Error("got a tax of 19, want 20")
	}
}
