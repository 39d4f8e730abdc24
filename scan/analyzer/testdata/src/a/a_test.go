package a

import (
	"os"
	"testing"
	"time"
)

func TestA(t *testing.T) {
	t.Log(os.Setenv("A", "1")) // want `environment \(medium\): .*use t.Setenv`
	time.Sleep(time.Second)    // flakewarden:ignore sleep
	t.Log(time.Now())
}
