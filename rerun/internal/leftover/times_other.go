//go:build !linux && !darwin

package leftover

import (
	"io/fs"
	"time"
)

// Here only the time of the last write is trusted: any file may have been read, and none is known to be new.

func accessAndChange(fs.FileInfo) (accessed, changed time.Time) { return time.Time{}, time.Time{} }

func birth(string, fs.FileInfo) time.Time { return time.Time{} }
