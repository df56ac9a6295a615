package edit

import (
	"fmt"
	"slices"
	"strings"

	"adoagent/internal/safetext"
)

const maxListedFiles = 50

// note is a list of paths, with its heading in a reply and its trailer in the commit.
type note struct {
	paths            *[]string
	trailer, heading string
}

func (c *Change) notes() []note {
	return []note{
		{&c.LeftOut, "Adoagent-Left-Out: ", "Not committed, and undone, because git ignores them, " +
			"an earlier step wrote them, they belong to another repository, or they changed only in git's index:"},
		{&c.Unrestored, "Adoagent-Not-Put-Back: ", "Changed outside the commit, and not put back, " +
			"because these folders hold installed packages or are too large to copy:"},
		{&c.Resaved, "Adoagent-Saved-As-Before: ", "Saved with the encoding and the line ends that they had before; " +
			"to convert them, ask for that alone:"},
	}
}

// Notes says in Markdown what a request did that is not in its commit. It is empty if there is nothing to say.
func (c Change) Notes() string {
	var sections []string
	for _, note := range c.notes() {
		if len(*note.paths) > 0 {
			sections = append(sections, note.heading+"\n"+FileList(*note.paths))
		}
	}
	return strings.Join(sections, "\n\n")
}

// union returns the paths of both lists, in order and each once.
func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// FileList renders paths as a Markdown list of bounded length.
func FileList(paths []string) string {
	var list strings.Builder
	for _, path := range paths[:min(len(paths), maxListedFiles)] {
		list.WriteString("\n- " + safetext.Code(path))
	}
	if more := len(paths) - maxListedFiles; more > 0 {
		fmt.Fprintf(&list, "\n- and %d more", more)
	}
	return list.String()
}
