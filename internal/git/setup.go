package git

import (
	"context"
	"os"
	"strings"
)

// minSetupLength is the fewest bytes of set-up that we look for in other files. Fewer could be there by chance.
const minSetupLength = 16

// setupFile is a tracked file that an earlier step changed, such as an .npmrc that got a token. We call
// that change the set-up. It is applied to every tree that is shown, and taken out of every snapshot.
type setupFile struct {
	// base and changed are the file before and after the earlier step.
	base, changed version
	// plain is the file in the tree that is shown, and shown is that with the set-up.
	plain, shown version
	// lines are those that the earlier step wrote, if they are long enough to recognise a copy by.
	lines []string
}

// setup holds the set-up files by their paths.
type setup map[string]*setupFile

// findSetup picks, of the files that git calls dirty, those that really differ.
func findSetup(ctx context.Context, w *Workspace, dirty []string) (setup, error) {
	found := setup{}
	return found, w.withOriginals(ctx, dirty, func(originals *os.Root) error {
		for _, name := range dirty {
			base, err := readVersion(originals, name)
			if err != nil {
				return err
			}
			changed, err := readVersion(w.backups.root, name)
			if err != nil {
				return err
			}
			if base != changed {
				found[name] = &setupFile{base: base, changed: changed, lines: addedLines(base, changed)}
			}
		}
		return nil
	})
}

func addedLines(base, changed version) (added []string) {
	if !base.isText() || !changed.isText() {
		return nil
	}
	had := lineSet(base.content)
	for line := range lineSet(changed.content) {
		if line != "" && !had[line] {
			added = append(added, line)
		}
	}
	if len(strings.Join(added, "")) < minSetupLength {
		return nil
	}
	return added
}

func lineSet(text string) map[string]bool {
	set := map[string]bool{}
	for line := range strings.Lines(text) {
		set[strings.TrimSpace(line)] = true
	}
	return set
}

// apply makes the set-up's changes in files that git has just checked out.
func (s setup) apply(saved *backups, index map[string]Entry) (err error) {
	for name, file := range s {
		file.plain, file.shown = version{}, version{}
		if _, tracked := index[name]; !tracked {
			continue
		}
		if file.plain, err = readVersion(saved.root, name); err != nil {
			return err
		}
		merged, _ := merge(file.base, file.plain, file.changed)
		if merged == file.changed || merged.kind == oversized {
			err = saved.restore(name)
		} else {
			err = merged.write(saved.root, name)
		}
		if err != nil {
			return err
		}
		if file.shown, err = readVersion(saved.root, name); err != nil {
			return err
		}
	}
	return nil
}

// inPlace returns the set-up file at a path, or nil if the tree that is shown has none there.
func (s setup) inPlace(name string) *setupFile {
	if file := s[name]; file != nil && file.plain.kind != missing {
		return file
	}
	return nil
}

// without takes the set-up out of an edited file. That fails if the edit changed the same lines.
func (f *setupFile) without(edited version) (_ version, ok bool) {
	if edited.kind == missing {
		return edited, true
	}
	plain, clean := merge(f.shown, f.plain, edited)
	return plain, clean && plain.kind != oversized
}

// copiedInto reports whether a file has gained all that an earlier step wrote into one of the set-up files.
func (s setup) copiedInto(before, after version) bool {
	if len(s) == 0 || !after.isText() {
		return false
	}
	had, has := lineSet(before.content), lineSet(after.content)
	for _, file := range s {
		if file.isIn(has) && !file.isIn(had) {
			return true
		}
	}
	return false
}

// movedInto returns the set-up file that is gone, and whose set-up a new file holds, or nil. Git may miss
// such a move, since it compares with the file that lacks the set-up.
func (s setup) movedInto(root *os.Root, added version) *setupFile {
	for name, file := range s {
		if _, err := root.Lstat(name); err == nil || !file.shown.isText() || len(file.lines) == 0 {
			continue
		}
		if file.isIn(lineSet(added.content)) {
			return file
		}
	}
	return nil
}

func (f *setupFile) isIn(lines map[string]bool) bool {
	for _, line := range f.lines {
		if !lines[line] {
			return false
		}
	}
	return true
}
