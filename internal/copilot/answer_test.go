package copilot

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim/model"
)

func TestAnUnfinishedAnswerIsAFailure(t *testing.T) {
	for problem, steps := range map[string][]model.Step{
		"cut off":           {model.CutOff("Next"), model.CutOff(" I"), model.CutOff(" will")},
		"only thought":      {model.Say("<think>I should edit it.</think>")},
		"tool call as text": {model.Say(`{"name":"edit","arguments":{"path":"a"}}`)},
	} {
		server, o := scripted(t)
		server.On("go", steps...)
		answer, err := start(t, o).Ask(t.Context(), "go")
		assert.ErrorContains(t, err, problem)
		assert.Empty(t, answer.Text)
	}
}

func TestAContinuedAnswerIsWholeOrAFailure(t *testing.T) {
	server, o := scripted(t)
	server.On("go", model.CutOff("First I"), model.Create("a.txt", "a"),
		model.CutOff("<think>h"), model.CutOff("m</think>I made"), model.Say(" it."))
	answer, err := start(t, o).Ask(t.Context(), "go")
	require.NoError(t, err)
	assert.Equal(t, "I made it.", answer.Text)

	o.ExtraArgs = []string{"--stream=off"}
	_, err = start(t, o).Ask(t.Context(), "go")
	var failure *Error
	require.ErrorAs(t, err, &failure)
	assert.True(t, failure.TooLong(), "a review must try again with less")
}

func TestAToolCallWrittenAsText(t *testing.T) {
	const call = `{"name": "edit", "arguments": {"path": "a.js", "old_str": "1"}}`
	for _, answer := range []string{
		call, "[" + call + "]", "I'll change it. " + call + " Done.", "```json\n" + call + "\n```",
		"The fix:\n```\n" + call + "\n```\n", "Let me fix it:\n\n```json\n" + call + "\n```\nThis will set it.",
		`{"type":"function","name":"lookup","parameters":{"q":"x"}}`, `{"arguments":{"command":"ls"},"tool":"bash"}`,
		`{"tool_calls":[{"id":"1","function":{"name":"bash","arguments":"{\"command\":\"ls\"}"}}]}`,
		"Sure.\n<tool_call>\n{\"name\": \"x\"", "<tool_call>bash\n<arg_key>command</arg_key>",
		"<function=bash>\n<parameter=command>ls</parameter>", `<invoke name="view"><parameter name="path">a</parameter>`,
		`[TOOL_CALLS]bash{"command":"ls"}`, "<|python_tag|>ls()", "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function",
		`commentary to=functions.bash {"command":"ls"}`, "<bash>\n<command>ls</command>\n</bash>",
		"```xml\n<tool_call>\n<function=bash>\n```",
	} {
		assert.True(t, isToolCall(answer), answer)
	}
	for _, answer := range []string{
		`{"name":"cart","version":"1.0.0"}`, "Use:\n```json\n{\"name\":\"build\",\"arguments\":[\"-v\"]}\n```",
		"A call looks like this:\n```json\n" + call + "\n```\nThe dispatcher reads its name.", "It parses `" + call + "`.",
		"It looks for <tool_call> tags, as in `<tool_call>{}`.", "Send:\n```xml\n<tool_call>{\"name\":\"weather\"}\n```",
		`{"findings":[{"snippet":"<tool_call>{\"name\":\"bash\",\"arguments\":{}}"}]}`,
	} {
		assert.False(t, isToolCall(answer), answer)
	}
}

func TestWhichCommandsAreEdits(t *testing.T) {
	for command, want := range map[string]bool{
		`git log -S "/api/orders"`: false, "npm test 2>&1 >/dev/null": false, `grep -i "a > b; rm x" /etc/hosts`: false,
		"sed -n 1p /a | grep -i x": false, "echo a > /a": true, "cd / && rm a": true, "sed -E -i.bak 's/a/b/' /a": true,
		`cat a | tee "/b"`: true, "Set-Content -Path a b": true,
	} {
		arguments, err := json.Marshal(map[string]string{"command": command})
		require.NoError(t, err)
		assert.Equal(t, want, isEdit("bash", arguments), command)
	}
}
