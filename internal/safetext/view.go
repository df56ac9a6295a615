package safetext

import (
	"sort"
	"strings"
)

// view is a text with some parts replaced. It can translate an offset back to the original text.
type view struct {
	text  string
	edits []edit
}

// edit is one replacement: where it ends in the view and in the original, and where it starts in the view.
type edit struct{ start, end, originalEnd int }

// rewritten calls replace wherever one of the characters in at occurs. replace returns the new text and
// how many bytes it stands for, or 0 to leave the place as it is.
func rewritten(text, at string, replace func(rest string) (replacement string, length int)) view {
	var out strings.Builder
	var edits []edit
	done := 0
	for i := 0; ; {
		next := strings.IndexAny(text[i:], at)
		if next < 0 {
			break
		}
		i += next
		replacement, length := replace(text[i:])
		if length == 0 {
			i++
			continue
		}
		if edits == nil {
			out.Grow(len(text))
		}
		out.WriteString(text[done:i])
		out.WriteString(replacement)
		i += length
		edits, done = append(edits, edit{out.Len() - len(replacement), out.Len(), i}), i
	}
	if edits == nil {
		return view{text: text}
	}
	out.WriteString(text[done:])
	return view{out.String(), edits}
}

func (v view) differs() bool { return len(v.edits) > 0 }

func (v view) inOriginal(matches []match) []match {
	for i, m := range matches {
		matches[i].start = v.offsetAfter(m.start, func(e edit) bool { return e.end <= m.start })
		matches[i].end = v.offsetAfter(m.end, func(e edit) bool { return e.start < m.end })
	}
	return matches
}

// offsetAfter translates an offset, given which edits lie before it.
func (v view) offsetAfter(offset int, isBefore func(edit) bool) int {
	count := sort.Search(len(v.edits), func(i int) bool { return !isBefore(v.edits[i]) })
	if count == 0 {
		return offset
	}
	last := v.edits[count-1]
	return last.originalEnd + max(0, offset-last.end)
}
