package copilot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"adoagent/internal/safetext"
)

const (
	// maxEvent is the longest output line that is read; only one is held at a time.
	// A longer tool result is skipped, and a longer answer is an error.
	maxEvent  = 8 << 20
	maxStep   = 200
	maxDenied = 50
	// maxSteps ends a run that would fill the log until its time is over.
	maxSteps = 20_000

	// filteredAnswer is what the CLI passes off as the model's answer after a content filter.
	filteredAnswer = "The model returned no content because the response was blocked by content filtering."
)

type event struct {
	Type     string
	AgentID  string // set for a sub-agent
	ExitCode int
	Data     struct {
		Content, Model       string
		DeltaContent         string
		ToolRequests         []struct{}
		ToolCallID, ToolName string
		Arguments            json.RawMessage
		Error                struct{ Code, Message string }
		ErrorType, Message   string
		StatusCode           int
		Usage                struct {
			ContentFilterTriggered bool
			FinishReason           string
		}
	}
}

type toolCall struct {
	description string
	isEdit      bool
}

// events follows the CLI's JSON lines during one Ask.
type events struct {
	onStep func(string)
	stop   func(error)
	steps  int

	answer, model      string
	calls              map[string]toolCall // running tool calls, by id
	answerStart        answerStart
	denied             []string
	editDenied         bool
	subAgents          int
	failure            *Error
	aborted, oversized bool
	begun, finished    bool
}

func (e *events) read(line []byte, cut bool) {
	if cut {
		if bytes.HasPrefix(line, []byte(`{"type":"assistant.message",`)) {
			e.answer, e.oversized = "", true
		}
		return
	}
	// Events that we ignore use the same field names with other types. Decoding skips such fields and goes on.
	var ev event
	_ = json.Unmarshal(line, &ev)
	data, main := ev.Data, ev.AgentID == ""
	if main {
		e.answerStart.follow(ev)
	}
	switch ev.Type {
	case "assistant.message":
		e.begun = true
		e.step(safetext.WithoutThinking(data.Content))
		if main {
			e.answer, e.model, e.oversized = data.Content, cmp.Or(data.Model, e.model), false
			if len(data.ToolRequests) > 0 {
				e.answer = "" // A message that comes with tool calls is not the final answer.
			}
		}
	case "tool.execution_start":
		call := toolCall{shorten(data.ToolName + " " + subject(data.Arguments)), isEdit(data.ToolName, data.Arguments)}
		e.calls[data.ToolCallID] = call
		e.step(call.description)
	case "tool.execution_complete":
		call := e.calls[data.ToolCallID]
		// The CLI says of a tool that the settings withhold only that there is none.
		withheld := noSuchTool.MatchString(data.Error.Message)
		if data.Error.Code == "denied" || withheld && call.isEdit {
			e.deny(call)
		}
		delete(e.calls, data.ToolCallID)
	case "subagent.started":
		e.subAgents++
	case "subagent.completed", "subagent.failed":
		e.subAgents--
	case "session.warning":
		e.step(data.Message)
	case "session.error":
		e.step(data.Message)
		if main {
			e.answer, e.failure = "", &Error{Kind: data.ErrorType, Status: data.StatusCode, Message: data.Message}
		}
	case "abort":
		e.aborted = e.aborted || main
	case "result":
		e.finished = ev.ExitCode == 0
	}
}

func (e *events) deny(call toolCall) {
	description := cmp.Or(call.description, "a tool call")
	e.step("Denied: " + description)
	e.editDenied = e.editDenied || call.isEdit
	if len(e.denied) < maxDenied && !slices.Contains(e.denied, description) {
		e.denied = append(e.denied, description)
	}
}

// finalAnswer judges a run that exited with 0, which the CLI also does after several kinds of failure.
func (e *events) finalAnswer(end ending) (string, error) {
	start, startKnown := e.answerStart.text(end.continued)
	whole := strings.TrimSpace(start + e.answer)
	text := safetext.WithoutThinking(whole)
	switch {
	case e.aborted:
		return "", &Error{Kind: "aborted", Message: "it was interrupted"}
	case !e.finished:
		return "", &Error{Kind: "incomplete", Message: "it exited without reporting success"}
	case e.subAgents > 0:
		return "", &Error{Kind: "incomplete", Message: "it exited while a background agent was still at work"}
	case e.oversized || len(whole) > maxEvent:
		return "", &Error{Kind: "oversized", Message: fmt.Sprintf("the answer is longer than %d MiB", maxEvent>>20)}
	case end.filtered || whole == filteredAnswer:
		return "", &Error{Kind: "content_filter", Message: "the provider's content filter blocked the answer"}
	case end.cutOff || !startKnown:
		return "", &Error{Kind: "cut_off", Message: "the answer was cut off at the model's output limit"}
	case strings.TrimSpace(e.answer) == "":
		return "", &Error{Kind: "incomplete", Message: "the model gave no answer"}
	case text == "":
		return "", &Error{Kind: "incomplete", Message: "the model only thought, and gave no answer"}
	case isToolCall(text):
		return "", &Error{Kind: "tool_call_as_text", Message: "the model wrote a tool call as text, so it never ran"}
	}
	return text, nil
}

func (e *events) step(text string) {
	if e.steps++; e.steps > maxSteps {
		e.stop(fmt.Errorf("the Copilot CLI was stopped after %d steps: ask for a smaller change", maxSteps))
	} else if text != "" && e.onStep != nil {
		e.onStep(shorten(text))
	}
}

// subject is the argument that says most about a tool call.
func subject(arguments json.RawMessage) string {
	var a struct{ Command, Pattern, Path, URL, Description, Input string }
	if json.Unmarshal(arguments, &a) != nil {
		_ = json.Unmarshal(arguments, &a.Input) // a patch can be a bare string
	}
	var patched []string
	for line := range strings.Lines(a.Input) {
		if _, file, found := strings.Cut(line, " File: "); found && strings.HasPrefix(line, "*** ") {
			patched = append(patched, file)
		}
	}
	return cmp.Or(a.Command, a.Pattern, a.Path, a.URL, a.Description, strings.Join(patched, " "))
}

// shorten makes one short line. It cuts between words, as half a secret would escape masking.
func shorten(text string) string {
	var words []string
	length := 0
	for word := range strings.FieldsSeq(text) {
		if length += len(word) + 1; length > maxStep {
			words = append(words, "...")
			break
		}
		words = append(words, word)
	}
	return strings.Clone(strings.Join(words, " "))
}

// lastLines keeps the end of what a program wrote, for an error message.
type lastLines []string

func (t *lastLines) add(line string) {
	const keep = 12
	if line = strings.TrimSpace(line); line != "" {
		*t = append((*t)[max(len(*t)-keep+1, 0):], line)
	}
}

func (t lastLines) String() string { return cmp.Or(strings.Join(t, " "), "it gave no reason") }
