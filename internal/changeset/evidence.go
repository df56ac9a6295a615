package changeset

import (
	"context"
	"slices"
	"strings"

	"adoagent/internal/config"
	"adoagent/internal/diff"
	"adoagent/internal/git"
	"adoagent/internal/marker"
)

// Cited is evidence that was found in the head commit, with the line at which it starts.
type Cited struct {
	marker.Evidence
	Line int
}

// FindEvidence checks that quoted code is in a file of the head commit that a model may see. Every line of the quote
// must be there, in order, whatever its indentation.
func (c *Change) FindEvidence(ctx context.Context, said marker.Evidence, settings config.Review) (Cited, bool) {
	entry := c.visibleEntry(ctx, CleanPath(said.Path), settings)
	lines, err := compare(ctx, c.Store, git.FileChange{New: entry})
	forms := snippetForms(said.Quote)
	if err != nil || forms == nil {
		return Cited{}, false
	}
	for _, snippet := range forms[:2] { // The last form is only the first line.
		quote := strings.Join(snippet, "\n")
		if at, found := findSnippet(lines, snippet, 0); found && provesSomething(quote, at.of(lines)) {
			return Cited{marker.Evidence{Path: entry.Path, Quote: headOfQuote(quote)}, at.line}, true
		}
	}
	return Cited{}, false
}

// provesSomething rules out a bracket, and a scrap of a line that any file would hold.
func provesSomething(quote string, lines []diff.Line) bool {
	const shortestScrap = 12
	isWhole := slices.Equal(strings.Split(quote, "\n"), squeezed(lines))
	return word.MatchString(quote) && (isWhole || len(quote) >= shortestScrap)
}

// headOfQuote fits a quote into a marker. It marks no cut, so that the quote can be found again.
func headOfQuote(quote string) string {
	return strings.ToValidUTF8(quote[:min(len(quote), maxQuote)], "")
}

// visibleEntry is zero for a file that does not exist, or that is closed to the model.
func (c *Change) visibleEntry(ctx context.Context, path string, settings config.Review) git.Entry {
	if file := c.fileNamed(path); file != nil && !file.Skipped {
		return file.New
	}
	if settings.RepositoryContext && mayRead(settings, path) {
		if entries, _ := c.Store.Entries(ctx, c.Head, path); len(entries) == 1 && entries[0].Path == path {
			return entries[0]
		}
	}
	return git.Entry{}
}
