package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// continuation is what the Copilot CLI says after an answer that was cut off. It is no new prompt.
const continuation = "Please continue from where you left off."

type chatRequest struct {
	Model    string `json:"model"`
	Messages []struct {
		Role    string  `json:"role"`
		Content content `json:"content"`
	} `json:"messages"`
	Tools []struct {
		Function function `json:"function"`
		// Custom is a tool that takes free text, such as apply_patch.
		Custom function `json:"custom"`
	} `json:"tools"`
}

// content is sent as a string or as a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct {
		Text content `json:"text"`
	}
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		*c += part.Text
	}
	return err
}

func (r chatRequest) turn() Turn {
	turn := Turn{Model: r.Model}
	for _, tool := range r.Tools {
		turn.Tools = append(turn.Tools, cmp.Or(tool.Function.Name, tool.Custom.Name))
	}
	for _, m := range r.Messages {
		turn.add(m.Role, m.Content)
	}
	return turn
}

// add takes in the next message of a request.
func (t *Turn) add(role string, text content) {
	switch role {
	case "system", "developer":
		t.System += string(text)
	case "user":
		if !strings.Contains(string(text), continuation) {
			t.Prompt, t.Index, t.Results = string(text), 0, nil
		}
	case "assistant":
		t.Index++
	case "tool":
		t.Results = append(t.Results, string(text))
	}
}

type function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type toolCall struct {
	Index    int      `json:"index"`
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type message struct {
	Role      string     `json:"role,omitempty"`
	Content   *string    `json:"content,omitempty"`
	ToolCalls []toolCall `json:"tool_calls,omitempty"`
}

type choice struct {
	Index        int      `json:"index"`
	Message      *message `json:"message,omitempty"`
	Delta        *message `json:"delta,omitempty"`
	FinishReason *string  `json:"finish_reason"`
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
}

type completion struct {
	ID      string   `json:"id"`
	Object  string   `json:"object"`
	Created int64    `json:"created"`
	Model   string   `json:"model"`
	Choices []choice `json:"choices"`
	Usage   *usage   `json:"usage,omitempty"`
}

func usageOf(turn Turn, step Step) *usage {
	const bytesPerToken = 4
	in, out := len(turn.Body)/bytesPerToken, len(step.text+step.arguments)/bytesPerToken+1
	return &usage{in, out, in + out}
}

func writeAnswer(w http.ResponseWriter, stream bool, turn Turn, step Step) {
	answer, finish := message{Role: "assistant", Content: &step.text}, "stop"
	if step.tool != "" {
		answer.Content, finish = nil, "tool_calls"
		answer.ToolCalls = []toolCall{
			{ID: fmt.Sprintf("call_%d", turn.Index), Type: "function", Function: function{step.tool, step.arguments}},
		}
	}
	if step.cutOff {
		finish = "length"
	}
	used := usageOf(turn, step)
	encode := func(object string, c choice, u *usage) []byte {
		data, _ := json.Marshal(completion{
			fmt.Sprintf("chatcmpl-%d", turn.Index), object, time.Now().Unix(), turn.Model, []choice{c}, u,
		})
		return data
	}
	if !stream {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(encode("chat.completion", choice{Message: &answer, FinishReason: &finish}, used))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "data: %s\n\ndata: %s\n\ndata: [DONE]\n\n",
		encode("chat.completion.chunk", choice{Delta: &answer}, nil),
		encode("chat.completion.chunk", choice{Delta: &message{}, FinishReason: &finish}, used))
}

func writeError(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"error":{"message":%s,"type":"scripted_error"}}`, quote(text))
}
