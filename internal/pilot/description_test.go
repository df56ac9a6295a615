package pilot

import (
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/azdo"
)

func TestNoPartOfADescriptionPushesOutAnother(t *testing.T) {
	for _, padding := range []string{"", strings.Repeat("😀 <b> @<x> ", 2000)} {
		text := description(7, "The answer. "+padding, "Not committed: `a`"+padding, "Not read: `b`"+padding)
		assert.LessOrEqual(t, len(utf16.Encode([]rune(text))), azdo.MaxDescription)
		assert.Regexp(t, "(?s)^The answer.*Not committed: `a`.*For work item #7. Not read: `b`", text)
	}
}
