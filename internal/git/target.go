package git

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Target is the branch that Head is to be merged into.
type Target struct {
	// Name lacks refs/heads/.
	Name           string
	Tip, MergeBase string
}

func (t Target) ref() string { return "refs/remotes/origin/" + t.Name }

// FetchTarget brings in a branch as origin/<name>, until Return. In a shallow checkout it deepens that branch and the
// source, which Head is on, until their merge base is certain.
func (w *Workspace) FetchTarget(ctx context.Context, ref, source string, depth int) (target Target, err error) {
	target.Name = strings.TrimPrefix(ref, "refs/heads/")
	if target.Tip, err = w.Repo.FetchBranch(ctx, ref, depth); err != nil {
		return Target{}, err
	}
	for _, deeper := range []int{10 * depth, 100 * depth, math.MaxInt32} {
		if cut, err := isCutOff(ctx, w.Repo, w.Head, target.Tip); err != nil {
			return Target{}, err
		} else if !cut {
			break
		}
		if err := w.Repo.fetch(ctx, deeper, ref, source); err != nil {
			return Target{}, err
		}
	}
	if target.MergeBase, err = w.Repo.run(ctx, "merge-base", w.Head, target.Tip); err != nil {
		return Target{}, fmt.Errorf("it has no history in common with this branch: %w", err)
	}
	// A loose ref hides a packed one, so its file is all that has to be put back.
	name := target.ref()
	if w.original.target.roots == nil {
		if w.original.target, err = saveGitFiles([]string{filepath.Join(w.Repo.commonDir, name)}); err != nil {
			return Target{}, err
		}
	}
	_, err = w.Repo.run(ctx, "update-ref", "--no-deref", name, target.Tip)
	return target, err
}

// isCutOff reports whether a commit that only one of two tips leads to has parents that were not fetched.
func isCutOff(ctx context.Context, r *Repo, one, other string) (bool, error) {
	shallow, err := os.ReadFile(filepath.Join(r.commonDir, "shallow"))
	if err != nil {
		return false, nil
	}
	parentless, err := r.run(ctx, "rev-list", "--max-parents=0", one+"..."+other)
	isShallow := func(commit string) bool { return strings.Contains(string(shallow), commit) }
	return slices.ContainsFunc(strings.Fields(parentless), isShallow), err
}

// BeganMerge reports whether someone has begun to merge a target into the work tree, or has moved HEAD onto it. It
// must come before Snapshot, which removes those traces.
func (w *Workspace) BeganMerge(ctx context.Context, target Target) bool {
	if target.Tip == target.MergeBase {
		return false
	}
	merging, _ := os.ReadFile(filepath.Join(w.Repo.gitDir, "MERGE_HEAD"))
	head, _ := os.ReadFile(filepath.Join(w.Repo.gitDir, "HEAD"))
	moved := strings.TrimSpace(string(head))
	if strings.Contains(string(merging), target.Tip) {
		return true
	}
	// Git may run only once its configuration is ours again.
	return moved != w.Head && plumbing.IsHash(moved) && w.resetGitDir() == nil && w.Repo.IsAncestor(ctx, target.Tip, moved)
}

// Merged is a merge that is not committed. Its tree has the conflict markers.
type Merged struct {
	Snapshot
	Conflicts []string
	// Messages are git's words on the conflicts.
	Messages string
}

// Merge merges a target into Head, and shows the result. After an error, Discard must follow.
func (w *Workspace) Merge(ctx context.Context, target Target, author Author) (merged Merged, err error) {
	merged, err = mergeAside(ctx, w, target, author)
	if err = errors.Join(err, w.resetGitDir()); err != nil {
		return merged, err
	}
	if merged.Changed, err = w.Repo.ChangedPaths(ctx, w.Head, merged.Tree); err != nil {
		return merged, err
	}
	if err := w.backUpOverwritten(ctx, merged.Tree); err != nil {
		return merged, err
	}
	return merged, w.show(ctx, merged.Tree)
}

// mergeAside merges in an empty work tree with an index of its own, where nothing of earlier steps is in the way.
// Git writes only the files that the merge changes.
func mergeAside(ctx context.Context, w *Workspace, target Target, author Author) (merged Merged, err error) {
	dir, err := os.MkdirTemp(w.backups.store, "merge-")
	if err != nil {
		return merged, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // Return removes the folder above.
	aside := *w.Repo
	aside.Dir = filepath.Join(dir, "tree")
	aside.env = aside.env.With("GIT_WORK_TREE", aside.Dir).With("GIT_INDEX_FILE", filepath.Join(dir, "index"))
	aside = aside.with(
		Option{"core.sparseCheckout", "false"}, Option{"core.splitIndex", "false"}, Option{"merge.conflictStyle", "diff3"},
	)
	if err := os.Mkdir(aside.Dir, 0o700); err != nil {
		return merged, err
	}
	if _, err := aside.run(ctx, "read-tree", w.Head); err != nil {
		return merged, err
	}
	// Merging by name puts that into the markers. A model may have moved the ref since it was fetched.
	if _, err := aside.run(ctx, "update-ref", "--no-deref", target.ref(), target.Tip); err != nil {
		return merged, err
	}
	args := []string{"merge", "--no-commit", "--no-ff", "--no-autostash", "--no-verify-signatures", "--no-stat", target.ref()}
	messages, mergeErr := aside.output(ctx, call{args: args, env: author.variables()})
	if merged.Conflicts = aside.index().unmerged(ctx); mergeErr != nil && len(merged.Conflicts) == 0 {
		return merged, mergeErr
	}
	if err := aside.index().stageConflicts(ctx, merged.Conflicts); err != nil {
		return merged, err
	}
	merged.Messages = messages
	merged.Tree, err = aside.run(ctx, "write-tree")
	return merged, err
}

// stageConflicts takes each conflict as git has left it in the work tree.
func (x index) stageConflicts(ctx context.Context, conflicts []string) error {
	for _, name := range conflicts {
		// Only a submodule leaves a folder, or nothing although both sides have it.
		if info, err := os.Lstat(filepath.Join(x.repo.Dir, name)); err == nil && info.IsDir() {
			return uncommittablef("both sides changed the submodule or folder %s: merge by hand", name)
		}
	}
	return x.update(ctx, conflicts, "--add", "--remove", "--replace")
}

// unmerged lists the paths that are in conflict.
func (x index) unmerged(ctx context.Context) (paths []string) {
	out, _ := x.repo.run(ctx, "ls-files", "-z", "--unmerged") // The caller has the error of the merge itself.
	for _, record := range fields(out) {
		_, name, _ := strings.Cut(record, "\t")
		paths = append(paths, name)
	}
	return slices.Compact(paths)
}
