package review

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"adoagent/internal/diff"
	"adoagent/internal/safetext"
)

// smallestPart is the fewest lines that are worth a request of their own.
const smallestPart = 20

var testAffix = regexp.MustCompile(`^tests?_|[_-]?(tests?|spec)$`)

// piece is a file, or a part of one, as a prompt shows it.
type piece struct {
	file  *File
	lines []diff.Line
	// part is set for some of a diff, delta for the changes since the last review.
	part, delta bool
	// undone holds the lines of the pull request that have been taken back since, where lines does not show that.
	undone []diff.Line
}

type batch []piece

func (p piece) heading() string {
	notes := slices.Clone(p.file.Notes)
	if p.delta {
		notes = append(notes, "changes since your last review")
	}
	if p.part {
		notes = append(notes, "one part of its diff")
	}
	if p.file.Omission != "" {
		notes = append(notes, p.file.Omission)
	}
	if len(notes) == 0 {
		return "File: " + oneLine(p.file.Path)
	}
	return oneLine(fmt.Sprintf("File: %s (%s)", p.file.Path, strings.Join(notes, "; ")))
}

func oneLine(text string) string { return strings.ReplaceAll(safetext.Plain(text), "\n", " ") }

func (p piece) size() int { return len(p.heading()) + 2 + size(p.lines) + len(p.undoneText()) }

func (p piece) undoneText() string {
	if len(p.undone) == 0 {
		return ""
	}
	return "Undone since your last review (lines that the pull request had added are shown as removed):\n" +
		diff.Format(p.undone)
}

// shows reports whether the piece is a whole diff, or the part of one that has the line.
func (p piece) shows(line int) bool {
	return !p.part && !p.file.Limited || len(p.lines) > 0 && p.lines[0].New <= line && line <= p.lines[len(p.lines)-1].New
}

func (p piece) halves() (piece, piece) {
	middle := len(p.lines) / 2
	return piece{p.file, p.lines[:middle], true, p.delta, nil}, piece{p.file, p.lines[middle:], true, p.delta, p.undone}
}

func (b batch) String() string {
	var out strings.Builder
	for _, p := range b {
		out.WriteString(p.heading() + "\n" + diff.Format(p.lines) + p.undoneText())
	}
	return out.String()
}

// halves splits a batch that was too much for the model. The second is nil if it cannot be split.
func (b batch) halves() (batch, batch) {
	if len(b) > 1 {
		return b[:len(b)/2], b[len(b)/2:]
	}
	if len(b[0].lines) < 2*smallestPart {
		return b, nil
	}
	first, second := b[0].halves()
	return batch{first}, batch{second}
}

// related groups a file with its tests and its namesakes, and orders the groups by folder.
func related(pieces []piece) []batch {
	const largestGroup = 6 // More namesakes than that, such as index.ts, are strangers.
	byStem := map[string]batch{}
	for _, p := range pieces {
		stem, _, _ := strings.Cut(strings.ToLower(path.Base(p.file.Path)), ".")
		stem = testAffix.ReplaceAllString(stem, "")
		byStem[stem] = append(byStem[stem], p)
	}
	var groups []batch
	for _, group := range byStem {
		if len(group) <= largestGroup {
			groups = append(groups, group)
		} else {
			groups = slices.AppendSeq(groups, slices.Chunk(group, 1))
		}
	}
	slices.SortFunc(groups, func(a, b batch) int { return cmp.Compare(a[0].file.Path, b[0].file.Path) })
	return groups
}

// pack fills batches of at most room bytes, and parts a group only when it fits in none.
func pack(pieces []piece, room int) []batch {
	var batches []batch
	used := 0
	var add func(group batch)
	add = func(group batch) {
		total := 0
		for _, p := range group {
			total += p.size()
		}
		switch {
		case total > room && len(group) > 1:
			add(group[:1])
			add(group[1:])
		case total > room && len(group[0].lines) > 1:
			first, second := group[0].halves()
			add(batch{first})
			add(batch{second})
		case len(batches) == 0 || used+total > room:
			batches, used = append(batches, slices.Clone(group)), total
		default:
			batches[len(batches)-1], used = append(batches[len(batches)-1], group...), used+total
		}
	}
	for _, group := range related(pieces) {
		add(group)
	}
	return batches
}
