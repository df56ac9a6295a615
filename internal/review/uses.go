package review

import (
	"fmt"
	"slices"
	"strings"

	"adoagent/internal/changeset"
	"adoagent/internal/diff"
	"adoagent/internal/safetext"
)

// usesList tells the model how unchanged code uses the declarations that a batch alters.
type usesList struct {
	byName map[changeset.Declaration]changeset.Uses
	// room is the most that the list may take, in bytes.
	room int
}

// forBatch gives each declaration its first use before any gets a second, as far as there is room. The list is sent
// again in every round, so it stays small beside the change.
func (u usesList) forBatch(b batch) string {
	const tag, leastRoom, shareOfChange = "uses_in_unchanged_files", 2_500, 5
	var altered []changeset.Declaration
	size := 0
	for _, p := range b {
		size += p.size()
		for _, d := range p.Altered {
			if u.byName[d].Total > 0 && !slices.Contains(altered, d) {
				altered = append(altered, d)
			}
		}
	}
	slices.SortStableFunc(altered, func(a, b changeset.Declaration) int { return u.byName[a].Compare(u.byName[b]) })

	room := min(u.room-3*len("<"+tag+">\n"), max(leastRoom, size/shareOfChange))
	entries := make([]string, len(altered))
	for round := range changeset.MaxUses {
		for i, d := range altered {
			entry := u.entry(d, round)
			if isInTurn := round == 0 || entries[i] != ""; isInTurn && len(entry) <= room {
				entries[i], room = entries[i]+entry, room-len(entry)
			}
		}
	}
	if text := strings.Join(entries, ""); text != "" {
		return safetext.Tagged(tag, text)
	}
	return ""
}

// entry shows a declaration's use at an index. It is empty if there are no more.
func (u usesList) entry(d changeset.Declaration, index int) string {
	uses := u.byName[d]
	if index >= len(uses.List) {
		return ""
	}
	use := uses.List[index]
	entry := fmt.Sprintf("%s in %s:\n%s", d.Name, oneLine(use.Path), diff.Format(use.Lines))
	if index == 0 && uses.Total > 1 {
		return fmt.Sprintf("%s has %d likely uses.\n%s", d.Name, uses.Total, entry)
	}
	return entry
}
