package providers

import (
	"encoding/json"
	"fmt"
	"maps"
)

// answer sends a whole body, or the events that it is streamed as. The last event is the one that ends an answer.
func (e *exchange) answer(reply Reply, body object, events func(object) []object) {
	if !e.call.Streamed || e.IgnoresStream {
		e.send(200, body)
		return
	}
	all, contentType, format := events(body), "text/event-stream", "data: %s\r\n\r\n"
	if e.server.provider == "ollama" {
		contentType, format = "application/x-ndjson", "%s\n"
	}
	chat := body["object"] == "chat.completion"
	switch reply.Fault {
	case BrokenOff:
		all = all[:len(all)-1]
		if chat { // Its usage follows the end.
			all = all[:len(all)-1]
		}
	case LateRateLimit:
		all = []object{all[0], {"error": object{"code": 429, "message": "Rate limit exceeded"}}}
		e.w.Header().Set("Retry-After-Ms", "10")
	}
	e.w.Header().Set("Content-Type", contentType)
	for _, event := range all {
		if kind, named := event["type"]; named {
			_, _ = fmt.Fprintf(e.w, "event: %s\r\n", kind)
		}
		data, _ := json.Marshal(event) // An event that cannot be encoded breaks the stream.
		_, _ = fmt.Fprintf(e.w, format, data)
	}
	if chat && reply.Fault != BrokenOff {
		_, _ = fmt.Fprintf(e.w, format, "[DONE]")
	}
}

func halves(value any) []string {
	text := []rune(fmt.Sprintf("%s", value))
	return []string{string(text[:len(text)/2]), string(text[len(text)/2:])}
}

func responsesEvents(body object) []object {
	events := []object{{"type": "response.created", "response": object{"status": "in_progress", "error": nil}}}
	for i, item := range body["output"].([]object) {
		events = append(events, object{"type": "response.output_item.done", "output_index": i, "item": item})
	}
	return append(events, object{"type": fmt.Sprint("response.", body["status"]), "response": body})
}

func chatEvents(body object) (events []object) {
	add := func(delta object, finish any) {
		events = append(events, object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}})
	}
	choice := body["choices"].([]object)[0]
	message := choice["message"].(object)
	add(object{"role": "assistant", "refusal": message["refusal"]}, nil)
	if message["content"] != nil {
		for _, half := range halves(message["content"]) {
			add(object{"content": half}, nil)
		}
	}
	calls, _ := message["tool_calls"].([]object)
	for i, call := range calls {
		function := call["function"].(object)
		named := object{"name": function["name"], "arguments": ""}
		add(object{"tool_calls": []object{{"index": i, "id": call["id"], "type": "function", "function": named}}}, nil)
		for _, half := range halves(function["arguments"]) {
			add(object{"tool_calls": []object{{"index": i, "function": object{"arguments": half}}}}, nil)
		}
	}
	add(object{}, choice["finish_reason"])
	return append(events, object{"choices": []object{}, "usage": body["usage"]})
}

func anthropicEvents(body object) []object {
	usage := maps.Clone(body["usage"].(object))
	output := usage["output_tokens"]
	usage["output_tokens"] = 1
	events := []object{
		{"type": "message_start", "message": object{"content": []object{}, "stop_reason": nil, "usage": usage}},
		{"type": "ping"},
	}
	for i, block := range body["content"].([]object) {
		start := maps.Clone(block)
		events = append(events, object{"type": "content_block_start", "index": i, "content_block": start})
		for _, field := range []string{"thinking", "signature", "text", "input"} {
			if block[field] == nil {
				continue
			}
			kind, name := field+"_delta", field
			if start[field] = ""; field == "input" {
				kind, name, start[field] = "input_json_delta", "partial_json", object{}
			}
			for _, half := range halves(block[field]) {
				events = append(events,
					object{"type": "content_block_delta", "index": i, "delta": object{"type": kind, name: half}})
			}
		}
		events = append(events, object{"type": "content_block_stop", "index": i})
	}
	return append(events, object{
		"type": "message_delta", "delta": object{"stop_reason": body["stop_reason"]},
		"usage": object{"output_tokens": output},
	}, object{"type": "message_stop"})
}

func geminiEvents(body object) (events []object) {
	candidates, _ := body["candidates"].([]object)
	for _, candidate := range candidates {
		content := candidate["content"].(object)
		for _, part := range content["parts"].([]object) {
			one := object{"role": "model", "parts": []object{part}}
			events = append(events, object{"candidates": []object{{"content": one}}})
		}
		content["parts"] = []object{{"text": ""}}
	}
	return append(events, body)
}

func ollamaEvents(body object) (events []object) {
	message := body["message"].(object)
	for _, half := range halves(message["content"]) {
		events = append(events, object{"message": object{"role": "assistant", "content": half}, "done": false})
	}
	message["content"] = ""
	body["message"] = object{"role": "assistant", "content": ""}
	return append(events, object{"message": message, "done": false}, body)
}
