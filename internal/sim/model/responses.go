package model

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// readResponses reads a request to OpenAI's Responses API.
func readResponses(body []byte) (Turn, error) {
	var request struct {
		Model, Instructions string
		Tools               []function
		Input               []struct {
			Type, Role      string
			Content, Output content
		}
	}
	err := json.Unmarshal(body, &request)
	turn := Turn{Model: request.Model, System: request.Instructions}
	for _, tool := range request.Tools {
		turn.Tools = append(turn.Tools, tool.Name)
	}
	for _, item := range request.Input {
		switch item.Type {
		case "function_call":
			turn.add("assistant", "")
		case "function_call_output":
			turn.add("tool", item.Output)
		default:
			turn.add(item.Role, item.Content)
		}
	}
	return turn, err
}

func writeResponses(w http.ResponseWriter, stream bool, turn Turn, step Step) {
	item := fmt.Sprintf(`{"type":"message","id":"msg_%d","role":"assistant","status":"completed",`+
		`"content":[{"type":"output_text","text":%s,"annotations":[]}]}`, turn.Index, quote(step.text))
	if step.tool != "" {
		item = fmt.Sprintf(`{"type":"function_call","id":"fc_%d","call_id":"call_%[1]d","status":"completed",`+
			`"name":%s,"arguments":%s}`, turn.Index, quote(step.tool), quote(step.arguments))
	}
	status, details := "completed", "null"
	if step.cutOff {
		status, details = "incomplete", `{"reason":"max_output_tokens"}`
	}
	used := usageOf(turn, step)
	head := fmt.Sprintf(`"id":"resp_%d","object":"response","created_at":1,"model":%s`, turn.Index, quote(turn.Model))
	response := fmt.Sprintf(`{%s,"status":%q,"incomplete_details":%s,"output":[%s],`+
		`"usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}`,
		head, status, details, item, used.Prompt, used.Completion, used.Total)
	if !stream {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, response)
		return
	}
	writeEvent(w, "response.created", `,"response":{`+head+`,"status":"in_progress","output":[]}`)
	writeEvent(w, "response.output_item.done", `,"output_index":0,"item":`+item)
	writeEvent(w, "response."+status, `,"response":`+response)
}

// writeEvent sends a named server-sent event. fields is JSON that follows its type.
func writeEvent(w http.ResponseWriter, name, fields string) {
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", name, fields)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
