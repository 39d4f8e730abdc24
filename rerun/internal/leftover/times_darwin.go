package leftover

import (
	"io/fs"
	"syscall"
	"time"
)

func accessAndChange(info fs.FileInfo) (accessed, changed time.Time) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return time.Unix(stat.Atimespec.Unix()), time.Unix(stat.Ctimespec.Unix())
	}
	return time.Time{}, time.Time{}
}

func birth(_ string, info fs.FileInfo) time.Time {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return time.Unix(stat.Birthtimespec.Unix())
	}
	return time.Time{}
}
