package testsource

import (
	"io/fs"
	"syscall"
	"time"
)

// changeTime returns when a file last changed. Unlike its modification time, no program can set that back.
func changeTime(info fs.FileInfo) time.Time {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return time.Unix(stat.Ctim.Unix())
	}
	return info.ModTime()
}
