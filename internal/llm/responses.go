package llm

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// responses is OpenAI's Responses API, which Azure serves too.
type responses struct {
	*endpoint
	path string
}

type responsesRequest struct {
	Model        string            `json:"model"`
	Instructions string            `json:"instructions,omitempty"`
	Input        []json.RawMessage `json:"input"`
	Tools        []responsesTool   `json:"tools,omitempty"`
	ToolChoice   string            `json:"tool_choice,omitempty"`
	Text         struct {
		Format namedSchema `json:"format"`
	} `json:"text,omitzero"`
	MaxOutputTokens int      `json:"max_output_tokens"`
	Temperature     *float64 `json:"temperature,omitempty"`
	Reasoning       struct {
		Effort string `json:"effort"`
	} `json:"reasoning,omitzero"`
	Stream         bool     `json:"stream,omitempty"`
	Store          bool     `json:"store"`
	Include        []string `json:"include,omitempty"`
	PromptCacheKey string   `json:"prompt_cache_key,omitempty"`
}

type responsesTool struct {
	Type string `json:"type"`
	function
	// Strict is on unless it is sent as false, and would make every parameter required.
	Strict bool `json:"strict"`
}

type responsesResult struct {
	Type   string `json:"type"`
	CallID string `json:"call_id"`
	Output string `json:"output"`
}

type responsesAnswer struct {
	Status     string
	Output     []json.RawMessage
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Usage      struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
}

type responsesItem struct {
	Type, Name, Arguments, Phase string
	CallID                       string `json:"call_id"`
	Content                      []struct{ Text, Refusal string }
}

func (responses) ownFeatures(q query) feature {
	return useCacheHint | useReasoningReplay.when(len(q.tools) > 0)
}

func (p responses) send(ctx context.Context, q query) (reply, error) {
	body := responsesRequest{
		Model: p.model.Name, Instructions: q.system, MaxOutputTokens: q.maxTokens, Temperature: q.temperature,
	}
	body.Stream, body.Reasoning.Effort = q.may(useStream), q.effort
	system := ""
	if q.schema != nil {
		body.Text.Format = namedSchema{Type: "json_schema", Name: q.schema.Name, Schema: q.schema.JSON, Strict: true}
	} else if q.jsonMode {
		// This mode wants the word JSON in the input, and the instructions do not count.
		body.Text.Format.Type, body.Instructions, system = "json_object", "", q.system
	}
	// Foundry's project endpoints do not infer the type.
	body.Input = q.history("message", system, func(call toolCall) json.RawMessage {
		return encode(responsesResult{"function_call_output", call.id, call.result})
	})
	for _, tool := range q.tools {
		declared := function{tool.Name, tool.Description, tool.Parameters}
		body.Tools = append(body.Tools, responsesTool{Type: "function", function: declared})
	}
	if q.mustAnswer {
		body.ToolChoice = "none"
	}
	if len(q.tools) > 0 && q.may(useReasoningReplay) {
		body.Include = []string{"reasoning.encrypted_content"}
	}
	if q.may(useCacheHint) {
		body.PromptCacheKey = fmt.Sprintf("%.16x", sha256.Sum256([]byte(q.system)))
	}
	answer, err := post[responsesAnswer](ctx, p.endpoint, p.path, nil, body)
	if err != nil {
		return reply{}, err
	}
	return p.read(answer)
}

func (p responses) read(answer responsesAnswer) (reply, error) {
	items, ok := decodeEach[responsesItem](answer.Output)
	if !ok || answer.Status == "" {
		return reply{}, p.wrongFormat()
	}
	r := reply{verbatim: answer.Output, usage: &Usage{Input: answer.Usage.Input, Output: answer.Usage.Output}}
	for _, item := range items {
		if item.Type == "function_call" {
			r.calls = append(r.calls, toolCall{id: item.CallID, name: item.Name, arguments: json.RawMessage(item.Arguments)})
		}
		for _, part := range item.Content {
			if part.Refusal != "" {
				return r, refused(part.Refusal)
			}
			if item.Type == "message" && item.Phase != "commentary" {
				r.text += part.Text
			}
		}
	}
	switch {
	case answer.Incomplete.Reason == "content_filter":
		return r, refused("content_filter")
	case answer.Incomplete.Reason == "max_output_tokens", answer.Incomplete.Reason == "max_tokens":
		return r, cutOff(answer.Incomplete.Reason)
	case answer.Status != "completed":
		return r, unfinished(answer.Status + ": " + answer.Incomplete.Reason)
	}
	return r, nil
}
