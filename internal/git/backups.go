package git

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
)

// backups keeps copies of files that earlier steps left in a work tree. It works through an
// os.Root, so that a link made in the meantime cannot send a write outside the work tree.
type backups struct {
	root  *os.Root
	store string
	files map[string]backup
}

type backup struct {
	// info is nil for a file that had been deleted.
	info       fs.FileInfo
	copy, link string
}

func (b *backups) save(name string) error {
	if _, saved := b.files[name]; saved {
		return nil
	}
	file := backup{copy: filepath.Join(b.store, strconv.Itoa(len(b.files)))}
	info, err := b.root.Lstat(name)
	switch {
	case err != nil || info.IsDir():
		err = nil
	case info.Mode()&fs.ModeSymlink != 0:
		file.info = info
		file.link, err = b.root.Readlink(name)
	case info.Mode().IsRegular():
		file.info = info
		err = copyFile(b.root.Open, name, os.Create, file.copy)
	}
	if err != nil {
		return fmt.Errorf("keep a copy of %s, which an earlier step left: %w", name, err)
	}
	b.files[name] = file
	return nil
}

// intact reports whether a file is still as it was saved, judging by its mode, size and time.
func (b *backups) intact(name string) bool {
	was := b.files[name].info
	now, err := b.root.Lstat(name)
	if was == nil {
		return err != nil || now.IsDir()
	} else if err != nil {
		return false
	}
	return now.Mode() == was.Mode() && now.Size() == was.Size() && now.ModTime().Equal(was.ModTime())
}

func (b *backups) restore(name string) error {
	if b.intact(name) {
		return nil
	}
	file := b.files[name]
	err := b.root.RemoveAll(name)
	if file.info != nil && err == nil {
		err = b.root.MkdirAll(path.Dir(name), 0o755)
	}
	switch {
	case err != nil || file.info == nil:
	case file.link != "":
		err = b.root.Symlink(file.link, name)
	default:
		err = errors.Join(
			copyFile(os.Open, file.copy, b.root.Create, name),
			b.root.Chmod(name, file.info.Mode().Perm()), b.root.Chtimes(name, file.info.ModTime(), file.info.ModTime()))
	}
	if err != nil {
		return fmt.Errorf("put back %s, which an earlier step left: %w", name, err)
	}
	return nil
}

type opener func(name string) (*os.File, error)

func copyFile(open opener, source string, create opener, target string) error {
	from, err := open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := create(target)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
