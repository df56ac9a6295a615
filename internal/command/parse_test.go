package command

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRequestsAsPeopleTypeThem(t *testing.T) {
	for _, comment := range []string{
		"AI: fix it", "ai:fix it", "  \n Ai : fix it\n", "AI：fix it", "ＡＩ：　fix it", "**AI:** fix it", "**AI**: fix it",
		"__AI:__ fix it",
		"**AI: fix it**", "\ufeffAI:\r\nfix it\r\n", "\u00a0AI:\u00a0fix it", "> AI: quoted\n> more\n\nAI: fix it", "&nbsp;AI: fix it",
	} {
		text, isRequest := Parse(comment)
		assert.True(t, isRequest, "%q", comment)
		assert.Equal(t, "fix it", text, "%q", comment)
	}
	text, _ := Parse("AI: one **two**\r\n> three")
	assert.Equal(t, "one **two**\n> three", text)
	text, _ = Parse("**AI: delete src/**/*.js**")
	assert.Equal(t, "delete src/**/*.js", text)
}

func TestOtherCommentsAreNoRequests(t *testing.T) {
	for _, comment := range []string{"", "> AI: fix it", "Ask the AI: it knows", "AIM: high", "`AI: fix it`",
		"```\nAI: fix it\n```", "AI fix it", "> AI: a\n\nI agree"} {
		_, isRequest := Parse(comment)
		assert.False(t, isRequest, "%q", comment)
	}
}

func FuzzParse(f *testing.F) {
	for _, comment := range []string{"AI: fix it", "> quoted\r\n\n**ａｉ： fix**\nit", "&nbsp;_AI_ : x", "Ask the AI: it knows"} {
		f.Add(comment)
	}
	f.Fuzz(func(t *testing.T, comment string) {
		unix := strings.ReplaceAll(comment, "\r\n", "\n")
		text, isRequest := Parse("AI: " + comment)
		assert.True(t, isRequest)
		assert.Equal(t, strings.TrimSpace(unix), text, "a request arrives whole")

		for _, other := range []string{"> " + strings.ReplaceAll(comment, "\n", "\n> "), "See\n" + comment, "```\n" + comment} {
			_, isRequest = Parse(other)
			assert.False(t, isRequest, "%q", other)
		}

		text, isRequest = Parse(comment)
		assert.True(t, isRequest || text == "")
		quoting, stillRequest := Parse("> AI: earlier\n\n" + comment)
		assert.Equal(t, isRequest, stillRequest)
		assert.Equal(t, text, quoting)
	})
}
