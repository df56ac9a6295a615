package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
)

// errUnfinished means that an answer ended early for a reason other than its length, so a second try may succeed.
var errUnfinished = errors.New("the answer was left unfinished")

func unfinished(cause string) error {
	return fmt.Errorf("%w (%.100s); run again later, and check any gateway before the model", errUnfinished, cause)
}

// streamed is an answer that can be put together from the events of a stream.
type streamed interface {
	// join reports whether the events were readable and included the one that ends an answer.
	join(events []json.RawMessage) (whole bool)
}

// Events splits a body into its JSON values. It takes server-sent events, JSON lines, and one plain value.
func Events(body []byte) (events []json.RawMessage) {
	if json.Valid(body) {
		return []json.RawMessage{body}
	}
	var data []byte
	flush := func() {
		if len(data) > 0 && string(data) != "[DONE]" {
			events = append(events, data)
		}
		data = nil
	}
	for line := range bytes.Lines(body) {
		line = bytes.TrimSpace(line)
		if rest, isData := bytes.CutPrefix(line, []byte("data:")); isData {
			data = append(data, bytes.TrimSpace(rest)...)
		} else if len(line) == 0 {
			flush()
		} else if line[0] == '{' {
			events = append(events, line)
		}
	}
	flush()
	return events
}

// failureIn finds an error that came after status 200, and the status that it stands for.
func failureIn(body []byte) (status int, failure []byte) {
	for _, event := range Events(body) {
		var e struct {
			Type     string
			Error    *json.RawMessage
			Response struct{ Error *json.RawMessage }
		}
		_ = json.Unmarshal(event, &e) // What cannot be read is reported when the answer is decoded.
		if e.Response.Error != nil {
			event = encode(e.Response)
		} else if e.Error == nil && e.Type != "error" {
			continue
		}
		r := readRejection(&http.Response{}, event)
		code, _ := strconv.Atoi(r.number)
		switch {
		case code >= http.StatusBadRequest && code < 600:
			return code, event
		case r.says("rate_limit", "too_many_requests"):
			return http.StatusTooManyRequests, event
		case r.says("overloaded", "server_error", "api_error"):
			return http.StatusServiceUnavailable, event
		case r.says("invalid_request", "invalid_prompt", "content_filter"):
			return http.StatusBadRequest, event
		}
		return http.StatusOK, event
	}
	return http.StatusOK, nil
}

// pieces is a JSON value that arrives bit by bit. It keeps fields that we do not know, since providers want their
// reasoning and signatures back.
type pieces struct {
	text   []byte
	fields map[string]*pieces
	items  []*pieces
	// first is the value as it first came, which stands where nothing was joined.
	first json.RawMessage
}

func (p *pieces) add(piece json.RawMessage) {
	if len(piece) == 0 || string(piece) == "null" {
		return
	}
	if p.first == nil {
		p.first = piece
	}
	var text string
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	switch {
	case json.Unmarshal(piece, &text) == nil:
		p.text = append(p.text, text...)
	case json.Unmarshal(piece, &items) == nil:
		for _, item := range items {
			p.itemFor(item).add(item)
		}
	case json.Unmarshal(piece, &fields) == nil:
		if p.fields == nil {
			p.fields = map[string]*pieces{}
		}
		for name, value := range fields {
			// Some servers repeat these in every piece.
			isLabel := slices.Contains([]string{"role", "type", "id", "name", "format"}, name)
			if !isLabel || p.label(name) == "" {
				p.fields[name] = cmp.Or(p.fields[name], &pieces{})
				p.fields[name].add(value)
			}
		}
	}
}

func (p *pieces) label(name string) string {
	if field := p.fields[name]; field != nil {
		return string(field.text)
	}
	return ""
}

// itemFor finds the item that a piece goes on with. One without an index, or with another id or type, is new.
func (p *pieces) itemFor(piece json.RawMessage) *pieces {
	var key struct {
		Index    json.RawMessage
		ID, Type string
	}
	if json.Unmarshal(piece, &key) == nil && key.Index != nil {
		for _, item := range slices.Backward(p.items) {
			fits := func(name, value string) bool { return value == "" || cmp.Or(item.label(name), value) == value }
			index := item.fields["index"]
			if index != nil && bytes.Equal(index.first, key.Index) && fits("id", key.ID) && fits("type", key.Type) {
				return item
			}
		}
	}
	p.items = append(p.items, &pieces{})
	return p.items[len(p.items)-1]
}

func (p *pieces) MarshalJSON() ([]byte, error) {
	switch {
	case p.items != nil && len(p.text) > 0:
		// Mistral streams reasoning as a list of parts, and then the answer as text.
		text := &pieces{first: encode(anthropicBlock{Type: "text", Text: string(p.text)})}
		return json.Marshal(append(slices.Clone(p.items), text))
	case p.items != nil:
		return json.Marshal(p.items)
	case p.fields != nil:
		return json.Marshal(p.fields)
	case len(p.text) > 0:
		return json.Marshal(string(p.text))
	}
	return json.Marshal(p.first)
}

func (a *chatAnswer) join(events []json.RawMessage) bool {
	chunks, ok := decodeEach[struct {
		Choices []struct {
			Delta        json.RawMessage
			FinishReason string `json:"finish_reason"`
		}
		Usage json.RawMessage
	}](events)
	var turn pieces
	finish := ""
	for _, chunk := range chunks {
		_ = json.Unmarshal(chunk.Usage, &a.Usage) // Most chunks have none.
		for _, choice := range chunk.Choices {
			turn.add(choice.Delta)
			finish = cmp.Or(finish, choice.FinishReason)
		}
	}
	turn.add(json.RawMessage(`{"role":"assistant"}`))
	if calls := turn.fields["tool_calls"]; calls != nil {
		for _, call := range calls.items {
			delete(call.fields, "index") // It belongs to the stream, and strict servers do not take it back.
		}
	}
	a.Choices = []chatChoice{{encode(&turn), finish}}
	return ok && finish != ""
}

func (a *responsesAnswer) join(events []json.RawMessage) bool {
	steps, ok := decodeEach[struct {
		Type           string
		Item, Response json.RawMessage
	}](events)
	var items []json.RawMessage
	for _, step := range steps {
		switch step.Type {
		case "response.output_item.done":
			items = append(items, step.Item)
		case "response.completed", "response.incomplete", "response.failed":
			err := json.Unmarshal(step.Response, a)
			if len(a.Output) == 0 { // Some gateways do not repeat the items at the end.
				a.Output = items
			}
			return ok && err == nil
		}
	}
	return false
}

func (a *anthropicAnswer) join(events []json.RawMessage) bool {
	steps, ok := decodeEach[struct {
		Type                  string
		Index                 int
		Message, Delta, Usage json.RawMessage
		Block                 json.RawMessage `json:"content_block"`
	}](events)
	var blocks []*pieces
	for _, step := range steps {
		switch step.Type {
		case "message_start":
			ok = ok && json.Unmarshal(step.Message, a) == nil
		case "content_block_start":
			blocks = append(blocks, &pieces{})
			blocks[len(blocks)-1].add(step.Block)
		case "content_block_delta":
			if step.Index < 0 || step.Index >= len(blocks) {
				return false
			}
			blocks[step.Index].add(step.Delta)
		case "message_delta":
			ok = ok && json.Unmarshal(step.Delta, a) == nil
			_ = json.Unmarshal(step.Usage, &a.Usage) // A gateway may leave it out.
		case "message_stop":
			for _, block := range blocks {
				if input := []byte(block.label("partial_json")); json.Valid(input) {
					block.fields["input"] = &pieces{first: input}
				} else if len(input) > 0 && a.StopReason == "tool_use" {
					return false
				}
				delete(block.fields, "partial_json")
				a.Content = append(a.Content, encode(block))
			}
			return ok
		}
	}
	return false
}

func (a *geminiAnswer) join(events []json.RawMessage) bool {
	chunks, ok := decodeEach[geminiAnswer](events)
	var whole geminiCandidate
	for _, chunk := range chunks {
		a.UsageMetadata = cmp.Or(chunk.UsageMetadata, a.UsageMetadata)
		a.PromptFeedback = cmp.Or(chunk.PromptFeedback, a.PromptFeedback)
		for _, candidate := range chunk.Candidates {
			whole.FinishReason = cmp.Or(candidate.FinishReason, whole.FinishReason)
			for _, part := range candidate.Content.Parts {
				// A stream may end on an empty part, which is refused when it is sent back.
				if string(encode(part)) != `{"text":""}` {
					whole.Content.Parts = append(whole.Content.Parts, part)
				}
			}
		}
	}
	a.Candidates = []geminiCandidate{whole}
	return ok && (whole.FinishReason != "" || a.PromptFeedback.BlockReason != "")
}

func (a *ollamaAnswer) join(events []json.RawMessage) bool {
	lines, ok := decodeEach[ollamaAnswer](events)
	var turn pieces
	for _, line := range lines {
		turn.add(line.Message)
		*a = line
	}
	a.Message = encode(&turn)
	return ok && a.Done
}
