package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// addPointers stages the submodules that were moved, added or removed. What was edited in them is undone.
func (s *staging) addPointers(ctx context.Context) error {
	var names, removed []string
	for name, entry := range s.shown {
		change, isStaged := s.wanted[name]
		switch {
		case entry.Mode != ModeSubmodule || s.written[name]:
		case !isStaged || change.New.Mode == ModeSubmodule:
			names = append(names, name)
		default:
			removed = append(removed, name)
		}
	}
	for name, change := range s.wanted {
		switch {
		case change.New.Mode != ModeSubmodule || change.Old.Mode == ModeSubmodule:
		case declaresSubmodule(ctx, s.w.Repo, name):
			names = append(names, name)
		default: // git add --all takes any clone for a submodule.
			s.leftOut = append(s.leftOut, name+"/")
		}
	}
	for _, name := range removed {
		if sub := s.w.submodules[name]; sub != nil {
			sub.removed = true
		}
	}
	if err := s.remove(ctx, removed); err != nil {
		return err
	}
	var entries []Entry
	for _, name := range names {
		find := s.pointerOfNotCheckedOut
		if s.w.submodules[name] != nil {
			find = s.pointerOfCheckedOut
		}
		commit, err := find(ctx, name)
		if err != nil {
			return fmt.Errorf("read the submodule %s: %w", name, err)
		}
		if commit != "" && commit != s.shown[name].Blob {
			entries, s.changed = append(entries, Entry{name, ModeSubmodule, commit}), append(s.changed, name)
		}
	}
	return s.w.Repo.index().set(ctx, entries)
}

// pointerOfCheckedOut is empty if the submodule has not moved.
func (s *staging) pointerOfCheckedOut(ctx context.Context, name string) (string, error) {
	sub := s.w.submodules[name]
	if err := sub.reopen(); err != nil {
		return "", err
	}
	commit, _ := sub.Repo.resolve(ctx, "HEAD") // It is empty on a branch without commits.
	checkedOut := commit != "" && commit != sub.Head
	if !checkedOut {
		commit = s.wanted[name].New.Blob
	}
	switch {
	case commit == "" || commit == sub.Head:
		commit = ""
	case !sub.Repo.has(ctx, commit):
		return "", uncommittablef("it lacks commit %.8s, so its new pointer cannot be checked: "+
			"ask for that to be fetched first", commit)
	case !cameFromRemote(ctx, sub.Repo, commit, sub.known):
		commit, s.leftOut = "", append(s.leftOut, name+"/")
	case checkedOut:
		sub.Head, sub.shown = commit, commit
	}
	inner, err := sub.Snapshot(ctx, nil)
	if err != nil {
		return "", err
	}
	for _, file := range slices.Concat(inner.Changed, inner.LeftOut) {
		s.leftOut = append(s.leftOut, name+"/"+file)
	}
	return commit, sub.Discard(ctx, sub.Head)
}

// pointerOfNotCheckedOut reads a submodule that earlier steps did not check out. If the model has
// checked it out, its files stay for the checks, as long as they are exactly those of the pointer.
func (s *staging) pointerOfNotCheckedOut(ctx context.Context, name string) (string, error) {
	dir := s.w.folders.watch(name + "/")
	dir.submodule, dir.kept = true, notKept
	commit, recorded := s.wanted[name].New.Blob, s.shown[name].Blob
	repo, err := s.w.openSubmodule(ctx, name)
	if err != nil {
		return commit, ctx.Err()
	}
	// Its configuration is the model's, and a fetch of missing objects would run what that names.
	repo.env = repo.env.With("GIT_ALLOW_PROTOCOL", "none")
	head, _ := repo.resolve(ctx, "HEAD")
	if head != "" && (head != recorded || commit == "") {
		commit = head
	}
	if commit != recorded && repo.has(ctx, commit) && !cameFromRemote(ctx, repo, commit, nil) {
		return "", nil
	}
	if commit == head && isUnedited(ctx, repo) {
		dir.kept = keptUntilRollback
	}
	return commit, nil
}

func declaresSubmodule(ctx context.Context, r *Repo, name string) bool {
	entries, _ := r.configuration(ctx, "--file", ".gitmodules") // There may be no such file.
	return slices.ContainsFunc(entries, func(entry configEntry) bool {
		return strings.HasSuffix(entry.Name, ".path") && entry.Value == name
	})
}

// cameFromRemote reports whether a commit was fetched, or is in the history of the known ones. A pointer to
// one that was made here would lead nowhere for everybody else.
func cameFromRemote(ctx context.Context, r *Repo, commit string, known []string) bool {
	var input strings.Builder
	fetched, _ := os.ReadFile(filepath.Join(r.gitDir, "FETCH_HEAD"))
	for _, line := range slices.AppendSeq(slices.Clone(known), strings.Lines(string(fetched))) {
		tip, _, _ := strings.Cut(line, "\t")
		input.WriteString("^" + tip + "\n")
	}
	args := []string{"rev-list", "--max-count=1", "--ignore-missing", commit, "--stdin", "--not", "--remotes", "--tags"}
	own, err := r.output(ctx, call{args: args, input: input.String()})
	return err == nil && own == ""
}

// isUnedited reports whether a repository is a plain clone without edits. It does not ask git about the files
// of one whose configuration could name a program.
func isUnedited(ctx context.Context, r *Repo) bool {
	entries, err := r.configuration(ctx)
	for _, entry := range entries {
		section, _, _ := strings.Cut(entry.Name, ".")
		if entry.local() && !slices.Contains([]string{"core", "remote", "branch", "submodule"}, section) {
			return false
		}
	}
	if err != nil {
		return false
	}
	out, err := r.run(ctx, "status", "--porcelain", "--untracked-files=normal", "--ignored", "--ignore-submodules=all")
	return err == nil && out == ""
}
