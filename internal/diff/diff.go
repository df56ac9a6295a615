package diff

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// Op says which sides have a line.
type Op byte

// The marks of a unified diff.
const (
	Same    Op = ' '
	Added   Op = '+'
	Removed Op = '-'
)

// Line is a line of a comparison. Old and New count from 1; on a side that lacks the line, they
// name the line before it.
type Line struct {
	Op Op
	// Hidden marks a line that is not shown and has no text, such as one of a notebook's outputs.
	// It is there so that the other lines keep their numbers.
	Hidden   bool
	Old, New int
	Text     string
}

// Number is the line's number on its own side, the new one if it has both.
func (l Line) Number() int {
	if l.Op == Removed {
		return l.Old
	}
	return l.New
}

// Compare returns every line of both texts, in order.
func Compare(before, after []string) []Line {
	// The library compares characters, so each distinct line stands as one.
	codes := map[string]rune{}
	encode := func(lines []string) []rune {
		encoded := make([]rune, len(lines))
		for i, line := range lines {
			if codes[line] == 0 {
				if codes[line] = rune(len(codes) + 1); codes[line] >= 0xD800 {
					codes[line] += 0x800 // This skips the surrogates, which are not valid characters.
				}
			}
			encoded[i] = codes[line]
		}
		return encoded
	}
	lines := make([]Line, 0, max(len(before), len(after)))
	oldAt, newAt := 0, 0
	for _, run := range runs(encode(before), encode(after)) {
		for range utf8.RuneCountInString(run.Text) {
			switch run.Type {
			case diffmatchpatch.DiffDelete:
				oldAt++
				lines = append(lines, Line{Op: Removed, Old: oldAt, New: newAt, Text: before[oldAt-1]})
			case diffmatchpatch.DiffInsert:
				newAt++
				lines = append(lines, Line{Op: Added, Old: oldAt, New: newAt, Text: after[newAt-1]})
			case diffmatchpatch.DiffEqual:
				oldAt, newAt = oldAt+1, newAt+1
				lines = append(lines, Line{Op: Same, Old: oldAt, New: newAt, Text: after[newAt-1]})
			}
		}
	}
	return lines
}

func runs(before, after []rune) []diffmatchpatch.Diff {
	const (
		timeLimit = 2 * time.Second // After that the result is still right, but not the shortest.
		maxSteps  = 200_000_000
	)
	counts, mostRepeats := map[rune]int{}, 0
	for _, code := range after {
		counts[code]++
		mostRepeats = max(mostRepeats, counts[code])
	}
	differ := diffmatchpatch.New()
	if mostRepeats*len(before) <= maxSteps {
		differ.DiffTimeout = timeLimit
		return differ.DiffMainRunes(before, after, false)
	}
	// With a timeout, the library first tries a shortcut that ignores the deadline, and that scans the text
	// once for each repeat of a line. So a text with many repeats goes straight to the main algorithm.
	differ.DiffTimeout = 0
	return differ.DiffCleanupMerge(differ.DiffBisect(string(before), string(after), time.Now().Add(timeLimit)))
}

// Around keeps the visible lines within distance of one that matters. It copies their text, so that the
// rest of the file can be freed.
func Around(lines []Line, distance int, matters func(Line) bool) []Line {
	lines = Visible(lines)
	var kept []Line
	next := 0
	for i, line := range lines {
		if matters(line) {
			for next = max(next, i-distance); next <= min(i+distance, len(lines)-1); next++ {
				copied := lines[next]
				copied.Text = strings.Clone(copied.Text)
				kept = append(kept, copied)
			}
		}
	}
	return kept
}

// Changed reports whether only one side has the line, and it is not hidden.
func Changed(line Line) bool { return line.Op != Same && !line.Hidden }

// Format numbers the lines, and marks the gaps between them.
func Format(lines []Line) string {
	var out strings.Builder
	for i, line := range lines {
		if i > 0 && (line.New > lines[i-1].New+1 || line.Old > lines[i-1].Old+1) {
			out.WriteString("...\n")
		}
		for text := range strings.SplitSeq(line.Text, "\n") {
			fmt.Fprintf(&out, "%c%d| %s\n", line.Op, line.Number(), text)
		}
	}
	return out.String()
}
