package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Snapshot is the work tree as a commit would hold it.
type Snapshot struct {
	Tree string
	// Changed lists the paths that differ from Head.
	Changed []string
	// LeftOut lists what was written or staged, is not in Tree, and has been undone.
	LeftOut []string
}

// Repair gives the content that a written file is to have. A new file has no content before.
type Repair func(path, before, after string) (string, error)

// Snapshot records what has been written or staged, and undoes all that a commit cannot hold, so that
// the work tree shows the snapshot. After an error, Discard must follow.
func (w *Workspace) Snapshot(ctx context.Context, repair Repair) (snapshot Snapshot, err error) {
	if err := w.resetGitDir(); err != nil {
		return snapshot, err
	}
	if snapshot.LeftOut, err = stage(ctx, w, repair); err != nil {
		return snapshot, err
	}
	if snapshot.Tree, err = w.Repo.run(ctx, "write-tree"); err != nil {
		return snapshot, err
	}
	if snapshot.Changed, err = w.Repo.ChangedPaths(ctx, w.Head, snapshot.Tree); err != nil {
		return snapshot, err
	}
	for _, name := range slices.Concat(snapshot.LeftOut, slices.Collect(maps.Keys(w.folders.all))) {
		if strings.HasSuffix(name, "/") && installs(snapshot.Changed, name) && w.submodules.around(name) == nil {
			dir := w.folders.watch(name)
			dir.kept = max(dir.kept, keptUntilRollback)
		}
	}
	if err := w.show(ctx, snapshot.Tree); err != nil {
		return snapshot, err
	}
	undone, err := w.folders.undo()
	// What lies in a watched folder is named by what became of it there.
	outside := slices.DeleteFunc(snapshot.LeftOut, func(name string) bool { return w.folders.all[name] != nil })
	snapshot.LeftOut = slices.Compact(slices.Sorted(slices.Values(append(outside, undone...))))
	return snapshot, err
}

// Unrestored lists the folders that have been changed since the last call, and not put back.
func (w *Workspace) Unrestored() (names []string) {
	for name, dir := range w.folders.all {
		if dir.unrestored {
			names, dir.unrestored = append(names, name), false
		}
	}
	for name, sub := range w.submodules {
		for _, inner := range sub.Unrestored() {
			names = append(names, name+"/"+inner)
		}
	}
	slices.Sort(names)
	return names
}

// ErrUncommittable matches the errors for a change that cannot be committed as it is.
var ErrUncommittable = errors.New("the change cannot be committed")

type uncommittable struct{ error }

func (uncommittable) Is(target error) bool { return target == ErrUncommittable }

func uncommittablef(format string, args ...any) error {
	return uncommittable{fmt.Errorf(format, args...)}
}
