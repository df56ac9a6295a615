package changeset

import (
	"context"
	"maps"
	"slices"

	"adoagent/internal/config"
	"adoagent/internal/diff"
	"adoagent/internal/git"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
)

// Part is what a review is to read of one file.
type Part struct {
	File  *File
	Lines []diff.Line
	// Altered are the declarations that Lines touch.
	Altered []Declaration
	// SinceReview is set when Lines are only the changes since the earlier review.
	SinceReview bool
	// Undone holds the lines that the pull request has taken back since that review, if Lines do not show them.
	Undone []diff.Line
}

// Reviewed is an earlier version of the change that a review has read.
type Reviewed struct {
	Base, Head string
	// Limited holds the digests of the paths that it did not read in full.
	Limited []string
}

// Parts lists every file that is not skipped.
func (c *Change) Parts() []Part {
	var parts []Part
	for _, file := range c.Files {
		if !file.Skipped {
			parts = append(parts, Part{File: file, Lines: file.Lines, Altered: file.Altered})
		}
	}
	return parts
}

// PartsSince lists only what is new since an earlier review.
func (c *Change) PartsSince(ctx context.Context, earlier Reviewed, settings config.Review) ([]Part, error) {
	changes, err := c.Store.Changes(ctx, earlier.Base, earlier.Head)
	if err != nil {
		return nil, err
	}
	before := map[string]git.FileChange{}
	for _, change := range changes {
		before[pathOf(change)] = change
	}
	var parts []Part
	for _, part := range c.Parts() {
		file := part.File
		old, wasRead := before[file.Path]
		// What a limit kept out has not been reviewed, and may fit now.
		if wasRead && slices.Contains(earlier.Limited, marker.Digest(file.Path)) {
			wasRead = file.Limited && old == file.FileChange
		}
		if wasRead {
			var isNew bool
			if part, isNew = partSince(ctx, c.Store, file, old, settings.MaxFileLines); !isNew {
				continue
			}
			if !part.SinceReview {
				part.Undone = undoneLines(ctx, c.Store, old, file.FileChange)
			}
		}
		parts = append(parts, part)
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if c.fileNamed(name) == nil && skipReason(name, settings) == "" {
			file := &File{Path: name, Notes: []string{"no longer changed by the pull request"}}
			parts = append(parts, Part{File: file, Undone: undoneLines(ctx, c.Store, before[name], git.FileChange{})})
		}
	}
	return parts, nil
}

// partSince gives what has happened to a file after a review read it. If that is no shorter than the file's whole
// diff, or cannot be told, it gives the whole diff.
func partSince(ctx context.Context, store *git.Store, file *File, old git.FileChange, maxLines int) (Part, bool) {
	whole := Part{File: file, Lines: file.Lines, Altered: file.Altered}
	switch {
	case old == file.FileChange:
		return whole, false
	case old.New.Mode != file.New.Mode:
		return whole, true
	case old.Old != file.Old: // The target branch was merged in.
		return whole, !sameEdits(ctx, store, old, file.FileChange)
	}
	lines, err := compare(ctx, store, git.FileChange{Old: old.New, New: file.New})
	since := File{Lines: diff.Around(lines, contextLines, diff.Changed)}
	since.cut(maxLines)
	if err != nil || since.Limited || len(since.Lines) > len(file.Lines) {
		return whole, true
	}
	part := Part{File: file, Lines: since.Lines, SinceReview: true}
	part.Altered, _ = altered(file.Path, diff.Visible(lines))
	return part, len(since.Lines) > 0
}

// sameEdits reports whether two changes to a file add and remove the same lines, between the same neighbours.
func sameEdits(ctx context.Context, store *git.Store, then, now git.FileChange) bool {
	const neighbours = 2
	before, beforeErr := compare(ctx, store, then)
	after, afterErr := compare(ctx, store, now)
	if beforeErr != nil || afterErr != nil {
		return false
	}
	before, after = diff.Around(before, neighbours, diff.Changed), diff.Around(after, neighbours, diff.Changed)
	return slices.EqualFunc(before, after, func(a, b diff.Line) bool { return a.Op == b.Op && a.Text == b.Text })
}

// undoneLines lists the edits that a review read and that the pull request no longer makes. They are reversed, so a
// line that had been added shows as removed. One of them may have been the fix of a finding in another file.
func undoneLines(ctx context.Context, store *git.Store, then, now git.FileChange) []diff.Line {
	const maxLines, longestLine = 200, 300
	type edit struct {
		op   diff.Op
		text string
	}
	before, _ := compare(ctx, store, then) // What is not text has no lines to show.
	after, _ := compare(ctx, store, now)
	stillMade := map[edit]int{}
	for _, line := range after {
		stillMade[edit{line.Op, line.Text}]++
	}
	var undone []diff.Line
	for _, line := range before {
		made := edit{line.Op, line.Text}
		stillMade[made]--
		if !diff.Changed(line) || stillMade[made] >= 0 {
			continue
		}
		reversed := diff.Line{Op: diff.Added, Old: line.New, New: line.Old, Text: safetext.Head(line.Text, longestLine)}
		if line.Op == diff.Added {
			reversed.Op = diff.Removed
		}
		undone = append(undone, reversed)
	}
	return undone[:min(len(undone), maxLines)]
}
