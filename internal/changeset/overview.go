package changeset

import (
	"context"
	"errors"
	"fmt"

	"adoagent/internal/config"
	"adoagent/internal/diff"
	"adoagent/internal/git"
	"adoagent/internal/safetext"
)

// The limits of an overview.
const (
	maxOverviewFiles = 1_000
	maxOverviewBytes = 2_000_000
	maxFileDiffBytes = 100_000
)

// FileDiff is a changed file, for a model that has the work tree too and so can do without parts of the diff.
type FileDiff struct {
	Path string
	// Notes say what happened to the file besides its lines, and why some or all of those are not shown.
	Notes []string
	// Text is the changed lines with some context, as diff.Format writes them.
	Text string
}

// Overview lists every changed file, with as much of the diff as its limits allow. It holds one file in memory at a
// time. When some files cannot be read, the list comes with the error.
func (r Range) Overview(ctx context.Context, settings config.Review) ([]FileDiff, error) {
	changes, err := r.Store.Changes(ctx, r.Base, r.Head)
	files := make([]FileDiff, len(changes))
	room, read := maxOverviewBytes, 0
	for i, change := range changes {
		file := FileDiff{Path: pathOf(change), Notes: describe(change)}
		switch reason := whyWithheld(change, settings); {
		case change.Old.Blob == change.New.Blob:
		case reason != "":
			file.omit(reason)
		case room <= 0 || read == maxOverviewFiles:
			file.omit("past the limit of 1,000 files or 2 MB")
		case err != nil:
			file.omit("not read")
		default:
			err = errors.Join(file.read(ctx, r.Store, change), context.Cause(ctx))
			room, read = room-len(file.Text), read+1
		}
		files[i] = file
	}
	return files, err
}

// whyWithheld looks at both names of a file, since a diff shows the old text too.
func whyWithheld(change git.FileChange, settings config.Review) string {
	for _, name := range []string{change.Old.Path, change.New.Path} {
		switch {
		case name == "":
		case HoldsCredentials(name):
			return "may hold credentials"
		case settings.Excludes(name):
			return "matches excludePaths"
		case isLockFile(name):
			return "lock file"
		}
	}
	return ""
}

func (f *FileDiff) omit(reason string) { f.Notes = append(f.Notes, "no diff: "+reason) }

func (f *FileDiff) read(ctx context.Context, store *git.Store, change git.FileChange) error {
	const around = 3
	lines, err := compare(ctx, store, change)
	if reason := whyUnread(err); reason != "" {
		f.omit(reason)
		return nil
	} else if err != nil {
		f.omit("not read")
		return fmt.Errorf("read %s: %w", f.Path, err)
	}
	if f.Text = diff.Format(diff.Around(lines, around, diff.Changed)); len(f.Text) > maxFileDiffBytes {
		f.Text, f.Notes = safetext.Head(f.Text, maxFileDiffBytes), append(f.Notes, "diff cut at 100 kB")
	}
	return nil
}
