package review

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"adoagent/internal/diff"
	"adoagent/internal/safetext"
)

// certain reports whether a suggestion is meant for exactly the placed lines, and whether the
// service counts their offsets as we do. A click on a wrong range would corrupt the file.
func (c *Change) certain(ctx context.Context, file *File, lines []diff.Line, at span, said claim) bool {
	if said.suggestion == "" || at.line == 0 || at.left || file.Limited || at.count != max(1, said.endLine-said.line+1) || said.endLine != 0 && said.endLine < said.line {
		return false
	}
	if isNotebook(file.Path) {
		return false // The model wrote a cell's source, and the file's line is JSON.
	}
	placed := squeezed(side(lines, false)[at.line-1 : at.line-1+at.count])
	forms := snippetForms(said.snippet)
	if forms == nil {
		return false
	}
	// The snippet is the whole range; or the model's numbers held, and it quoted how the range starts.
	quoted := slices.Equal(forms[0], placed) && (at.line == said.line || fingerprint(file, lines, at).Copies == 1) ||
		at.line == said.line && len(forms[0]) < len(placed) && slices.Equal(forms[0], placed[:len(forms[0])])
	suggestion := strings.ReplaceAll(said.suggestion, "\r\n", "\n")
	if !quoted || safetext.Plain(suggestion) != suggestion || strings.Contains(suggestion, "```") || linePrefix.MatchString(suggestion) {
		return false
	}
	// The model sees a secret as asterisks.
	if strings.Count(suggestion, "***") > strings.Count(strings.Join(placed, " "), "***") {
		return false
	}
	content, err := c.Store.Blob(ctx, file.New.Blob, maxFileBytes)
	text := strings.ReplaceAll(string(content), "\r\n", "\n")
	return err == nil && utf8.ValidString(text) && !strings.ContainsAny(text, "\r\u0085\u2028\u2029") && (at.line > 1 || !strings.HasPrefix(text, "\ufeff")) &&
		strings.HasPrefix(file.New.Mode, "100")
}
