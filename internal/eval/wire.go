package main

import (
	"encoding/json"
	"strings"

	"adoagent/internal/llm"
	"adoagent/internal/report"
)

// answerFormat is a provider's answer at a path, with %s for the model's text as a JSON string. It is empty for a
// path at which no model is asked.
func answerFormat(path string) string {
	switch {
	case strings.HasSuffix(path, "/chat/completions"):
		return `{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":%s}}]}`
	case strings.HasSuffix(path, "/responses"):
		return `{"status":"completed","output":[` +
			`{"type":"message","role":"assistant","content":[{"type":"output_text","text":%s}]}]}`
	case strings.HasSuffix(path, "/messages"):
		return `{"stop_reason":"end_turn","content":[{"type":"text","text":%s}]}`
	case strings.HasSuffix(path, ":generateContent"), strings.HasSuffix(path, ":streamGenerateContent"):
		return `{"candidates":[{"finishReason":"STOP","content":{"role":"model","parts":[{"text":%s}]}}]}`
	case strings.HasSuffix(path, "/api/chat"):
		return `{"done":true,"done_reason":"stop","message":{"role":"assistant","content":%s}}`
	}
	return ""
}

// usageOf reads the token counts of any provider's answer, streamed or not. A stream's counts are running totals.
func usageOf(answer []byte) report.Usage {
	total := report.Usage{Requests: 1}
	for _, event := range llm.Events(answer) {
		var inner struct{ Response, Message json.RawMessage }
		_ = json.Unmarshal(event, &inner) // The binary reports an answer that cannot be read.
		for _, part := range [][]byte{event, inner.Response, inner.Message} {
			used := countsIn(part)
			total.InputTokens = max(total.InputTokens, used.InputTokens)
			total.OutputTokens = max(total.OutputTokens, used.OutputTokens)
		}
	}
	return total
}

// countsIn reads one object. Each provider sets only its own fields.
func countsIn(answer []byte) report.Usage {
	var a struct {
		Usage struct {
			Prompt     int `json:"prompt_tokens"`
			Input      int `json:"input_tokens"`
			CacheWrite int `json:"cache_creation_input_tokens"`
			CacheRead  int `json:"cache_read_input_tokens"`
			Completion int `json:"completion_tokens"`
			Output     int `json:"output_tokens"`
		}
		UsageMetadata struct{ PromptTokenCount, CandidatesTokenCount, ThoughtsTokenCount int }
		OllamaInput   int `json:"prompt_eval_count"`
		OllamaOutput  int `json:"eval_count"`
	}
	_ = json.Unmarshal(answer, &a) // The binary reports an answer that cannot be read.
	u, google := a.Usage, a.UsageMetadata
	return report.Usage{
		// A gateway may give one count under both of OpenAI's names.
		InputTokens:  max(u.Prompt, u.Input+u.CacheWrite+u.CacheRead, google.PromptTokenCount, a.OllamaInput),
		OutputTokens: max(u.Completion, u.Output, google.CandidatesTokenCount+google.ThoughtsTokenCount, a.OllamaOutput),
	}
}

func addUsage(a, b report.Usage) report.Usage {
	return report.Usage{
		InputTokens: a.InputTokens + b.InputTokens, OutputTokens: a.OutputTokens + b.OutputTokens,
		Requests: a.Requests + b.Requests,
	}
}

// inJSON spells a text as it stands within a string of the binary's requests.
func inJSON(text string) []byte {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return quoted[1 : len(quoted)-1]
}
