package changeset

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"adoagent/internal/diff"
	"adoagent/internal/git"
	"adoagent/internal/safetext"
)

// suggestionFits reports whether a suggestion is meant for exactly the placed lines. It must be certain, since
// applying it to other lines would corrupt the file.
func suggestionFits(file *File, lines []diff.Line, at span, cited Citation) bool {
	if cited.Suggestion == "" || at.left || file.Limited {
		return false
	}
	if isNotebook(file.Path) {
		return false // The model wrote a cell's source, and the file's line is JSON.
	}
	isBackwards := cited.EndLine != 0 && cited.EndLine < cited.Line
	if isBackwards || at.count != max(1, cited.EndLine-cited.Line+1) {
		return false
	}
	return snippetProves(lines, at, cited) && isPlainCode(cited.Suggestion, squeezed(at.of(lines)))
}

// snippetProves reports whether the snippet leaves no doubt about the lines. It must be all of them; or, if the
// model's line number was right, their start.
func snippetProves(lines []diff.Line, at span, cited Citation) bool {
	forms := snippetForms(cited.Snippet)
	if forms == nil {
		return false
	}
	snippet, placed := forms[0], squeezed(at.of(lines))
	if at.line == cited.Line {
		return slices.Equal(snippet, placed[:min(len(snippet), len(placed))])
	}
	own := side(lines, at.left)
	return slices.Equal(snippet, placed) && len(copiesOf(own, squeezed(own), at)) == 1
}

// isPlainCode reports whether a suggestion can go into the file as it is, in place of the given lines.
func isPlainCode(suggestion string, replaced []string) bool {
	suggestion = strings.ReplaceAll(suggestion, "\r\n", "\n")
	hasMarkup := strings.Contains(suggestion, "```") || linePrefix.MatchString(suggestion)
	// The model sees a secret as asterisks, and may have copied them.
	hasMask := strings.Count(suggestion, "***") > strings.Count(strings.Join(replaced, " "), "***")
	return safetext.Plain(suggestion) == suggestion && !hasMarkup && !hasMask
}

// offsetsAgree reports whether the service is sure to count a file's lines and offsets as we do.
func offsetsAgree(ctx context.Context, store *git.Store, entry git.Entry, at span) bool {
	content, err := store.Blob(ctx, entry.Blob, maxFileBytes)
	if err != nil || !isPlainFile(entry) {
		return false
	}
	text := strings.ReplaceAll(string(content), "\r\n", "\n")
	hasOtherLineEnds := strings.ContainsAny(text, "\r\u0085\u2028\u2029")
	startsAtByteOrderMark := at.line == 1 && strings.HasPrefix(text, "\ufeff")
	return utf8.ValidString(text) && !hasOtherLineEnds && !startsAtByteOrderMark
}
