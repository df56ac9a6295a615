package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

func TestAnUnfinishedAnswerPushesNothing(t *testing.T) {
	w := newWorld(t)
	cut, written, thought := w.ask("AI: first"), w.ask("AI: second"), w.ask("AI: third")
	w.model.On("first", model.Create("a.txt", "a\n"), model.CutOff("Next"), model.CutOff(" I"), model.CutOff(" will"))
	w.model.On("second", model.Create("b.txt", "b\n"), model.Say(`{"name":"bash","arguments":{"command":"ls"}}`))
	w.model.On("third", model.Create("c.txt", "c\n"), model.Say("<think>Private doubts.</think>Added it."))
	outcome := w.run(agent.SucceededWithIssues, nil)

	assert.Contains(t, w.onlyReply(cut), "cut off at the model's output limit")
	assert.Contains(t, w.onlyReply(written), "tool call as text")
	commits := w.ourCommits("feature")
	require.Len(t, commits, 1)
	assert.Equal(t, []string{"c.txt"}, commits[0].Files)
	for _, text := range []string{w.onlyReply(thought), commits[0].Message, outcome.Log} {
		assert.Contains(t, text, "Added it.")
		assert.NotContains(t, text, "doubts")
	}
}

func TestOnlyADeniedEditFailsARequest(t *testing.T) {
	w := newWorld(t)
	question := w.ask("AI: who")
	w.model.On("who", model.Bash(`git log -S "/api/orders"`), model.Say("Nobody did."))
	w.run(agent.Succeeded, nil)
	assert.Contains(t, w.onlyReply(question), "Nobody did.\n\nThe Copilot CLI did not allow: `bash git log -S")

	change := w.ask("AI: write")
	w.model.On("write", model.Create("a.txt", "a\n"), model.Say("Written."))
	w.run(agent.SucceededWithIssues, values{"copilotArgs": "--deny-tool=write"})
	assert.Contains(t, w.onlyReply(change), "nothing changed, and the model was denied create a.txt")
}

func TestAnUntidyReviewCountsInFull(t *testing.T) {
	w := newWorld(t)
	w.push("feature", values{"b.js": "run(input);\n"})
	w.reviewerDoes(model.Say("```json\n" +
		`{"findings":[{"file":"b.js","line":1,"severity":"🔴 Critical","title":"Runs "any" input",},]}` + "\n```\n```json\n" +
		`{'findings':[{'file':'app/tax.js','line':1,'severity':'low','title':'A bare number'}]}` + "\n```"))
	w.review(agent.Succeeded, values{"gateSeverity": "critical"})
	assert.Len(t, w.findings(), 2)
	assert.Equal(t, "failed", w.gate())
}

func TestThinkingAloneIsNoCommentOnAFile(t *testing.T) {
	w := newWorld(t)
	w.model.On("app/tax.js", model.Say("<think>The rate may be"))
	assert.Contains(t, w.review(agent.SucceededWithIssues, values{"reviewMode": "perFile"}).Log, "only thought")
}
