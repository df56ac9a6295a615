package git

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
)

// staging builds the index of a snapshot afresh, starting from the tree that was shown. Content is taken from the
// work tree. The old index supplies only what the work tree cannot tell: modes, submodule pointers, that an ignored
// file is to be tracked, and that a file is no longer to be tracked.
type staging struct {
	w      *Workspace
	repair Repair
	// shown is the tree that the edits began from, and wanted is how the old index differed from it.
	shown  map[string]Entry
	wanted map[string]FileChange

	// written holds the paths that are taken from the work tree.
	written map[string]bool
	// changed holds those that were removed, or got another pointer.
	changed []string
	// verbatim holds the contents that git must not convert.
	verbatim map[string]string
	leftOut  []string
}

// stage returns the paths that it left out.
func stage(ctx context.Context, w *Workspace, repair Repair) ([]string, error) {
	s := &staging{w: w, repair: repair, written: map[string]bool{}, verbatim: map[string]string{}}
	for _, step := range []func(context.Context) error{
		s.restart, s.readWorkTree, s.addFiles, s.untrack, s.addPointers, s.renormalize, s.addModes,
	} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return s.leftOut, nil
}

func (s *staging) restart(ctx context.Context) (err error) {
	if s.wanted, err = s.stagedByPath(ctx, s.w.shown); err != nil {
		return err
	}
	if s.w.shown != s.w.Head {
		// Unstaging the changes of the last snapshot does not undo them.
		sinceHead, err := s.stagedByPath(ctx, s.w.Head)
		if err != nil {
			return err
		}
		maps.DeleteFunc(s.wanted, func(name string, _ FileChange) bool { return sinceHead[name] == FileChange{} })
	}
	if err := s.w.Repo.index().reset(ctx, s.w.shown); err != nil {
		return err
	}
	s.shown, err = s.w.Repo.index().list(ctx)
	return err
}

func (s *staging) stagedByPath(ctx context.Context, tree string) (map[string]FileChange, error) {
	changes, err := s.w.Repo.index().changesSince(ctx, tree, "--no-renames")
	byPath := map[string]FileChange{}
	for _, change := range changes {
		byPath[cmp.Or(change.New.Path, change.Old.Path)] = change
	}
	return byPath, err
}

func (s *staging) changesAttributes() bool {
	return slices.ContainsFunc(s.touched(), func(name string) bool { return path.Base(name) == ".gitattributes" })
}

func (s *staging) touched() []string {
	return slices.AppendSeq(slices.Clone(s.changed), maps.Keys(s.written))
}

// untrack follows git rm --cached. A file that was removed and written anew stays, unless it is now ignored.
func (s *staging) untrack(ctx context.Context) error {
	var removed []string
	for name, change := range s.wanted {
		if change.New.Path == "" && change.Old.Mode != ModeSubmodule {
			removed = append(removed, name)
		}
	}
	if len(removed) == 0 {
		return nil
	}
	out, err := s.w.Repo.run(ctx, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
	if err != nil {
		return err
	}
	ignored := map[string]bool{}
	for _, name := range fields(out) {
		ignored[name] = true
	}
	removed = slices.DeleteFunc(removed, func(name string) bool { return s.written[name] && !ignored[name] })
	return s.remove(ctx, removed)
}

func (s *staging) remove(ctx context.Context, names []string) error {
	s.changed = append(s.changed, names...)
	return s.w.Repo.index().update(ctx, names, "--force-remove")
}

// renormalize takes content that was staged for a file whose bytes are as before. git add --renormalize stages
// such content on purpose, but git add --all does so as a side effect. So it counts only if nothing else changed, or
// if the attributes did.
func (s *staging) renormalize(ctx context.Context) error {
	var names []string
	for name, change := range s.wanted {
		restaged := isFileMode(change.Old.Mode) && isFileMode(change.New.Mode) && change.Old.Blob != change.New.Blob
		if restaged && !s.written[name] && s.w.setup.inPlace(name) == nil {
			names = append(names, name)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(s.changed, name) })
	if len(s.touched()) > 0 && !s.changesAttributes() {
		s.leftOut = append(s.leftOut, names...)
		return nil
	}
	blobs, err := hashFiles(ctx, s.w.Repo, names)
	if err != nil {
		return err
	}
	var entries []Entry
	for i, name := range names {
		if entry := s.wanted[name].New; entry.Blob == blobs[i] {
			entries = append(entries, entry)
		} else {
			s.leftOut = append(s.leftOut, name)
		}
	}
	return s.w.Repo.index().set(ctx, entries)
}

// addModes follows git update-index --chmod.
func (s *staging) addModes(ctx context.Context) error {
	var changed []Entry
	for _, change := range s.wanted {
		if isFileMode(change.New.Mode) && change.New.Mode != cmp.Or(change.Old.Mode, modeFile) {
			changed = append(changed, change.New)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	index, err := s.w.Repo.index().list(ctx)
	if err != nil {
		return err
	}
	var entries []Entry
	for _, entry := range changed {
		if now := index[entry.Path]; isFileMode(now.Mode) {
			entries = append(entries, Entry{entry.Path, entry.Mode, now.Blob})
		}
	}
	return s.w.Repo.index().set(ctx, entries)
}
