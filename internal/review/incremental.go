package review

import (
	"context"
	"maps"
	"slices"

	"adoagent/internal/diff"
	"adoagent/internal/git"
	"adoagent/internal/marker"
)

// Earlier is the last complete review of the same pull request with the same settings.
type Earlier struct {
	Base, Head string
	Summary    string
	// Criteria are its verdicts, in the order of Brief.Criteria.
	Criteria []Criterion
	// Limited holds the digests of the paths that it did not read in full.
	Limited []string
}

// pieces lists what the model is to read: every file, or only what is new since an earlier review.
func (s *session) pieces(ctx context.Context) (batch, error) {
	before := map[string]git.FileChange{}
	if earlier := s.brief.Earlier; earlier != nil {
		changes, err := s.change.Store.Changes(ctx, earlier.Base, earlier.Head)
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			before[pathOf(change)] = change
		}
	}
	var pieces batch
	for _, file := range s.change.Files {
		old, reviewed := before[file.Path]
		delete(before, file.Path)
		if file.Skipped {
			continue
		}
		// What a limit kept out has not been reviewed, and may fit now.
		if reviewed && slices.Contains(s.brief.Earlier.Limited, marker.Digest(file.Path)) {
			reviewed = file.Limited && old == file.FileChange
		}
		p, isNew := piece{file: file, lines: file.Lines}, true
		if reviewed {
			p, isNew = s.since(ctx, file, old)
		}
		if reviewed && isNew && !p.delta {
			p.undone = s.undone(ctx, old, file.FileChange)
		}
		if isNew {
			pieces = append(pieces, p)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if s.change.byOldPath[name] == nil && skipReason(name, false, s.Settings) == "" {
			file := &File{Path: name, Notes: []string{"no longer changed by the pull request"}}
			pieces = append(pieces, piece{file: file, undone: s.undone(ctx, before[name], git.FileChange{})})
		}
	}
	return pieces, nil
}

// since is what has happened to a file after a review read it.
func (s *session) since(ctx context.Context, file *File, old git.FileChange) (p piece, isNew bool) {
	whole := piece{file: file, lines: file.Lines}
	if old == file.FileChange {
		return whole, false
	}
	if old.New.Mode != file.New.Mode {
		return whole, true
	}
	if old.Old != file.Old {
		// The target branch was merged in. If the pull request's own lines are the same and in the same place, nothing is new.
		then, err := s.change.compare(ctx, old)
		now, nowErr := s.change.compare(ctx, file.FileChange)
		return whole, err != nil || nowErr != nil || !slices.EqualFunc(diff.Around(then, 2, diff.Changed), diff.Around(now, 2, diff.Changed),
			func(a, b diff.Line) bool { return a.Op == b.Op && a.Text == b.Text })
	}
	lines, err := s.change.compare(ctx, git.FileChange{Old: old.New, New: file.New})
	delta := File{Lines: diff.Around(lines, contextLines, diff.Changed)}
	if delta.cut(s.Settings.MaxFileLines); err != nil || delta.Limited || len(delta.Lines) > len(file.Lines) {
		return whole, true
	}
	return piece{file: file, lines: delta.Lines, delta: true}, len(delta.Lines) > 0
}

// undone lists the changes to a file that a review read and the pull request no longer makes, turned round. One of
// them may have been the fix of a finding in another file.
func (s *session) undone(ctx context.Context, then, now git.FileChange) []diff.Line {
	const maxLines = 200
	type edit struct {
		op   diff.Op
		text string
	}
	before, _ := s.change.compare(ctx, then) // What is not text has no lines to show.
	after, _ := s.change.compare(ctx, now)
	kept := map[edit]int{}
	for _, line := range after {
		kept[edit{line.Op, line.Text}]++
	}
	var undone []diff.Line
	for _, line := range before {
		if kept[edit{line.Op, line.Text}]--; !diff.Changed(line) || kept[edit{line.Op, line.Text}] >= 0 {
			continue
		}
		turned := diff.Line{Op: diff.Added, Old: line.New, New: line.Old, Text: line.Text}
		if line.Op == diff.Added {
			turned.Op = diff.Removed
		}
		undone = append(undone, turned)
	}
	undone = undone[:min(len(undone), maxLines)]
	for i, line := range undone {
		undone[i].Text = within(line.Text, 300)
	}
	for size(undone) > s.listRoom() {
		undone = undone[:len(undone)/2]
	}
	return undone
}
