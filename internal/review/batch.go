package review

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"adoagent/internal/changeset"
	"adoagent/internal/diff"
	"adoagent/internal/safetext"
)

// smallestPart is the fewest lines that are worth a request of their own.
const smallestPart = 20

var testAffix = regexp.MustCompile(`^tests?_|[_-]?(tests?|spec)$`)

// piece is a file, or a part of one, as a prompt shows it.
type piece struct {
	changeset.Part
	// isSplit is set when the file's other lines are in other pieces.
	isSplit bool
}

// batch is what one request shows of the change.
type batch []piece

// piecesOf keeps the undone lines of each part within a number of bytes.
func piecesOf(parts []changeset.Part, undoneRoom int) []piece {
	pieces := make([]piece, len(parts))
	for i, part := range parts {
		for diff.Size(part.Undone) > undoneRoom {
			part.Undone = part.Undone[:len(part.Undone)/2]
		}
		pieces[i] = piece{Part: part}
	}
	return pieces
}

func (p piece) heading() string {
	notes := slices.Clone(p.File.Notes)
	if p.SinceReview {
		notes = append(notes, "changes since your last review")
	}
	if p.isSplit {
		notes = append(notes, "one part of its diff")
	}
	if p.File.Omission != "" {
		notes = append(notes, p.File.Omission)
	}
	if len(notes) == 0 {
		return "File: " + oneLine(p.File.Path)
	}
	return oneLine(fmt.Sprintf("File: %s (%s)", p.File.Path, strings.Join(notes, "; ")))
}

func oneLine(text string) string { return strings.ReplaceAll(safetext.Plain(text), "\n", " ") }

func (p piece) size() int { return len(p.heading()) + 2 + diff.Size(p.Lines) + len(p.undoneText()) }

func (p piece) undoneText() string {
	if len(p.Undone) == 0 {
		return ""
	}
	return "Undone since your last review (lines that the pull request had added are shown as removed):\n" +
		diff.Format(p.Undone)
}

// shows reports whether the piece is a whole diff, or the part of one that has the line.
func (p piece) shows(line int) bool {
	if !p.isSplit && !p.File.Limited {
		return true
	}
	return len(p.Lines) > 0 && p.Lines[0].New <= line && line <= p.Lines[len(p.Lines)-1].New
}

// halves splits a piece's lines. The undone lines go with the second half.
func (p piece) halves() (first, second piece) {
	middle := len(p.Lines) / 2
	p.isSplit = true
	first, second = p, p
	first.Lines, first.Undone = p.Lines[:middle], nil
	second.Lines = p.Lines[middle:]
	return first, second
}

func (b batch) String() string {
	var out strings.Builder
	for _, p := range b {
		out.WriteString(p.heading() + "\n" + diff.Format(p.Lines) + p.undoneText())
	}
	return out.String()
}

// halves splits a batch that was too much for the model. The second is nil if it cannot be split.
func (b batch) halves() (batch, batch) {
	if len(b) > 1 {
		return b[:len(b)/2], b[len(b)/2:]
	}
	if len(b[0].Lines) < 2*smallestPart {
		return b, nil
	}
	first, second := b[0].halves()
	return batch{first}, batch{second}
}

// related groups a file with its tests and other files of the same name, and orders the groups by folder.
func related(pieces []piece) []batch {
	const largestGroup = 6 // If more files share a name, such as index.ts, the name does not relate them.
	byStem := map[string]batch{}
	for _, p := range pieces {
		stem, _, _ := strings.Cut(strings.ToLower(path.Base(p.File.Path)), ".")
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
	slices.SortFunc(groups, func(a, b batch) int { return cmp.Compare(a[0].File.Path, b[0].File.Path) })
	return groups
}

// pack fills batches of at most room bytes, and splits a group only when it fits in none.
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
		case total > room && len(group[0].Lines) > 1:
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
