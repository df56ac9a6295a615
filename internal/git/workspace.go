package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Workspace is a checkout on loan. It shows a commit of our choice, together with what earlier
// steps set up, and goes back to how it was found.
type Workspace struct {
	*Repo
	// Head is the commit that the work tree shows.
	Head string
	// shown is Head, or the tree of a snapshot on it.
	shown string

	found struct {
		// ref is empty for a detached HEAD, commit for a new repository.
		ref, commit string
		controls    controls
		shallow     controls
		index       controls
	}
	// hidden is the controls without their credentials.
	hidden    controls
	leftovers leftovers
	// foreign holds the untracked and ignored files of earlier steps that lie outside the watched folders.
	foreign map[string]bool
	// holdsForeign holds the folders above what earlier steps left, with a final slash.
	holdsForeign map[string]bool
	setup        setup
	folders      folders
	submodules   submodules
}

// Borrow takes the credentials out of the checkout, and notes what is in it. Return must follow.
func (r *Repo) Borrow(ctx context.Context, tempDir string) (_ *Workspace, err error) {
	w := &Workspace{Repo: r, foreign: map[string]bool{}, holdsForeign: map[string]bool{}, submodules: submodules{}}
	w.leftovers.files = map[string]leftover{}
	w.found.commit, _ = r.resolve(ctx, "HEAD")
	w.found.ref, _ = r.run(ctx, "symbolic-ref", "--quiet", "HEAD")
	w.Head, w.shown = w.found.commit, w.found.commit
	if _, err := os.Stat(filepath.Join(r.commonDir, "lfs", "objects")); err != nil && w.Head != "" {
		// The checkout chose pointers over content.
		r.env = r.env.With("GIT_LFS_SKIP_SMUDGE", "1")
	}
	if w.leftovers.root, err = os.OpenRoot(r.Dir); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("prepare the checkout in %s: %w", r.Dir, err),
				w.submodules.giveBack(context.WithoutCancel(ctx), false),
				w.found.index.restore(), w.found.controls.restore(), w.release())
		}
	}()
	if w.leftovers.store, err = os.MkdirTemp(tempDir, "adoagent-leftovers-"); err != nil {
		return nil, err
	}
	w.folders = folders{all: map[string]*folder{}, copies: leftovers{root: w.leftovers.root, files: map[string]leftover{}}}
	if w.folders.copies.store, err = os.MkdirTemp(w.leftovers.store, "folders-"); err != nil {
		return nil, err
	}
	if err := w.hideCredentials(ctx); err != nil {
		return nil, err
	}
	if err := w.unstage(ctx); err != nil {
		return nil, err
	}
	return w, w.noteLeftovers(ctx)
}

// unstage keeps the index and the history's limits for Return, and lets git see all that earlier steps changed.
func (w *Workspace) unstage(ctx context.Context) (err error) {
	if w.found.shallow, err = saveControls([]string{filepath.Join(w.commonDir, "shallow")}); err != nil {
		return err
	}
	if w.found.index, err = saveControls([]string{filepath.Join(w.gitDir, "index")}); err != nil || w.Head == "" {
		return err
	}
	// This finds the files behind --assume-unchanged, and reports dirty files as a failure.
	_, _ = w.run(ctx, "update-index", "-q", "--ignore-submodules", "--really-refresh")
	return w.index().reset(ctx, w.Head)
}

func (w *Workspace) noteLeftovers(ctx context.Context) error {
	entries, err := w.status(ctx)
	if err != nil {
		return err
	}
	var dirty, dirs []string
	for _, entry := range entries {
		if !entry.tracked() {
			w.markAbove(entry.path)
		}
		switch {
		case strings.HasSuffix(entry.path, "/"):
			dirs = append(dirs, entry.path)
			continue
		case entry.tracked():
			dirty = append(dirty, entry.path)
		default:
			w.foreign[entry.path] = true
		}
		if err := w.leftovers.save(entry.path); err != nil {
			return err
		}
	}
	if w.setup, err = findSetup(ctx, w, dirty); err != nil {
		return err
	}
	unborrowed, err := w.borrowSubmodules(ctx)
	if err != nil {
		return err
	}
	return w.folders.save(append(dirs, unborrowed...))
}

// borrowSubmodules returns the folders of submodules that hold files, but no repository.
func (w *Workspace) borrowSubmodules(ctx context.Context) (unborrowed []string, err error) {
	index, err := w.index().list(ctx)
	for name, entry := range index {
		if entry.Mode != ModeSubmodule {
			continue
		}
		if err := w.submodules.borrow(ctx, w, entry); err != nil {
			return nil, err
		}
		if files, _ := os.ReadDir(filepath.Join(w.Dir, name)); w.submodules[name] == nil && len(files) > 0 {
			unborrowed = append(unborrowed, name+"/")
		}
	}
	return unborrowed, err
}

func (w *Workspace) hideCredentials(ctx context.Context) error {
	configs, others, err := w.controlPaths(ctx)
	if err != nil {
		return err
	}
	original, err := saveControls(slices.Concat(configs, others))
	if err != nil {
		return err
	}
	w.found.controls = original
	for _, file := range configs {
		if err := w.removeCredentials(ctx, file); err != nil {
			return err
		}
	}
	w.hidden, err = saveControls(original.roots)
	return err
}

func (w *Workspace) markAbove(name string) {
	for dir := path.Dir(strings.TrimSuffix(name, "/")); dir != "."; dir = path.Dir(dir) {
		w.holdsForeign[dir+"/"] = true
	}
}

// isForeign reports whether an earlier step left an untracked path.
func (w *Workspace) isForeign(name string) bool {
	if sub := w.submodules.around(name); sub != nil && !sub.removed {
		return true
	}
	return w.foreign[name] || w.folders.had(name)
}

// Switch shows another commit.
func (w *Workspace) Switch(ctx context.Context, commit string) error {
	if w.Head != "" {
		if err := w.makeRoomFor(ctx, commit); err != nil {
			return err
		}
	}
	if _, err := w.run(ctx, "update-ref", "--no-deref", "HEAD", commit); err != nil {
		return err
	}
	w.Head = commit
	return w.show(ctx, commit)
}

// makeRoomFor sets aside the untracked files that the commit tracks.
func (w *Workspace) makeRoomFor(ctx context.Context, commit string) error {
	added, err := w.run(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=A", w.Head, commit)
	for _, name := range fields(added) {
		if info, statErr := w.leftovers.root.Lstat(name); statErr == nil && !info.IsDir() && w.isForeign(name) {
			err = errors.Join(err, w.leftovers.save(name))
			delete(w.foreign, name)
			w.folders.forget(name)
		}
	}
	return err
}

// ReadFile reads a file of the work tree, without the set-up, or the target of a link.
func (w *Workspace) ReadFile(name string) (content []byte, err error) {
	var file version
	if setupFile := w.setup.inPlace(name); setupFile != nil {
		file = setupFile.plain
	} else if file, err = readVersion(w.leftovers.root, name); err != nil {
		return nil, err
	}
	switch file.kind {
	case missing:
		return nil, nil
	case oversized:
		return nil, ErrTooLarge
	}
	return []byte(file.content), nil
}

// Return gives the checkout back with its credential and the files of earlier steps. It shows what
// it showed at first, or with stay, Head.
func (w *Workspace) Return(ctx context.Context, stay bool) (err error) {
	if w.found.commit != "" && !stay {
		err = errors.Join(w.hidden.restore(), w.Switch(ctx, w.found.commit), w.folders.uninstall())
		err = errors.Join(err, w.found.shallow.restore(), w.found.index.restore())
		if w.found.ref != "" && err == nil {
			_, err = w.run(ctx, "update-ref", w.found.ref, w.Head)
			_, refErr := w.run(ctx, "symbolic-ref", "HEAD", w.found.ref)
			err = errors.Join(err, refErr)
		}
	}
	err = errors.Join(err, w.submodules.giveBack(ctx, stay))
	for name := range w.leftovers.files {
		err = errors.Join(err, w.leftovers.restore(name))
	}
	if err == nil {
		_, _ = w.run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh") // It reports dirty files as a failure.
	}
	if err = errors.Join(err, w.found.controls.restore(), w.release()); err != nil {
		return fmt.Errorf("put the checkout in %s back: %w; later steps should check out again", w.Dir, err)
	}
	return nil
}

func (w *Workspace) release() error {
	return errors.Join(w.leftovers.root.Close(), os.RemoveAll(w.leftovers.store))
}
