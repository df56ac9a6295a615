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
		"/ai fix it", "/AI: fix it", "/ai\nfix it", "This is wrong.\r\nAI: fix it", "See\n```\nAI: no\n```\n/ai fix it",
		"    AI: fix it", "AI, look.\nAI: fix it",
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
		"```\nAI: fix it\n```", "> AI: a\n\nI agree", "AI fixes are risky", "AI is wrong here", "AI,",
		"/airflow/dag.py is odd", "/ai/model.py is odd", "Like this:\n\n    AI: fix it", "`x`AI: y",
		"I distrust\nAI, as you know",
		"@<" + other + "> fix it", "> @<" + agent + "> fix it", "`@<" + agent + ">` is its id"} {
		_, isRequest := Read(comment, agent)
		assert.False(t, isRequest, "%q", comment)
	}
}

const agent, other = "0b5e7a10-1111-4222-8333-44445555aaaa", "0b5e7a10-1111-4222-8333-44445555bbbb"

func TestFormsThatTalkAboutAIHasTooAreDoubtful(t *testing.T) {
	us := "@<" + strings.ToUpper(agent) + ">"
	for comment, want := range map[string]Call{
		"AI, fix it":            {Text: "fix it", Doubtful: true},
		"**AI**, fix it":        {Text: "fix it", Doubtful: true},
		"Hey AI, fix it":        {Text: "fix it", Doubtful: true},
		"@AI fix it":            {Text: "fix it", Doubtful: true},
		"- AI: fix it":          {Text: "fix it", Doubtful: true},
		"ai fix":                {Text: "fix", Doubtful: true},
		"> q\n\nAI Please fix":  {Text: "Please fix", Before: "> q", Doubtful: true},
		us + " fix it":          {Text: "fix it"},
		"Odd.\n" + us + ": fix": {Text: "fix", Before: "Odd."},
		"Thanks " + us + "!":    {Text: "Thanks AI!", Doubtful: true},
		"Fix it\n" + us:         {Text: "Fix it\nAI", Doubtful: true},
	} {
		call, found := Read(comment, agent)
		assert.True(t, found, comment)
		assert.Equal(t, want, call, comment)
	}
	_, found := Read(us+" fix it", "")
	assert.False(t, found, "a person's token is mentioned for the person's sake")
}

func TestPolitenessIsNoPartOfACommand(t *testing.T) {
	for _, text := range []string{
		"help", "Please help!", "hi, could you please help?", "help, thanks 🙏",
		"`help`", "help please :)", "help\n\nThank you.",
	} {
		assert.Equal(t, "help", Bare(text), text)
	}
	assert.Equal(t, "help me name this", Bare("please help me name this"))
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

		_, isRequest = Read("> "+strings.ReplaceAll(comment, "\n", "\n> "), agent)
		assert.False(t, isRequest, "a quote asks nothing")

		text, isRequest = Parse(comment)

		assert.True(t, isRequest || text == "")
		quoting, stillRequest := Parse("> AI: earlier\n\n" + comment)
		assert.Equal(t, isRequest, stillRequest)
		assert.Equal(t, text, quoting)
	})
}
