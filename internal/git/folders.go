package git

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// Folders are copied, the smallest first, until they add up to one of these limits.
	maxCopiedFiles = 5_000
	maxCopiedBytes = 64 << 20
	// maxNamedInFolder is how many changed files of a folder are named. With more, only the folder is named.
	maxNamedInFolder = 20
)

// fileState tells whether a file has changed, without reading it.
type fileState struct {
	mode           fs.FileMode
	size, modified int64
	// target is that of a link, which gets a new time when it is put back.
	target string
}

// keeping says for how long what was installed in a folder stays there.
type keeping int

const (
	notKept keeping = iota
	keptUntilRollback
	keptUntilReturn
)

// folder is a folder that git does not look into, so that we must watch it ourselves. It is ignored, or a repository
// of its own, or the place of a submodule that was not checked out.
type folder struct {
	// saved is what it should hold, and seen is what it held when it was last listed.
	saved, seen map[string]fileState
	// listedOnly is set when it was too large to copy.
	listedOnly bool
	submodule  bool
	kept       keeping
	// unrestored is set while there is a change that was neither undone nor reported.
	unrestored bool
}

// folders notices and undoes changes in the watched folders. Their names end in a slash.
type folders struct {
	all    map[string]*folder
	copies backups
	// tracked holds the paths of the shown tree that lie in them; a folder has a final slash.
	tracked map[string]bool
}

// save lists the folders that earlier steps left, and copies those that are small.
func (f *folders) save(names []string) error {
	for _, name := range names {
		files := f.list(name)
		f.all[name] = &folder{saved: files, seen: files}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(len(f.all[a].saved), len(f.all[b].saved)) })
	roomFiles, roomBytes := maxCopiedFiles, int64(maxCopiedBytes)
	for _, name := range names {
		dir, size := f.all[name], int64(0)
		for _, file := range dir.saved {
			size += file.size
		}
		if dir.listedOnly = len(dir.saved) > roomFiles || size > roomBytes; dir.listedOnly {
			continue
		}
		roomFiles, roomBytes = roomFiles-len(dir.saved), roomBytes-size
		for file := range dir.saved {
			// A container may have left files that we cannot read.
			if err := f.copies.save(file); errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
				dir.listedOnly = true
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

// watch returns a watched folder. One that was not watched yet counts as having been empty.
func (f *folders) watch(name string) *folder {
	if f.all[name] == nil {
		f.all[name] = &folder{}
	}
	return f.all[name]
}

func (f *folders) list(name string) map[string]fileState {
	top, files := filepath.Clean(f.copies.root.Name()), map[string]fileState{}
	// What cannot be read is left out of every listing, so it never counts as a change.
	_ = filepath.WalkDir(filepath.Join(top, name), func(full string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		file := filepath.ToSlash(full[len(top)+1:])
		switch {
		case f.tracked[file] || f.tracked[file+"/"]:
		case entry.IsDir():
			files[file] = fileState{mode: fs.ModeDir}
		case entry.Type()&^fs.ModeSymlink != 0: // Sockets and pipes belong to running programs.
		case entry.Type() == fs.ModeSymlink:
			target, _ := f.copies.root.Readlink(file)
			files[file] = fileState{mode: fs.ModeSymlink, target: target}
		default:
			if info, err := entry.Info(); err == nil {
				files[file] = fileState{mode: info.Mode(), size: info.Size(), modified: info.ModTime().UnixNano()}
			}
		}
		return nil
	})
	return files
}

// around returns the folder that a path is or lies in, or nil.
func (f *folders) around(name string) *folder {
	for dir := strings.TrimSuffix(name, "/"); dir != "."; dir = path.Dir(dir) {
		if found := f.all[dir+"/"]; found != nil {
			return found
		}
	}
	return nil
}

// had reports whether an earlier step left this path in one of the folders.
func (f *folders) had(name string) bool {
	dir := f.around(name)
	if dir == nil {
		return false
	}
	_, found := dir.saved[strings.TrimSuffix(name, "/")]
	return found
}

// forget stops watching a file, because a commit tracks it.
func (f *folders) forget(name string) {
	if dir := f.around(name); dir != nil {
		delete(dir.saved, name)
	}
}

// track records the paths of an index, which git restores and which are therefore not watched.
func (f *folders) track(index map[string]Entry) {
	f.tracked = map[string]bool{}
	for name, entry := range index {
		if entry.Mode == ModeSubmodule {
			f.tracked[name+"/"] = true
		} else if f.around(name) != nil {
			f.tracked[name] = true
			for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
				f.tracked[dir+"/"] = true
			}
		}
	}
}

// changeKeeping changes for how long folders are kept, for all that have the value from.
func (f *folders) changeKeeping(from, to keeping) {
	for _, dir := range f.all {
		if dir.kept == from {
			dir.kept = to
		}
	}
}

// uninstall puts back the folders that were kept, as far as it can.
func (f *folders) uninstall() (err error) {
	for name, dir := range f.all {
		if dir.kept != notKept {
			dir.kept = notKept
			_, undoErr := f.undoIn(name, dir)
			err = errors.Join(err, undoErr)
		}
	}
	return err
}

// undo puts every folder back as far as it can, and names what it undid.
func (f *folders) undo() (undone []string, err error) {
	for name, dir := range f.all {
		paths, undoErr := f.undoIn(name, dir)
		if len(paths) > maxNamedInFolder {
			paths = []string{name}
		}
		undone, err = append(undone, paths...), errors.Join(err, undoErr)
	}
	return undone, err
}

func (f *folders) undoIn(name string, dir *folder) (undone []string, err error) {
	now := f.list(name)
	if dir.kept != notKept {
		if !dir.submodule && !maps.Equal(now, dir.seen) {
			dir.unrestored = true
		}
		dir.seen = now
		return nil, nil
	}
	added, altered := f.compare(dir.saved, now)
	// Without copies, files that were changed or deleted cannot be put back.
	lost := dir.listedOnly && len(altered) > 0
	if wasKept := !maps.Equal(dir.seen, dir.saved); lost || wasKept {
		dir.unrestored = lost
	}
	// Undoing only a part of an installation would leave broken packages for every later step.
	if lost && holdsPackages(name) {
		dir.saved, dir.seen = now, now
		return nil, nil
	}
	for _, file := range added {
		if f.copies.root.RemoveAll(strings.TrimSuffix(file, "/")) != nil {
			dir.unrestored = true
		}
	}
	if lost {
		dir.saved, altered = f.list(name), nil
	}
	dir.seen = dir.saved
	for _, file := range altered {
		err = errors.Join(err, f.putBack(file, dir.saved[file]))
	}
	return append(added, altered...), err
}

// compare lists the topmost new paths, and in order those that were changed or deleted.
func (f *folders) compare(saved, now map[string]fileState) (added, altered []string) {
	isNew := func(file string) bool {
		_, was := saved[file]
		_, is := now[file]
		return is && !was
	}
	for file, is := range now {
		switch {
		case !isNew(file) || isNew(path.Dir(file)):
		case is.mode.IsDir():
			added = append(added, file+"/")
		default:
			added = append(added, file)
		}
	}
	for file, was := range saved {
		if now[file] != was && !f.tracked[file] && !f.tracked[file+"/"] {
			altered = append(altered, file)
		}
	}
	slices.Sort(altered)
	return added, altered
}

func (f *folders) putBack(file string, was fileState) error {
	if !was.mode.IsDir() {
		return f.copies.restore(file)
	}
	return errors.Join(f.copies.root.RemoveAll(file), f.copies.root.MkdirAll(file, 0o755))
}
