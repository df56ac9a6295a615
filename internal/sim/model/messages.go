package model

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// readMessages reads a request to Anthropic's Messages API.
func readMessages(body []byte) (Turn, error) {
	var request struct {
		Model    string
		System   content
		Tools    []function
		Messages []struct {
			Role    string
			Content json.RawMessage
		}
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return Turn{}, err
	}
	turn := Turn{Model: request.Model, System: string(request.System)}
	for _, tool := range request.Tools {
		turn.Tools = append(turn.Tools, tool.Name)
	}
	for _, m := range request.Messages {
		var blocks []struct {
			Type    string
			Content content
		}
		if json.Unmarshal(m.Content, &blocks) == nil && len(blocks) > 0 && blocks[0].Type == "tool_result" {
			turn.add("tool", blocks[0].Content)
			continue
		}
		var text content
		if err := json.Unmarshal(m.Content, &text); err != nil {
			return turn, err
		}
		turn.add(m.Role, text)
	}
	return turn, nil
}

func writeMessages(w http.ResponseWriter, stream bool, turn Turn, step Step) {
	if !stream {
		writeError(w, http.StatusBadRequest, "the scripted model only streams this API")
		return
	}
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":`+quote(step.text)+`}`, "end_turn"
	if step.tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":%s,"input":{}}`, turn.Index, quote(step.tool))
		delta, stop = `{"type":"input_json_delta","partial_json":`+quote(step.arguments)+`}`, "tool_use"
	}
	if step.cutOff {
		stop = "max_tokens"
	}
	used := usageOf(turn, step)
	writeEvent(w, "message_start", fmt.Sprintf(`,"message":{"id":"msg_%d","type":"message","role":"assistant",`+
		`"model":%s,"content":[],"usage":{"input_tokens":%d,"output_tokens":1}}`, turn.Index, quote(turn.Model), used.Prompt))
	writeEvent(w, "content_block_start", `,"index":0,"content_block":`+block)
	writeEvent(w, "content_block_delta", `,"index":0,"delta":`+delta)
	writeEvent(w, "content_block_stop", `,"index":0`)
	writeEvent(w, "message_delta",
		fmt.Sprintf(`,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, stop, used.Completion))
	writeEvent(w, "message_stop", "")
}
