package git

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
)

// readWorkTree finds and repairs the files that were written.
func (s *staging) readWorkTree(ctx context.Context) error {
	entries, err := s.w.status(ctx)
	if err != nil {
		return err
	}
	var dirty, deleted []string
	for _, entry := range entries {
		name := entry.path
		wasStaged := s.wanted[strings.TrimSuffix(name, "/")].New.Path != ""
		switch {
		case s.w.setup.inPlace(name) != nil:
		case !entry.tracked() && (s.w.isFromEarlierStep(name) || wasStaged):
		case entry.state[1] == 'D':
			deleted = append(deleted, name)
		case entry.tracked():
			if entry.state[1] != ' ' {
				dirty = append(dirty, name)
			}
		case entry.state == "??" && !strings.HasSuffix(name, "/"):
			s.written[name] = true
		case s.w.folders.around(name) == nil:
			s.leftOut = append(s.leftOut, name)
		}
	}
	for name := range s.w.earlierFiles {
		if !s.w.backups.intact(name) {
			s.leftOut = append(s.leftOut, name)
		}
	}
	if err := s.remove(ctx, deleted); err != nil {
		return err
	}
	s.readStagedFiles()
	if err := s.readSetupFiles(); err != nil {
		return err
	}
	return s.readDirtyFiles(ctx, dirty)
}

// readStagedFiles takes the new files that were staged, also ignored ones.
func (s *staging) readStagedFiles() {
	for name, change := range s.wanted {
		if change.Old.Path != "" || change.New.Mode == ModeSubmodule {
			continue
		}
		if s.w.isFromEarlierStep(name) {
			s.leftOut = append(s.leftOut, name)
		} else if info, err := s.w.backups.root.Lstat(name); err == nil && !info.IsDir() {
			s.written[name] = true
		}
	}
}

func (s *staging) readSetupFiles() error {
	for name := range s.w.setup {
		file := s.w.setup.inPlace(name)
		if file == nil {
			continue
		}
		if file.shown.kind == missing || file.shown.executable != file.plain.executable {
			delete(s.wanted, name) // This is the set-up itself, staged along with the rest.
		}
		now, err := readVersion(s.w.backups.root, name)
		if err != nil {
			return err
		} else if now == file.shown || now == file.plain {
			continue
		}
		repaired, err := s.repaired(name, file.shown, now)
		if err != nil {
			return err
		}
		plain, ok := file.without(repaired)
		if !ok {
			s.leftOut = append(s.leftOut, name)
		} else if err := s.take(name, file.plain, now, plain); err != nil {
			return err
		}
	}
	return nil
}

func (s *staging) readDirtyFiles(ctx context.Context, dirty []string) error {
	entries := make([]Entry, len(dirty))
	for i, name := range dirty {
		entries[i] = s.shown[name]
	}
	blobs, err := readUnnormalized(ctx, s.w.Repo, entries)
	if err != nil {
		return err
	}
	return s.w.withOriginals(ctx, dirty, func(originals *os.Root) error {
		for _, name := range dirty {
			if err := s.readDirtyFile(originals, name, blobs[name]); err != nil {
				return err
			}
		}
		return nil
	})
}

// readDirtyFile is given the file's blob if that is not normalized.
func (s *staging) readDirtyFile(originals *os.Root, name, blob string) error {
	before, err := readVersion(originals, name)
	if err != nil {
		return err
	}
	now, err := readVersion(s.w.backups.root, name)
	if err != nil || now == before {
		return err
	}
	if blob != "" && now == (version{regular, before.executable, blob}) {
		return nil // It was checked out under other attributes.
	}
	repaired, err := s.repaired(name, before, now)
	if err != nil {
		return err
	}
	if blob != "" {
		if edited, ok := editBlob(blob, before, repaired); ok {
			s.verbatim[name] = edited
		}
	}
	return s.take(name, before, now, repaired)
}

func (s *staging) repaired(name string, before, now version) (_ version, err error) {
	wasPlainOrMissing := before.kind == regular || before.kind == missing
	canRepair := s.repair != nil && now.kind == regular && wasPlainOrMissing
	if canRepair && now.content != before.content {
		now.content, err = s.repair(name, before.content, now.content)
	}
	return now, err
}

// take marks a file to be staged with its final content, unless that is unchanged or holds a copy of the set-up.
func (s *staging) take(name string, before, now, final version) error {
	delete(s.written, name)
	if s.w.setup.copiedInto(before, final) {
		s.leftOut = append(s.leftOut, name)
		delete(s.verbatim, name)
		delete(s.wanted, name)
		return nil
	}
	if final != before {
		s.written[name] = true
	}
	if final == now {
		return nil
	}
	return final.write(s.w.backups.root, name)
}

func (s *staging) addFiles(ctx context.Context) error {
	var added []string
	for name := range s.written {
		if _, tracked := s.shown[name]; !tracked {
			added = append(added, name)
		}
	}
	written := slices.Sorted(maps.Keys(s.written))
	if err := s.w.Repo.index().update(ctx, written, "--add", "--remove", "--replace"); err != nil {
		return err
	}
	if err := s.repairNewFiles(ctx, added); err != nil || s.changesAttributes() {
		return err
	}
	return s.w.storeVerbatim(ctx, s.verbatim)
}

// repairNewFiles compares a file that was moved with what it was before.
func (s *staging) repairNewFiles(ctx context.Context, added []string) error {
	if len(added) == 0 {
		return nil
	}
	moves, err := s.w.Repo.index().changesSince(ctx, s.w.shown, "--find-renames=40%", "-l1000")
	if err != nil {
		return err
	}
	movedFrom := map[string]Entry{}
	for _, move := range moves {
		if move.Old.Blob != move.New.Blob || s.w.setup[move.Old.Path] != nil {
			movedFrom[move.New.Path] = move.Old
		}
	}
	var rewritten, dropped []string
	for _, name := range added {
		old, edited := movedFrom[name]
		if !edited {
			continue
		}
		changed, err := s.repairNewFile(ctx, name, old)
		switch {
		case err != nil:
			return err
		case !s.written[name]:
			dropped = append(dropped, name)
		case changed:
			rewritten = append(rewritten, name)
		}
	}
	if err := s.w.Repo.index().update(ctx, dropped, "--force-remove"); err != nil {
		return err
	}
	return s.w.Repo.index().update(ctx, rewritten)
}

func (s *staging) repairNewFile(ctx context.Context, name string, old Entry) (changed bool, err error) {
	now, err := readVersion(s.w.backups.root, name)
	if err != nil {
		return false, err
	}
	var before version
	setupFile := s.w.setup.inPlace(old.Path)
	if old.Path == "" {
		setupFile = s.w.setup.movedInto(s.w.backups.root, now)
	}
	if setupFile != nil {
		before = setupFile.shown
	} else if isFileMode(old.Mode) {
		var content strings.Builder
		args := []string{"cat-file", "--filters", s.w.shown + ":" + old.Path}
		if err := s.w.Repo.stream(ctx, call{args: args}, &content); err != nil {
			return false, err
		}
		before = version{kind: regular, content: content.String()}
	}
	final, err := s.repaired(name, before, now)
	if err != nil {
		return false, err
	}
	if setupFile != nil {
		var ok bool
		if final, ok = setupFile.without(final); !ok {
			return false, uncommittablef("%s was moved together with what an earlier step wrote into it, "+
				"and that cannot be taken out again: move the file by hand", name)
		}
	}
	return final != now, s.take(name, version{}, now, final)
}
