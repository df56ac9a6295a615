package git

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

type statusEntry struct{ state, path string }

func (e statusEntry) tracked() bool { return e.state != "??" && e.state != "!!" }

// status stays out of submodules, where git would obey their configuration.
func (w *Workspace) status(ctx context.Context) ([]statusEntry, error) {
	out, err := w.run(ctx, "status", "--porcelain=v1", "-z", "--untracked-files=all", "--ignored=matching",
		"--no-renames", "--ignore-submodules=all")
	var entries []statusEntry
	for _, record := range fields(out) {
		entries = append(entries, w.unfold(statusEntry{record[:2], record[3:]})...)
	}
	return entries, err
}

// unfold lists what is in a folder that git names as a whole, if only a part of it is from earlier steps.
func (w *Workspace) unfold(entry statusEntry) (entries []statusEntry) {
	if !w.holdsForeign[entry.path] {
		return []statusEntry{entry}
	}
	children, _ := fs.ReadDir(w.leftovers.root.FS(), path.Clean(entry.path)) // What cannot be read is left alone.
	for _, child := range children {
		name := entry.path + child.Name()
		if child.IsDir() {
			name += "/"
		}
		entries = append(entries, w.unfold(statusEntry{"!!", name})...)
	}
	return entries
}

// reclaim undoes what a model or a check did to the repository itself: configuration, hooks, a lock
// left by a killed git, commits, a change of branch.
func (w *Workspace) reclaim() error {
	if err := w.hidden.restore(); err != nil {
		return err
	}
	for _, name := range []string{
		"index.lock", "HEAD.lock", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD",
		"rebase-merge", "rebase-apply", "sequencer",
	} {
		if err := os.RemoveAll(filepath.Join(w.gitDir, name)); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(w.gitDir, "HEAD"), []byte(w.Head+"\n"), 0o644)
}

// Discard makes the work tree show Head or a snapshot's tree again, beside what earlier steps left.
func (w *Workspace) Discard(ctx context.Context, tree string) error {
	if err := w.reclaim(); err != nil {
		return err
	}
	// Whatever was staged would be deleted otherwise, also a file of an earlier step.
	if err := w.index().reset(ctx, w.shown); err != nil {
		return err
	}
	if err := w.submodules.discard(ctx); err != nil {
		return err
	}
	if tree == w.Head {
		w.folders.changeKeeping(keptUntilRollback, notKept)
	}
	if err := w.show(ctx, tree); err != nil {
		return err
	}
	_, err := w.folders.undo()
	return err
}

// show checks a tree out. It does not look into the watched folders, which may be huge.
func (w *Workspace) show(ctx context.Context, tree string) error {
	if _, err := w.run(ctx, "read-tree", "--reset", "-u", tree); err != nil {
		return err
	}
	w.shown = tree
	index, err := w.index().list(ctx)
	if err != nil {
		return err
	}
	for name, entry := range index {
		if entry.Mode == ModeSubmodule && w.submodules[name] == nil {
			w.folders.watch(name + "/").submodule = true
		}
	}
	if err := w.revealChanges(ctx, index); err != nil {
		return err
	}
	w.folders.track(index)
	if err := w.setup.apply(&w.leftovers, index); err != nil {
		return err
	}
	if err := w.submodules.show(ctx, index); err != nil {
		return err
	}
	return w.clean(ctx)
}

// revealChanges brings back the changed files that a sparse checkout has hidden, since the checks must see them.
func (w *Workspace) revealChanges(ctx context.Context, index map[string]Entry) error {
	if w.shown == w.Head {
		return nil
	}
	changed, err := w.ChangedPaths(ctx, w.Head, w.shown)
	hidden := slices.DeleteFunc(changed, func(name string) bool {
		_, tracked := index[name]
		_, statErr := w.leftovers.root.Lstat(name)
		return !tracked || statErr == nil
	})
	if err != nil || len(hidden) == 0 {
		return err
	}
	if err := w.index().update(ctx, hidden, "--no-skip-worktree"); err != nil {
		return err
	}
	_, err = w.output(ctx, call{args: []string{"checkout-index", "--index", "-z", "--stdin"}, input: terminated(hidden)})
	return err
}

// clean deletes the untracked files that are new, and puts back those of earlier steps.
func (w *Workspace) clean(ctx context.Context) error {
	entries, err := w.status(ctx)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !entry.tracked() && !w.isForeign(entry.path) && w.folders.around(entry.path) == nil {
			if err := w.remove(entry.path); err != nil {
				return err
			}
		}
	}
	for name := range w.foreign {
		if err := w.leftovers.restore(name); err != nil {
			return err
		}
	}
	return nil
}

// remove deletes a path, and the folders that it leaves empty.
func (w *Workspace) remove(name string) error {
	name = strings.TrimSuffix(name, "/")
	err := w.leftovers.root.RemoveAll(name)
	for dir := path.Dir(name); dir != "." && w.leftovers.root.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return err
}
