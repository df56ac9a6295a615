package providers

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// signature stands for the opaque reasoning state that a client must send back.
const signature = "c2lnbmVkIHRob3VnaHQ="

// object is a response body, written as the provider's documentation shows it.
type object = map[string]any

// exchange is one request and its response.
type exchange struct {
	Quirks
	server *Server
	w      http.ResponseWriter
	r      *http.Request
	body   []byte
	call   Call
	// open holds the tool calls that have no result yet.
	open []string
}

func (e *exchange) decode(into any) error {
	if e.r.Header.Get("Content-Type") != "application/json" {
		return errors.New("the content type is not application/json")
	}
	decoder := json.NewDecoder(bytes.NewReader(e.body))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func (e *exchange) send(status int, body object) {
	data, err := json.Marshal(body)
	if err != nil {
		http.Error(e.w, "the scripted reply is not valid: "+err.Error(), http.StatusNotImplemented)
		return
	}
	if status != http.StatusOK {
		e.server.mu.Lock()
		e.server.rejected = append(e.server.rejected, string(data))
		e.server.mu.Unlock()
	}
	e.w.Header().Set("Content-Type", "application/json")
	e.w.WriteHeader(status)
	_, _ = e.w.Write(data)
}

func (e *exchange) ask() Reply {
	e.server.mu.Lock()
	e.server.calls = append(e.server.calls, e.call)
	e.server.mu.Unlock()
	return e.server.answer(e.call)
}

func (e *exchange) inputTokens() int {
	return len(e.call.System+e.call.Prompt+strings.Join(e.call.ToolResults, "")) / 4
}

func (r Reply) outputTokens() int { return len(r.Text)/4 + ReasoningTokens }

func (e *exchange) callID(index int) string {
	return fmt.Sprintf("call_%d", len(e.call.ToolResults)+index)
}

// result settles an open tool call, and reports whether there was one.
func (e *exchange) result(id, text string) bool {
	index := slices.Index(e.open, id)
	if index >= 0 {
		e.open, e.call.ToolResults = slices.Delete(e.open, index, index+1), append(e.call.ToolResults, text)
	}
	return index >= 0
}

func (e *exchange) text(role, text string) {
	if role == "system" || role == "developer" {
		e.call.System += text
	} else if role == "user" && e.call.Prompt == "" {
		e.call.Prompt = text
	} else if role == "user" {
		e.call.Later += text
	}
}

type schemaNode struct {
	Type                 json.RawMessage
	Properties           map[string]schemaNode
	Items                *schemaNode
	AnyOf                []schemaNode
	Required             []string
	AdditionalProperties *bool
}

// schemaProblem checks a schema against a provider's subset, and is empty if it fits.
func schemaProblem(raw json.RawMessage, closed, allRequired bool, banned ...string) string {
	if raw == nil {
		return ""
	}
	var root schemaNode
	if json.Unmarshal(raw, &root) != nil || string(root.Type) != `"object"` {
		return "schema must be a JSON Schema of 'type: \"object\"'"
	}
	for _, keyword := range banned {
		if bytes.Contains(raw, []byte(`"`+keyword+`":`)) {
			return "property '" + keyword + "' is not supported"
		}
	}
	for queue := []schemaNode{root}; len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		allowsMore := node.AdditionalProperties == nil || *node.AdditionalProperties
		if closed && allowsMore && bytes.Contains(node.Type, []byte("object")) {
			return "'additionalProperties' is required to be supplied and to be false"
		}
		for name, property := range node.Properties {
			if allRequired && !slices.Contains(node.Required, name) {
				return "'required' is required to be supplied and to be an array including every key in properties. " +
					"Missing '" + name + "'"
			}
			queue = append(queue, property)
		}
		if queue = append(queue, node.AnyOf...); node.Items != nil {
			queue = append(queue, *node.Items)
		}
	}
	return ""
}
