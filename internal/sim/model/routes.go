package model

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
)

// format is one API's way to write requests and answers.
type format struct {
	read  func(body []byte) (Turn, error)
	write func(w http.ResponseWriter, stream bool, turn Turn, step Step)
}

var chatPath = regexp.MustCompile(
	`^(/v1|/openai/v1|/v1beta/openai|/v1/projects/[^/]+/locations/[^/]+/endpoints/openapi)/chat/completions$`)

// formatAt knows the paths of each provider that the Copilot CLI can use.
func formatAt(path string) (_ format, found bool) {
	switch path {
	case "/v1/responses", "/openai/v1/responses":
		return format{readResponses, writeResponses}, true
	case "/v1/messages":
		return format{readMessages, writeMessages}, true
	}
	return format{readChat, writeAnswer}, chatPath.MatchString(path)
}

func readChat(body []byte) (Turn, error) {
	var request chatRequest
	err := json.Unmarshal(body, &request)
	return request.turn(), err
}

// hasKey takes a bearer token everywhere, and the headers of Azure and Anthropic on their own paths.
func hasKey(r *http.Request, key string) bool {
	return r.Header.Get("Authorization") == "Bearer "+key ||
		strings.HasPrefix(r.URL.Path, "/openai/") && r.Header.Get("Api-Key") == key ||
		r.URL.Path == "/v1/messages" && r.Header.Get("X-Api-Key") == key
}

// parameters are those of a request that decide how it is answered, in any format.
type parameters struct {
	Stream          bool
	Reasoning       *struct{}
	ReasoningEffort string `json:"reasoning_effort"`
}

// objection is what the hosted model of that name answers with a 400, or empty.
func (p parameters) objection(turn Turn) string {
	switch older := strings.HasPrefix(turn.Model, "gpt-4"); {
	case older && p.Reasoning != nil:
		return "Unsupported parameter: 'reasoning.effort' is not supported with this model."
	case older && p.ReasoningEffort != "":
		return "Unrecognized request argument supplied: reasoning_effort"
	case strings.HasPrefix(turn.Model, "gpt-6") && p.ReasoningEffort != "" && len(turn.Tools) > 0:
		return "Function tools with reasoning_effort are not supported for " + turn.Model +
			" in /v1/chat/completions. Please use /v1/responses instead."
	case strings.HasSuffix(turn.Path, "/openapi/chat/completions") && !strings.Contains(turn.Model, "/"):
		return "Malformed publisher model; expected '<publisher>/<model>'."
	}
	return ""
}
