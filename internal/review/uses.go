package review

import (
	"fmt"
	"strings"

	"adoagent/internal/changeset"
	"adoagent/internal/diff"
	"adoagent/internal/safetext"
)

// usesList tells the model how unchanged files use the declarations that a batch alters.
type usesList struct {
	byName map[string]*changeset.Uses
	// room is the size of the list in bytes.
	room int
}

// forBatch lists each name's first use before any name's second, as far as there is room.
func (u usesList) forBatch(b batch) string {
	const tag = "uses_in_unchanged_files"
	room := u.room - 3*len("<"+tag+">\n")
	names := u.namesIn(b)
	var text strings.Builder
	for round := range changeset.MaxUses {
		for _, name := range names {
			if entry := u.entry(name, round); text.Len()+len(entry) <= room {
				text.WriteString(entry)
			}
		}
	}
	if text.Len() == 0 {
		return ""
	}
	return safetext.Tagged(tag, text.String())
}

func (u usesList) namesIn(b batch) []string {
	var names []string
	listed := map[string]bool{}
	for _, p := range b {
		for _, name := range p.File.Altered {
			if !listed[name] && u.byName[name] != nil {
				names, listed[name] = append(names, name), true
			}
		}
	}
	return names
}

// entry shows a name's use at an index. It is empty if the name has no more uses.
func (u usesList) entry(name string, index int) string {
	uses := u.byName[name]
	list := uses.List()
	if index >= len(list) {
		return ""
	}
	entry := fmt.Sprintf("%s in %s:\n%s", name, oneLine(list[index].Path), diff.Format(list[index].Lines))
	if index == 0 && uses.Total > changeset.MaxUses {
		return fmt.Sprintf("%s is mentioned %d times; some follow.\n%s", name, uses.Total, entry)
	}
	return entry
}
