package edit

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARuleIsAddedOnceAndTheFileStaysAsItWasSaved(t *testing.T) {
	const own = "---\r\napplyTo: src/**\r\n---\r\n* Old."
	utf16 := func(text string) string {
		content, err := savedText{littleEndianMark, text}.encode()
		require.NoError(t, err)
		return content
	}
	for _, c := range []struct{ before, rule, want string }{
		{"", "Use `cents`.", forAllPaths + "- Use `cents`.\n"},
		{"# Ours\n", "New", forAllPaths + "# Ours\n- New\n"},
		{byteOrderMark + own, "Größe\n- in cm", byteOrderMark + own + "\r\n- Größe\r\n  - in cm\r\n"},
		{utf16(own), "Größe", utf16(own + "\r\n- Größe\r\n")},
		{own, "old", own},
		{forAllPaths + "- Never use tabs.\n", "use tabs", forAllPaths + "- Never use tabs.\n- use tabs\n"},
	} {
		after, err := withRule(c.before, c.rule)
		require.NoError(t, err)
		assert.Equal(t, c.want, after)
		again, _ := withRule(after, c.rule)
		assert.Equal(t, after, again)
	}
	_, err := withRule("Gr\xf6\xdfe", "New")
	assert.ErrorContains(t, err, "save it as UTF-8")
}
