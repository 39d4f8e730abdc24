package rerun

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/rerun/internal/process"
)

// remote is the other host.
type remote struct {
	prefix []string
	// reparses says that the prefix joins its arguments and gives them to a shell,
	// as ssh does, and does not pass them on as they are, as docker does.
	reparses bool
	name     string
}

func (*remote) scratch() string { return "/tmp/flakewarden-" + rand.Text() }

func (r *remote) shell(script string) []string {
	if r.reparses {
		return slices.Concat(r.prefix, []string{"exec sh -c " + quote(script)})
	}
	return slices.Concat(r.prefix, []string{"sh", "-c", script})
}

// connect finds out how the prefix treats its arguments, and where it leads.
func (x *executor) connect(ctx context.Context) error {
	r := &remote{prefix: x.Elsewhere}
	echoed, err := x.ask(ctx, slices.Concat(r.prefix, []string{"echo", "'hello'"}))
	if err != nil {
		return err
	}
	r.reparses = echoed == "hello"
	name, err := x.ask(ctx, r.shell("uname -n"))
	if err != nil {
		return err
	}
	// The prefix itself may hold a secret, so only its program is recorded.
	r.name = text.Line(name, 100) + " (" + filepath.Base(r.prefix[0]) + ")"
	x.remote = r
	return nil
}

// ask returns the last line that a command prints, which follows any banner.
func (x *executor) ask(ctx context.Context, args []string) (string, error) {
	var answer, complaint []byte
	status, err := process.Run(ctx, process.Spec{
		Args: args, Dir: x.Dir,
		Stdout: func(r io.Reader) { answer, _ = io.ReadAll(io.LimitReader(r, 1<<20)) },
		Stderr: func(r io.Reader) { complaint, _ = io.ReadAll(io.LimitReader(r, 1<<20)) },
	}, func() os.Signal { return stopSignal(ctx) })
	if err == nil && status != 0 {
		err = fmt.Errorf("%s exited with status %d: %s", args[0], status, text.Line(string(complaint), 300))
	}
	if err != nil {
		return "", fmt.Errorf("the other host cannot be reached: %w", err)
	}
	answer = bytes.TrimSpace(answer)
	return string(answer[bytes.LastIndexByte(answer, '\n')+1:]), nil
}

func (x *executor) runThere(ctx context.Context, job Job, command Command, local string) (Output, error) {
	// The script watches this pipe, and ends its tests when the pipe closes.
	lifeline, hold, err := os.Pipe()
	if err != nil {
		return Output{}, err
	}
	defer lifeline.Close()
	defer hold.Close()
	fmt.Fprintln(hold)

	files := &returnedFiles{marker: "flakewarden-report-" + rand.Text(), folder: local}
	spec := process.Spec{Args: x.remote.shell(x.script(job, command, files.marker)), Dir: x.Dir, Stdin: lifeline}
	out, err := x.stream(ctx, spec, command, local, func(r io.Reader) io.Reader {
		files.in = bufio.NewReader(r)
		return files
	})
	out.Reports = append(out.Reports, files.paths...)
	return out, err
}

// script runs the command, then prints each report that it wrote after a line that holds the marker.
func (x *executor) script(job Job, command Command, marker string) string {
	var s strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&s, format+"\n", args...) }
	line(`d=%s; mkdir -m 700 "$d" || exit 125`, quote(job.Scratch))
	line(`trap 'rm -rf "$d"' EXIT; trap 'exit 143' HUP INT TERM PIPE; : >"$d/started"`)
	if x.ElsewhereDir != "" {
		line("cd %s || exit 125", quote(x.ElsewhereDir))
	} else {
		line("cd %s 2>/dev/null", quote(filepath.ToSlash(x.Dir)))
	}
	for _, name := range slices.Sorted(maps.Keys(command.Files)) {
		line(`printf %%s %s >"$d"/%s`, quote(command.Files[name]), quote(name))
	}
	// Without the first line, the prefix does not pass standard input on, and its end means nothing.
	line(`exec 3<&0; { read -r _ && cat && kill -s TERM -- -$$; } <&3 >/dev/null 2>&1 &`)
	line("env %s </dev/null 3<&-; status=$?", quote(slices.Concat(command.environment(), command.Args)...))
	for _, pattern := range command.Reports {
		line(`find %s -type f -exec sh -c 'for f; do printf "\n%%s\n" "$0"; cat "$f"; done' %s {} + 2>/dev/null`,
			findArguments(pattern, job.Scratch), marker)
	}
	line("exit $status")
	return s.String()
}

func findArguments(pattern, scratch string) string {
	pattern = path.Clean(filepath.ToSlash(pattern))
	if !path.IsAbs(pattern) {
		pattern = "./" + pattern
	}
	base, _ := doublestar.SplitPattern(pattern)
	pattern = strings.ReplaceAll(pattern, "**/", "*") // To find, a star spans folders.
	arguments := quote("-H", base, "(", "-path", pattern)
	for _, ending := range []string{".xml", ".json", ".jsonl", ".trx"} {
		arguments += " " + quote("-o", "-path", pattern+"/*"+ending, "-o", "-path", pattern+"/*"+ending+".gz")
	}
	arguments += " " + quote(")")
	if !strings.HasPrefix(pattern, scratch) {
		arguments += ` -newer "$d/started"`
	}
	return arguments
}

// returnedFiles reads as the script's output up to the first marker, and saves the reports that follow.
type returnedFiles struct {
	in             *bufio.Reader
	marker, folder string
	pending        []byte
	paths          []string
}

func (f *returnedFiles) Read(p []byte) (int, error) {
	if len(f.pending) == 0 {
		line, err := f.in.ReadBytes('\n')
		if f.isMarker(line) {
			return 0, f.save()
		} else if len(line) == 0 {
			return 0, err
		}
		f.pending = line
	}
	n := copy(p, f.pending)
	f.pending = f.pending[n:]
	return n, nil
}

func (f *returnedFiles) isMarker(line []byte) bool { return string(bytes.TrimSpace(line)) == f.marker }

func (f *returnedFiles) save() error {
	var content []byte
	for {
		line, readErr := f.in.ReadBytes('\n')
		if !f.isMarker(line) {
			content = append(content, line...)
			if readErr == nil {
				continue
			}
		}
		path := filepath.Join(f.folder, "report-"+strconv.Itoa(len(f.paths)))
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return err
		}
		f.paths, content = append(f.paths, path), content[:0]
		if readErr != nil {
			return readErr
		}
	}
}
