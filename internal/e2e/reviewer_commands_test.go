package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

const pullTemplate = "## What\n\n<!-- Say why. -->\n\n- [ ] Tested\n"

// turnsWith lists the model's turns whose prompt holds a tag.
func (w *world) turnsWith(tag string) (turns []model.Turn) {
	for _, turn := range w.model.Turns() {
		if strings.Contains(turn.Prompt, tag) {
			turns = append(turns, turn)
		}
	}
	return turns
}

func (w *world) reviewerDescribes(text string, first ...model.Step) {
	w.model.On("<changed_files>", append(first, model.Say(string(must(json.Marshal(values{"description": text})))))...)
}

func (w *world) description() string { return must(w.PullRequest(w.pr)).Description }

func (w *world) setDescription(text string) { w.check(w.SetDescription(w.pr, text)) }

func TestWaitingRequestsShareOneReviewWithAllTheirFocuses(t *testing.T) {
	w := newWorld(t)
	inputs := values{"gateSeverity": "high"}
	w.reviewerFinds(wrongRate(), finding{File: "db/schema.sql", Severity: "high", Title: "No migration"})
	w.review(agent.Succeeded, inputs)
	assert.Contains(t, w.summary(), "`AI: review`, `AI: describe`, `AI: help`")

	asked := []int{w.ask("AI: review for thread safety"), w.ask("AI: Please re-review, focusing on naming. Thanks!")}
	w.reviewerDoes(model.Say(verdict{Summary: "No races.", Fixed: []int{w.onlyFinding().ID}}.String()))
	w.review(agent.Succeeded, inputs)
	require.Len(t, w.reviewPrompts(), 2)
	assert.Contains(t, last(w.turnsWith("<change>")).System, "<focus>\nthread safety; naming\n</focus>")
	assert.Regexp(t, `Reviewed afresh[^$]*\d+ tokens in`, w.onlyReply(asked[0]))
	assert.Contains(t, w.onlyReply(asked[1]), "Reviewed afresh")
	assert.Contains(t, w.openInSummary(), wrongRate().Title)
	assert.Contains(t, w.openInSummary(), "No migration")
	assert.Equal(t, "failed", w.gate())

	writes := len(w.Writes())
	w.review(agent.Succeeded, inputs)
	assert.Len(t, w.Writes(), writes, "the summary's commands ask for nothing")
}

func TestAFocusAddsToAFilesComment(t *testing.T) {
	w := newWorld(t)
	inputs := values{"reviewMode": "perFile"}
	w.model.On("app/tax.js", model.Say("The rate is too large."))
	w.review(agent.Succeeded, inputs)
	for _, answer := range []string{"Call it taxRate.", "NO_COMMENT"} {
		w.model.On("app/tax.js", model.Say(answer))
		w.ask("AI: review for naming")
		w.review(agent.Succeeded, inputs)
		assert.Regexp(t, `(?s)too large.*focus on: naming.*taxRate`, w.onlyReply(w.threadsWith("AI Review for")[0].ID))
	}
	assert.Contains(t, last(w.model.Turns()).System, "<focus>\nnaming\n")
	w.review(agent.Succeeded, inputs)
	assert.Len(t, w.model.Turns(), 3)
}

func TestDescribeReplacesOnlyItsOwnPart(t *testing.T) {
	w := newWorld(t)
	w.push("main", values{".azuredevops/pull_request_template.md": pullTemplate})
	w.reviewerDescribes("## What\n\nFirst words.")
	asked := w.ask("AI: describe this PR")
	w.run(agent.Succeeded, nil)
	assert.Regexp(t, `(?s)^Taxes the cart\.\n\n<!--.*First words`, w.description())
	assert.Regexp(t, `\d+ tokens in`, w.onlyReply(asked))
	assert.Equal(t, "closed", w.thread(asked).Status)
	assert.Regexp(t, `(?s)<template>\n## What.*const rate = 20;`, last(w.model.Prompts()))

	w.reviewerFinds()
	w.reviewerDescribes(strings.Repeat("Later 😀 words.\n", 400), model.Do(func() {
		w.setDescription(strings.TrimSuffix(w.description(), "\nTyped meanwhile.") + "\nTyped meanwhile.")
	}))
	w.ask("AI: please write the description")
	w.review(agent.Succeeded, nil)
	assert.Regexp(t, `(?s)^Taxes the cart\..*Later 😀 words.*Typed meanwhile\.$`, w.description())
	assert.NotContains(t, w.description(), "First words")
	assert.LessOrEqual(t, len(utf16.Encode([]rune(w.description()))), 4_000)
	require.Len(t, w.reviewPrompts(), 1)
	assert.Contains(t, w.reviewPrompts()[0], "Taxes the cart.")
	assert.NotContains(t, joined(w.model.Prompts()), "First words")
}

func TestDescribeSaysWhenPeoplesTextLeavesNoRoom(t *testing.T) {
	w := newWorld(t)
	mine := strings.Repeat("😀", 1_950)
	w.setDescription(mine)
	asked := w.ask("AI: describe")
	w.run(agent.SucceededWithIssues, nil)
	assert.Contains(t, w.onlyReply(asked), "people's text takes 3900 of the 4000 characters")
	assert.Equal(t, mine, w.description())
	assert.Empty(t, w.model.Turns())
}

func TestAnEmptyDescriptionIsWrittenUnaskedOnce(t *testing.T) {
	w := newWorld(t)
	w.push("main", values{"docs/pull_request_template.md": pullTemplate})
	w.reviewerDescribes("## What\n\nIt adds a tax.")
	inputs := values{"describe": "true"}
	w.run(agent.Succeeded, inputs)
	fetches := w.count(sim.OpListIterations)
	w.run(agent.Succeeded, inputs)
	assert.Equal(t, "Taxes the cart.", w.description())
	assert.Equal(t, fetches, w.count(sim.OpListIterations), "a description is looked at once")

	w.setDescription(strings.ReplaceAll(pullTemplate, "\n", "\r\n"))
	writes := len(w.Writes())
	w.run(agent.Succeeded, nil)
	assert.Contains(t, w.run(agent.Succeeded, values{"describe": "true", "dryRun": "true"}).Log, "It adds a tax.")
	assert.Len(t, w.Writes(), writes)

	w.review(agent.Succeeded, values{"describe": "true", "useAIGeneration": "false"})
	assert.Contains(t, w.description(), "It adds a tax.")
	assert.NotContains(t, w.description(), "Tested")
	w.setDescription("")
	w.run(agent.Succeeded, inputs)
	assert.Empty(t, w.description())
}
