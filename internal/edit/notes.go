package edit

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"adoagent/internal/azdo"
	"adoagent/internal/git"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
)

const (
	maxListedFiles = 50
	// maxUnlistedFiles bounds a count that is read from a commit, which anybody may have written.
	maxUnlistedFiles = 1_000_000
)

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

// trailers keeps the notes for a run that has to reply later. Escaped, a path links and mentions nothing.
func (c Change) trailers(secrets *safetext.Secrets) string {
	var text strings.Builder
	for _, note := range c.notes() {
		paths := *note.paths
		for _, path := range paths[:min(len(paths), maxListedFiles)] {
			text.WriteString(note.trailer + strings.ReplaceAll(url.QueryEscape(secrets.Mask(path)), "%2F", "/") + "\n")
		}
		if more := len(paths) - maxListedFiles; more > 0 {
			fmt.Fprintf(&text, "%s%d more\n", note.trailer, more)
		}
	}
	return text.String()
}

// ReadChange recovers a change from its commit, but for the files. The paths that are only counted are empty.
func ReadChange(commit git.Commit) Change {
	change := Change{Commit: commit.ID, Recovered: true}
	change.Origin, change.Answer = marker.ReadMessage(commit.Message)
	message := strings.TrimSpace(commit.Message)
	trailers := strings.Split(message[strings.LastIndex(message, "\n\n")+1:], "\n")
	for _, note := range change.notes() {
		for _, line := range trailers {
			value, found := strings.CutPrefix(line, note.trailer)
			count, isCount := strings.CutSuffix(value, " more")
			switch {
			case !found:
			case isCount && len(*note.paths) == maxListedFiles:
				more, _ := strconv.Atoi(count)
				*note.paths = append(*note.paths, make([]string, min(max(more, 0), maxUnlistedFiles))...)
			default:
				path, _ := url.QueryUnescape(value)
				*note.paths = append(*note.paths, path)
			}
		}
	}
	return change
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

// Markdown describes a change for a reply. Without a repository's address, the commit was not pushed.
func (c Change) Markdown(repositoryURL string) string {
	link := fmt.Sprintf("[%.8s](%s/commit/%[1]s)", c.Commit, repositoryURL)
	text := safetext.Comment(c.Answer) + "\n\n"
	switch {
	case c.Commit == "":
		text += "No files were changed."
	case repositoryURL == "":
		text += "The patch that is attached to the build changes:\n" + FileList(c.Files)
	case len(c.Files) == 0:
		text += "An earlier run pushed this as " + link + "."
	default:
		text += "Commit " + link + " changes:\n" + FileList(c.Files)
	}
	return strings.TrimSpace(text + "\n\n" + c.Notes())
}

// Description is the text of a pull request for the change, ending in a footer that is harmless already. The answer
// gets the room that the rest leaves, since a reviewer can learn the notes nowhere else.
func (c Change) Description(secrets *safetext.Secrets, footer string) string {
	var end string
	for _, part := range []string{safetext.CommentWithin(secrets.Mask(c.Notes()), azdo.MaxDescription/2), footer} {
		if part != "" {
			end += "\n\n" + part
		}
	}
	return safetext.CommentWithin(c.Answer, azdo.MaxDescription-len(utf16.Encode([]rune(end)))) + end
}
