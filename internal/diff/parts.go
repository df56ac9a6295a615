package diff

import "slices"

// Numbered is the text to show for one line of a file. It may hold several lines, as when the file's line
// is a JSON string with line breaks.
type Numbered struct {
	Number int
	Text   string
}

// Number counts a whole text's lines from 1.
func Number(lines []string) []Numbered {
	numbered := make([]Numbered, len(lines))
	for i, text := range lines {
		numbered[i] = Numbered{i + 1, text}
	}
	return numbered
}

// CompareParts is Compare for files of which only some lines count. The lines between those are in
// the result as hidden ones, so that each line has its place in its file.
func CompareParts(before, after []Numbered) []Line {
	lines := make([]Line, 0, max(len(before), len(after)))
	oldAt, newAt := 0, 0
	add := func(line Line) {
		if line.Op != Added {
			oldAt++
		}
		if line.Op != Removed {
			newAt++
		}
		line.Old, line.New = oldAt, newAt
		lines = append(lines, line)
	}
	for _, line := range Compare(texts(before), texts(after)) {
		oldBehind := func() bool { return line.Op != Added && oldAt+1 < before[line.Old-1].Number }
		newBehind := func() bool { return line.Op != Removed && newAt+1 < after[line.New-1].Number }
		for oldBehind() && newBehind() {
			add(Line{Op: Same, Hidden: true})
		}
		for oldBehind() {
			add(Line{Op: Removed, Hidden: true})
		}
		for newBehind() {
			add(Line{Op: Added, Hidden: true})
		}
		add(line)
	}
	return lines
}

func texts(lines []Numbered) []string {
	all := make([]string, len(lines))
	for i, line := range lines {
		all[i] = line.Text
	}
	return all
}

// Visible leaves out the hidden lines. It may return the slice that it was given.
func Visible(lines []Line) []Line {
	hidden := func(line Line) bool { return line.Hidden }
	if !slices.ContainsFunc(lines, hidden) {
		return lines
	}
	return slices.Clone(slices.DeleteFunc(slices.Clone(lines), hidden))
}
