package testsource

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Dir is [os.DirFS], but opens nothing through a link that leads out of the folder.
func Dir(root string) fs.FS { return dir{os.DirFS(root).(fs.ReadLinkFS), root} }

type dir struct {
	fs.ReadLinkFS
	root string
}

func (d dir) Open(name string) (fs.File, error) {
	file, err := os.OpenInRoot(d.root, filepath.FromSlash(name))
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Stat opens nothing, since opening a pipe can block.
func (d dir) Stat(name string) (fs.FileInfo, error) { return fs.Stat(d.ReadLinkFS, name) }

// ReadFile reads a regular file of at most limit bytes. A report can name any
// path, and a link could lead anywhere, and a pipe or a device never end.
func ReadFile(fsys fs.FS, name string, limit int64) ([]byte, error) {
	info, err := fs.Lstat(fsys, name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", name)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s is larger than %d MiB", name, limit>>20)
	}
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, info.Size()))
}
