package edit

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf16"

	"adoagent/internal/azdo"
	"adoagent/internal/marker"
	"adoagent/internal/report"
	"adoagent/internal/safetext"
)

// Change is what came of a request: an answer, and perhaps a commit.
type Change struct {
	Origin marker.Origin
	// Commit is empty when nothing changed.
	Commit string
	Answer string
	Files  []string
	Outcome
	// Recovered is set when the change was read from a commit that another run pushed.
	Recovered bool
	// Checks lists the verifyCommands that the commit has passed.
	Checks []string
	// Accepted is set once the model has taken the request for one.
	Accepted bool
	// Cost is also known after a failure.
	Cost report.Cost
	// LeftOut lists the paths that were written, and undone because a commit cannot hold them.
	LeftOut []string
	// Unrestored lists the folders that were changed outside the commit, and not put back.
	Unrestored []string
	// Resaved lists the files that got their encoding or their line ends back.
	Resaved []string

	// message lacks the trailers of the notes.
	message string
	// merged is the second parent of a merge.
	merged string
	// editor made the change, and checks it again after a rebase.
	editor *Editor
}

// Markdown describes a change for a reply. Without a repository's address, the commit was not pushed.
func (c Change) Markdown(repositoryURL string) string {
	link := fmt.Sprintf("[%.8s](%s/commit/%[1]s)", c.Commit, repositoryURL)
	var files string
	switch {
	case c.Commit == "":
		files = "No files were changed."
	case repositoryURL == "":
		files = "The patch that is attached to the build changes:\n" + FileList(c.Files)
	case len(c.Files) == 0 && c.Recovered:
		files = "An earlier run pushed this as " + link + "."
	case len(c.Files) == 0:
		files = "Commit " + link + " leaves this branch's files as they were."
	default:
		files = "Commit " + link + " changes:\n" + FileList(c.Files)
	}
	return Paragraphs(safetext.Comment(c.Answer), files, c.Notes(), c.checksPassed())
}

func (c Change) checksPassed() string {
	if c.Commit == "" {
		return ""
	} else if len(c.Checks) == 0 {
		return "No checks ran, since `verifyCommands` is not set."
	}
	commands := make([]string, len(c.Checks))
	for i, command := range c.Checks {
		commands[i] = safetext.Code(command)
	}
	return "Checks passed: " + strings.Join(commands, ", ") + "."
}

// PullRequestText is the description of a pull request for the change, ending in a footer that is harmless already.
// The model's words get the room that the rest leaves, since a reviewer can learn the notes nowhere else.
func (c Change) PullRequestText(secrets *safetext.Secrets, footer string) string {
	end := Paragraphs(safetext.CommentWithin(secrets.Mask(c.Notes()), azdo.MaxDescription/2), footer)
	room := azdo.MaxDescription - len(utf16.Encode([]rune("\n\n"+end)))
	return Paragraphs(safetext.CommentWithin(cmp.Or(c.Description, c.Answer), room), end)
}

// Paragraphs joins the texts that are not empty.
func Paragraphs(texts ...string) string {
	var kept []string
	for _, text := range texts {
		if text = strings.TrimSpace(text); text != "" {
			kept = append(kept, text)
		}
	}
	return strings.Join(kept, "\n\n")
}
