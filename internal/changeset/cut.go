package changeset

import (
	"fmt"
	"slices"
	"strings"

	"adoagent/internal/diff"
	"adoagent/internal/safetext"
)

// cut shortens a file's lines to the limits. The limits apply to the file as it is now, so removed lines do not count.
func (f *File) cut(maxLines int) {
	if f.New.Path == "" && f.Old.Path != "" {
		// The start of a deleted file is enough to show what it was, so this cut leaves the review complete.
		if len(f.Lines) > maxLines {
			f.Lines = slices.Clone(f.Lines[:maxLines])
			f.omit(fmt.Sprintf("deleted, and shown up to line %d", maxLines), false)
		}
	} else if end := endOfLines(f.Lines, maxLines); end < len(f.Lines) {
		// Where the lines are a diff, what follows may be only the context of its last change.
		if f.shownWhole || slices.ContainsFunc(f.Lines[end:], diff.Changed) {
			f.omit(fmt.Sprintf("cut at %d lines (maxFileSizeInLines)", maxLines), true)
		}
		f.Lines = slices.Clone(f.Lines[:end])
	}
	for i, line := range f.Lines {
		if f.Lines[i].Text = shortened(line.Text); f.Lines[i].Text != line.Text {
			f.omit("lines cut at 5,000 characters", line.Op != diff.Removed)
		}
	}
}

// endOfLines is the index of the first line that is past a count of the new side's lines.
func endOfLines(lines []diff.Line, count int) int {
	for i, line := range lines {
		if line.Op == diff.Removed {
			continue
		}
		if count -= 1 + strings.Count(line.Text, "\n"); count < 0 {
			return i
		}
	}
	return len(lines)
}

func shortened(text string) string {
	if len(text) <= maxLineUnits {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = safetext.Truncate(line, maxLineUnits)
	}
	return strings.Join(lines, "\n")
}

// omit adds a reason why the model does not see all of the file.
func (f *File) omit(reason string, limited bool) {
	f.Limited = f.Limited || limited
	if f.Omission == "" {
		f.Omission = reason
	} else if !strings.Contains(f.Omission, reason) {
		f.Omission += "; " + reason
	}
}
