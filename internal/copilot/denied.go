package copilot

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"adoagent/internal/safetext"
)

var (
	noSuchTool = regexp.MustCompile(`^Tool '\w+' does not exist`)
	// notWriting matches what only looks like a write: quoted text, and a redirection that goes to no file.
	notWriting = regexp.MustCompile(`'[^']*'|"(?:[^"\\]|\\.)*"|>\s*(?:&\d|/dev/\w+|\$null)`)
	writing    = regexp.MustCompile(`(?im)>|(?:^|[;&|(]|\b(?:sudo|xargs|do|then)\s|-exec\s)\s*(?:` +
		`(?:rm|rmdir|mv|cp|ln|touch|mkdir|chmod|tee|patch|truncate|git\s+(?:apply|mv|rm|restore|revert)|` +
		`(?:Set|Add)-Content|Out-File|(?:New|Remove|Move|Copy|Rename)-Item)\s|` +
		`(?:sed|perl)\s(?:[^;&|\n]*\s)?(?:-[a-z]*i|--in-place))`)
)

// isEdit reports whether a tool call sets out to change a file.
func isEdit(tool string, arguments json.RawMessage) bool {
	if slices.Contains([]string{"create", "edit", "apply_patch", "str_replace_editor"}, tool) {
		return true
	}
	var shell struct{ Command string }
	return json.Unmarshal(arguments, &shell) == nil && writing.MatchString(notWriting.ReplaceAllString(shell.Command, "_"))
}

// TextWithDenials is the answer, and then in Markdown what the model was not allowed to do.
func (a Answer) TextWithDenials() string {
	if len(a.Denied) == 0 {
		return a.Text
	}
	calls := make([]string, len(a.Denied))
	for i, call := range a.Denied {
		calls[i] = safetext.Code(call)
	}
	return a.Text + "\n\nThe Copilot CLI did not allow: " + strings.Join(calls, ", ") + "."
}
