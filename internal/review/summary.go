package review

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"adoagent/internal/llm"
	"adoagent/internal/safetext"
)

// summarise asks the model to merge the batches' summaries into one. If that fails, they are given one after another.
func summarise(ctx context.Context, c *client, room budget, batches []batchResult) string {
	var summaries []string
	for _, b := range batches {
		if b.err == nil && b.summary != "" && !slices.Contains(summaries, b.summary) {
			summaries = append(summaries, b.summary)
		}
	}
	joined := strings.Join(summaries, "\n\n")
	if len(summaries) < 2 {
		return joined
	}
	request := llm.Request{
		System: mergePrompt + inLanguage(c.Settings),
		Prompt: safetext.Tagged("summaries", safetext.Head(joined, room.total/2)),
		Schema: schemaOf("summary", field{"summary", textType}),
	}
	merged, err := ask(ctx, c, request, func(text string) (string, error) { return extract(text, readSummary) })
	if err != nil {
		merged = joined
	}
	return safetext.Truncate(merged, maxSummary)
}

func readSummary(raw json.RawMessage) (string, error) {
	if o, _ := readObject(raw); o.text("summary") != "" {
		return o.text("summary"), nil
	}
	return "", errNoAnswer
}
