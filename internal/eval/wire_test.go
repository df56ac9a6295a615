package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/report"
)

func TestStreamsAreCounted(t *testing.T) {
	for _, stream := range []string{
		`data: {"response":{}}` + "\n\n" + `data: {"response":{"usage":{"input_tokens":5,"output_tokens":3}}}`,
		`data: {"message":{"usage":{"input_tokens":5,"output_tokens":1}}}` + "\n\n" + `data: {"usage":{"output_tokens":3}}`,
		`data: {"usage":{"prompt_tokens":5,"completion_tokens":3}}` + "\n\ndata: [DONE]\n\n",
		`{"done":false}` + "\n" + `{"prompt_eval_count":5,"eval_count":3}`,
	} {
		assert.Equal(t, report.Usage{InputTokens: 5, OutputTokens: 3, Requests: 1}, usageOf([]byte(stream)), stream)
	}
}
