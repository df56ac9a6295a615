package edit

import (
	"fmt"
	"strings"

	"adoagent/internal/safetext"
)

const maxListedFiles = 50

// Notes says in Markdown what a request did that is not in its commit. It is empty if there is nothing to say.
func (c Change) Notes() string {
	if len(c.LeftOut) == 0 {
		return ""
	}
	return "Not committed, because git ignores them, an earlier step made them, or they are repositories of their own:\n" +
		FileList(c.LeftOut)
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
