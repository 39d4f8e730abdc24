package leftover

import (
	"cmp"
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// headSize is how much of a file is compared to tell whether it was only added to.
const headSize = 64 << 10

// File is one that an attempt wrote or deleted, or a folder that it made.
type File struct {
	// Name is its path from the watched root, with forward slashes.
	Name string
	// Movable says that it is new, and ignored by git or an empty folder, so that it is nobody's work.
	Movable bool

	root                         string
	kind                         kind
	inCheckout, tracked, deleted bool
	provided                     bool // git ignores it, and it was there at the start
	mayBeOthers                  bool // it is untracked, and may be the work of whatever else runs in the checkout

	info fs.FileInfo
	born time.Time
	head [sha256.Size]byte
	// unread is the access time that it keeps until it is read. It is zero where reads leave no trace.
	unread time.Time
	// observed is what the execution that was observed did with it.
	observed use
}

// Path returns the file's absolute path.
func (f *File) Path() string { return filepath.Join(f.root, filepath.FromSlash(f.Name)) }

// examine reads the file's start, and so learns too whether reads leave a trace.
func (f *File) examine() {
	if !f.info.Mode().IsRegular() {
		return
	}
	past := f.info.ModTime().Add(-time.Hour).Truncate(time.Second)
	wasSet := f.setAccessTime(past)
	head := f.readHead()
	f.head = sha256.Sum256(head)
	f.kind = cmp.Or(kindOfContent(head), f.kind)
	if info, err := os.Lstat(f.Path()); err == nil && wasSet {
		if accessed, _ := accessAndChange(info); accessed.After(past) {
			f.unread = past
		}
	}
}

// setAccessTime to one before the last write makes the next read show, even where such updates are saved on.
func (f *File) setAccessTime(t time.Time) bool { return os.Chtimes(f.Path(), t, time.Time{}) == nil }

func (f *File) readHead() []byte {
	file, err := os.Open(f.Path())
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, min(f.info.Size(), headSize)))
	return head
}

// use is what an attempt did with a file that an earlier one left.
type use struct {
	read, mayHaveRead            bool
	rewritten, appended, changed bool
}

// useSinceObserved is for an attempt that began after the file was found.
func (f *File) useSinceObserved() use {
	now, err := os.Lstat(f.Path())
	if err != nil || !now.Mode().IsRegular() {
		return use{mayHaveRead: true, changed: err != nil}
	}
	accessed, _ := accessAndChange(now)
	replaced := !os.SameFile(f.info, now) || !birth(f.Path(), now).Equal(f.born)
	traced := !f.unread.IsZero() && !replaced
	u := use{read: traced && accessed.After(f.unread), rewritten: !now.ModTime().Equal(f.info.ModTime())}
	u.mayHaveRead = u.read || !traced
	if u.rewritten {
		sameHead := sha256.Sum256(f.readHead()) == f.head
		u.appended = sameHead && now.Size() > f.info.Size()
		u.changed = !sameHead || now.Size() != f.info.Size()
	}
	return u
}

// useWhenFound is for a retry within the execution that wrote the file.
func (f *File) useWhenFound() use {
	accessed, _ := accessAndChange(f.info)
	read := accessed.After(f.info.ModTime())
	return use{read: read, mayHaveRead: read || f.kind == unknown || f.tracked || f.unread.IsZero()}
}

// canHavePrepared reports whether the file can be why a test passed, after failing with that text.
func (f *File) canHavePrepared(u use, failure string) bool {
	if f.kind == newFolder {
		return f.wasMissed(failure)
	}
	expected := f.tracked || baselineWord.MatchString(f.Name)
	named := strings.Contains(failure, path.Base(f.Name))
	switch {
	case f.mayBeOthers && !u.mayHaveRead && !named:
		return false
	case f.kind == artifact && u.read && !u.changed:
		return true
	case f.kind == artifact, f.kind == product:
		return u.mayHaveRead && (expected || named) && !u.appended || u.read && f.Movable
	case f.kind != unknown:
		return u.mayHaveRead && expected && !u.appended
	case u.rewritten && !u.mayHaveRead:
		return false // Every attempt writes it, and none reads it.
	case expected:
		return true
	case u.appended:
		return false // It is a log, whatever its name.
	case f.provided && u.changed:
		return false // It is a database or the like, which an earlier step made for the tests to work in.
	case !f.inCheckout:
		// Any folder may hold files that have nothing to do with the project. A baseline is read, and then stays.
		return u.mayHaveRead && !u.changed
	}
	return true
}

// Files are in the order of their names.
type Files []*File

func (all Files) sorted() Files {
	slices.SortFunc(all, func(a, b *File) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

func (all Files) where(keep func(*File) bool) Files {
	return slices.DeleteFunc(slices.Clone(all), func(f *File) bool { return !keep(f) })
}

// Observe notes what becomes of the files until stop is called, which is around one execution of the tests.
func (all Files) Observe() (stop func()) {
	for _, f := range all {
		if !f.unread.IsZero() && !f.setAccessTime(f.unread) {
			f.unread = time.Time{}
		}
	}
	return func() {
		for _, f := range all {
			f.observed = f.useSinceObserved()
		}
	}
}

// Used returns those that can have prepared a pass in the execution that was
// observed. The text is what the tests said when they failed.
func (all Files) Used(failure string) Files {
	return all.where(func(f *File) bool { return f.deleted || f.canHavePrepared(f.observed, failure) })
}

// UsedWithin is the same for a framework's own retry, in the execution that wrote them.
func (all Files) UsedWithin(failure string) Files {
	return all.where(func(f *File) bool { return f.deleted || f.canHavePrepared(f.useWhenFound(), failure) })
}

// Without returns those that are not among the others.
func (all Files) Without(others Files) Files {
	names := setOf(others.Names())
	return all.where(func(f *File) bool { return !names[f.Name] })
}

// Names returns their names.
func (all Files) Names() (names []string) {
	for _, f := range all {
		names = append(names, f.Name)
	}
	return names
}

// Reports returns the paths of the test and coverage reports among them.
func (all Files) Reports() (paths []string) {
	for _, f := range all {
		if f.kind == testReport && !f.tracked && !baselineWord.MatchString(f.Name) {
			paths = append(paths, f.Path())
		}
	}
	return paths
}
