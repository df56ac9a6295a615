package pilot

import (
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/azdo"
	"adoagent/internal/edit"
	"adoagent/internal/safetext"
)

func TestNoPartOfADescriptionPushesOutAnother(t *testing.T) {
	for _, padding := range []string{"", strings.Repeat("😀 <b> @<x> ", 2000)} {
		change := edit.Change{Answer: "The answer. " + padding, LeftOut: []string{"a", padding}}
		text := description(7, change, "Not read: `b`"+padding, new(safetext.Secrets))
		assert.LessOrEqual(t, len(utf16.Encode([]rune(text))), azdo.MaxDescription)
		assert.Regexp(t, "(?s)^The answer.*Not committed.*`a`.*For work item #7. Not read: `b`", text)
	}
}
