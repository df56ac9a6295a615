package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"adoagent/internal/proc"
)

// Discover opens the checkout that the working folder is in.
func Discover(ctx context.Context, env proc.Env) (*Repo, error) {
	r, err := newRepo(".", env, Remote{})
	if err != nil {
		return nil, err
	}
	top, err := r.run(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("%w here: %w; run this in a work tree", ErrNoRepository, err)
	}
	return Open(ctx, filepath.FromSlash(top), env, Remote{})
}

// OriginURL is empty if there is no such remote.
func (r *Repo) OriginURL(ctx context.Context) string {
	address, _ := r.run(ctx, "remote", "get-url", "origin")
	return address
}

// Base is the branch that work is to be merged into.
type Base struct{ Name, Tip, MergeBase string }

// FindBase finds a branch and its merge base with HEAD. For an empty name, it tries the usual default branches.
func (r *Repo) FindBase(ctx context.Context, name string) (Base, error) {
	names := []string{name}
	if name == "" {
		names = []string{"origin/HEAD", "origin/main", "origin/master", "main", "master"}
	}
	for _, name := range names {
		tip, err := r.resolve(ctx, name)
		if err != nil {
			continue
		}
		shared, err := r.run(ctx, "merge-base", tip, "HEAD")
		if err != nil {
			return Base{}, fmt.Errorf("HEAD and %s have no merge base; "+
				"name another --base, or in a shallow clone run git fetch --unshallow", name)
		}
		return Base{name, tip, shared}, nil
	}
	return Base{}, fmt.Errorf("found no commit named %s; "+
		"name a branch or a commit with --base, and fetch it if need be", strings.Join(names, ", "))
}

// Capture records a checkout's files as a tree of the store, as git add --all would. It leaves out the untracked
// files that withhold picks. The index, objects and LFS files are written to the store, so the checkout is untouched.
func (s *Store) Capture(ctx context.Context, checkout *Repo, withhold func(path string) bool) (tree string, err error) {
	index := filepath.Join(s.repo.gitDir, "captured-index")
	if err := useObjects(s.repo, filepath.Join(checkout.commonDir, "objects"), ""); err != nil {
		return "", err
	}
	if err := copyIndex(filepath.Join(checkout.gitDir, "index"), index); err != nil {
		return "", err
	}
	r := *checkout
	r.env = r.env.With("GIT_INDEX_FILE", index).
		With("GIT_OBJECT_DIRECTORY", filepath.Join(s.repo.gitDir, "objects")).
		With("GIT_OPTIONAL_LOCKS", "0")
	r = r.with(Option{"core.splitIndex", "false"}, Option{"lfs.storage", filepath.Join(s.repo.gitDir, "lfs")})

	if _, err := r.run(ctx, "add", "--update"); err != nil {
		return "", err
	}
	out, err := r.run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	untracked := slices.DeleteFunc(fields(out), withhold)
	if err := r.index().update(ctx, untracked, "--add", "--remove", "--replace"); err != nil {
		return "", err
	}
	return r.run(ctx, "write-tree")
}

// copyIndex keeps the file's time, by which git tells the entries that it must look at again.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	return errors.Join(err, os.WriteFile(to, content, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
