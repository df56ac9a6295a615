package pilot

import (
	"fmt"
	"unicode/utf16"

	"adoagent/internal/azdo"
	"adoagent/internal/safetext"
)

// These leave the answer some room beside long lists of files.
const (
	maxNotes  = azdo.MaxDescription / 2
	maxUnread = azdo.MaxDescription / 4
)

// description is the text of an item's pull request. The answer gets the room that the rest leaves, so
// that it cannot push out the notes on what was not committed, or the list of what was not read.
func description(id int, answer, notes, unread string) string {
	footer := fmt.Sprintf("\n\nFor work item #%d. %s", id, safetext.CommentWithin(unread, maxUnread))
	if notes != "" {
		footer = "\n\n" + safetext.CommentWithin(notes, maxNotes) + footer
	}
	return safetext.CommentWithin(answer, azdo.MaxDescription-len(utf16.Encode([]rune(footer)))) + footer
}
