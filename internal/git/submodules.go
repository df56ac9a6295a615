package git

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// submodule is one that was checked out. It is borrowed like the repository around it.
type submodule struct {
	*Workspace
	parent *Workspace
	// entry is its pointer in the commit that the parent was found at.
	entry Entry
	// known are the tips that it came with.
	known []string
	// removed is set while the tree that is shown deletes it.
	removed bool
}

// submodules holds them by their paths.
type submodules map[string]*submodule

// openSubmodule opens the repository at a path of the work tree. It has no credential.
func (w *Workspace) openSubmodule(ctx context.Context, name string) (*Repo, error) {
	if _, err := w.leftovers.root.Lstat(name + "/.git"); err != nil {
		return nil, ErrNoRepository
	}
	return Open(ctx, filepath.Join(w.Dir, name), w.env.Unset("GIT_LFS_SKIP_SMUDGE"), Remote{})
}

// borrow passes over a submodule that is not checked out.
func (s submodules) borrow(ctx context.Context, parent *Workspace, entry Entry) error {
	repo, err := parent.openSubmodule(ctx, entry.Path)
	if err != nil {
		return ctx.Err()
	}
	tips, err := repo.run(ctx, "rev-parse", "--all", "HEAD")
	if err != nil {
		return ctx.Err()
	}
	workspace, err := repo.Borrow(ctx, parent.leftovers.store)
	if err != nil {
		return err
	}
	s[entry.Path] = &submodule{Workspace: workspace, parent: parent, entry: entry, known: strings.Fields(tips)}
	parent.markAbove(entry.Path)
	return workspace.show(ctx, workspace.Head)
}

// around returns the submodule that a path is or lies in, or nil.
func (s submodules) around(name string) *submodule {
	for dir := strings.TrimSuffix(name, "/"); dir != "."; dir = path.Dir(dir) {
		if sub := s[dir]; sub != nil {
			return sub
		}
	}
	return nil
}

// reopen brings back the submodule's folder and configuration, which may have been deleted or replaced.
func (s *submodule) reopen() error {
	outer, name := s.parent.leftovers.root, s.entry.Path
	if info, err := outer.Lstat(name); err != nil || !info.IsDir() {
		if err := errors.Join(outer.RemoveAll(name), outer.MkdirAll(name, 0o755)); err != nil {
			return err
		}
	}
	root, err := os.OpenRoot(s.Dir)
	if err != nil {
		return err
	}
	_ = s.leftovers.root.Close() // It holds nothing that is unwritten.
	s.leftovers.root, s.folders.copies.root, s.removed = root, root, false
	return s.hidden.restore()
}

func (s *submodule) reset(ctx context.Context) error {
	if err := s.reopen(); err != nil {
		return err
	}
	return s.Discard(ctx, s.Head)
}

func (s submodules) discard(ctx context.Context) (err error) {
	for _, sub := range s {
		if !sub.removed {
			err = errors.Join(err, sub.reset(ctx))
		}
	}
	return err
}

// show moves each submodule to its pointer in an index, if it has that commit. For the pointer that the
// parent was found with, it goes where earlier steps had put it.
func (s submodules) show(ctx context.Context, index map[string]Entry) error {
	for name, sub := range s {
		entry := index[name]
		if entry.Mode != ModeSubmodule {
			continue
		}
		if sub.removed {
			if err := sub.reset(ctx); err != nil {
				return err
			}
		}
		commit := entry.Blob
		if entry == sub.entry {
			commit = sub.found.commit
		}
		if commit != sub.Head && sub.has(ctx, commit) {
			if err := sub.Switch(ctx, commit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s submodules) giveBack(ctx context.Context, stay bool) (err error) {
	for _, sub := range s {
		if sub.removed && stay {
			err = errors.Join(err, sub.release())
		} else {
			err = errors.Join(err, sub.reopen(), sub.Return(ctx, stay))
		}
	}
	return err
}
