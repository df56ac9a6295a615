package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ShareObjectsOf lets a new repository use another's objects, so that a fetch brings only the rest.
// A partial clone is not used, since it lacks some of the files of its commits.
func (r *Repo) ShareObjectsOf(ctx context.Context, source *Repo) error {
	head, err := source.resolve(ctx, "HEAD")
	if err != nil || source.isPartial() {
		return nil
	}
	if shallow, err := os.ReadFile(filepath.Join(source.commonDir, "shallow")); err == nil {
		if err := os.WriteFile(filepath.Join(r.gitDir, "shallow"), shallow, 0o644); err != nil {
			return err
		}
	}
	return useObjects(r, filepath.Join(source.commonDir, "objects"), head)
}

func (r *Repo) isPartial() bool {
	packs, _ := os.ReadDir(filepath.Join(r.commonDir, "objects", "pack"))
	return slices.ContainsFunc(packs, func(pack os.DirEntry) bool { return strings.HasSuffix(pack.Name(), ".promisor") })
}

// useObjects lets a repository read another folder of objects. A fetch skips the history of tip, which may be empty.
func useObjects(r *Repo, objects, tip string) error {
	alternates := filepath.Join(r.gitDir, "objects", "info", "alternates")
	err := os.WriteFile(alternates, []byte(filepath.ToSlash(objects)+"\n"), 0o644)
	if err == nil && tip != "" {
		err = os.WriteFile(filepath.Join(r.gitDir, "refs", "heads", "shared"), []byte(tip+"\n"), 0o644)
	}
	if err != nil {
		return fmt.Errorf("share the objects in %s: %w", objects, err)
	}
	return nil
}

// ShareClone fetches ref into a clone that is kept between runs, and lets a new repository use its objects. The
// clone is only objects and a tip. It has no configuration that a model could alter, and no lock that could block a
// second worker or outlive a crash.
func (r *Repo) ShareClone(ctx context.Context, dir, ref string) error {
	objects, tipFile := filepath.Join(dir, "objects"), filepath.Join(dir, "tip")
	if err := os.MkdirAll(objects, 0o700); err != nil {
		return fmt.Errorf("make the clone's folder: %w; check data_dir", err)
	}
	inClone := *r
	inClone.env = r.env.With("GIT_OBJECT_DIRECTORY", objects)
	recorded, _ := os.ReadFile(tipFile)
	if tip, err := inClone.resolve(ctx, string(recorded)); err == nil {
		if err := useObjects(r, objects, tip); err != nil {
			return err
		}
	}
	if err := inClone.fetch(ctx, 0, ref); err != nil {
		return err
	}
	tip, err := inClone.resolve(ctx, "FETCH_HEAD")
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(tipFile, []byte(tip), 0o600), useObjects(r, objects, tip))
}

// Checkout fills the empty work tree of a new repository.
func (r *Repo) Checkout(ctx context.Context, commit string) error {
	_, err := r.run(ctx, "checkout", "--quiet", "--detach", commit)
	return err
}
