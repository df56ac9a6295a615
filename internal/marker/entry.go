package marker

import (
	"encoding/json"
	"strings"
)

// EntriesRoom is how many bytes a summary's entries may take, before they are encoded. The rest of the comment is for
// its text.
const EntriesRoom = 70_000

// Entry is a finding that stands in the summary, since it names no file of the change, or came past maxThreads.
type Entry struct {
	Severity  string `json:"severity"`
	Title     string `json:"title"`
	Body      string `json:"body,omitempty"`
	File      string `json:"file,omitempty"`
	Dismissed bool   `json:"dismissed,omitempty"`

	// These are set for a finding past maxThreads. A thread that it gets later has the same ID.
	ID         string  `json:"id,omitempty"`
	Iteration  int     `json:"iteration,omitempty"`
	Place      Place   `json:"place,omitzero"`
	Also       []Place `json:"also,omitempty"`
	EndOffset  int     `json:"endOffset,omitempty"`
	Suggestion string  `json:"suggestion,omitempty"`
}

// Short is the entry with all that tracks it, and only the start of its explanation.
func (e Entry) Short() Entry {
	e.Title, e.Body = shorten(e.Title, 400), shorten(e.Body, 200)
	e.File, e.Suggestion = shorten(e.File, 200), ""
	return e
}

func shorten(text string, limit int) string {
	const cut = "…"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(cut)], "") + cut
}

// Size is how much of EntriesRoom the entry takes.
func (e Entry) Size() int {
	data, _ := json.Marshal(e) // Plain strings, numbers and slices cannot fail.
	return len(data) + len(",")
}
