package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// MaxFile is the size in bytes of the largest file that is read.
const MaxFile = 100 << 20

type fileKind int

const (
	missing fileKind = iota
	regular
	link
	oversized
)

// version is a file as a work tree holds it at one moment.
type version struct {
	kind       fileKind
	executable bool
	// content is the target for a link, and only the size and time for an oversized file.
	content string
}

func (v version) isText() bool { return v.kind == regular && !strings.Contains(v.content, "\x00") }

func readVersion(root *os.Root, name string) (v version, err error) {
	info, err := root.Lstat(name)
	switch {
	case err != nil:
		return v, nil
	case info.Mode()&fs.ModeSymlink != 0:
		v.kind = link
		v.content, err = root.Readlink(name)
	case !info.Mode().IsRegular():
	case info.Size() > MaxFile:
		v = version{kind: oversized, content: fmt.Sprint(info.Size(), info.ModTime().UnixNano())}
	default:
		var content []byte
		content, err = root.ReadFile(name)
		v = version{regular, info.Mode()&0o100 != 0, string(content)}
	}
	return v, err
}

// write replaces a file. It cannot write an oversized one.
func (v version) write(root *os.Root, name string) error {
	if err := root.RemoveAll(name); err != nil || v.kind == missing {
		return err
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	switch {
	case v.kind == link:
		return root.Symlink(v.content, name)
	case v.executable:
		return root.WriteFile(name, []byte(v.content), 0o777)
	}
	return root.WriteFile(name, []byte(v.content), 0o666)
}

// withOriginals checks files of the index out into a temporary folder, for the length of a call. Only
// against those can bytes be compared: git calls a file dirty whose blob is not as its attributes would store it.
func (w *Workspace) withOriginals(ctx context.Context, names []string, use func(*os.Root) error) (err error) {
	if len(names) == 0 {
		return use(nil)
	}
	dir, err := os.MkdirTemp(w.backups.store, "originals-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	_, err = w.Repo.output(ctx, call{
		args:  []string{"checkout-index", "--force", "--prefix=" + filepath.ToSlash(dir) + "/", "-z", "--stdin"},
		input: terminated(names),
		env:   []Option{{"GIT_LFS_SKIP_DOWNLOAD_ERRORS", "1"}},
	})
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return use(root)
}
