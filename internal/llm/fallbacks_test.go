package llm

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim/providers"
)

func TestAzureFallsBackToItsOldestVersion(t *testing.T) {
	f := start(t, "azure", curious)
	f.SetQuirks(providers.Quirks{NoResponses: true, NoMaxCompletionTokens: true, OnlyAPIVersion: "2023-12-01-preview"})
	f.answers(t, question(1))
	assert.Equal(t, "/openai/deployments/"+providers.Model+"/chat/completions", f.last().Path)
	assert.Equal(t, 1000, f.last().MaxTokens)
	assert.True(t, f.last().JSONMode, "that version has no schemas")
	assert.NotEmpty(t, f.last().ToolResults)
	f.answers(t, question(1))
	assert.Len(t, f.Rejected(), 3, "two routes and the schema, once each")
}

func TestUnexplainedRejectionIsGuessedAt(t *testing.T) {
	for _, c := range []struct {
		quirks  providers.Quirks
		rounds  int
		givenUp []string
	}{
		{providers.Quirks{NoSchema: true}, 0, []string{"the answer's schema"}},
		{providers.Quirks{NoSchema: true, NoJSONMode: true}, 0, []string{"the answer's schema", "JSON mode"}},
		{providers.Quirks{NoTools: true}, 1, []string{"tools"}},
		{providers.Quirks{NoTemperature: true}, 0, []string{"temperature", "the answer's schema", "JSON mode"}},
	} {
		f := start(t, "openaicompatible", curious, warm)
		c.quirks.Terse = true
		f.SetQuirks(c.quirks)
		f.answers(t, question(c.rounds))
		f.answers(t, question(c.rounds))
		notes := []string{}
		for _, name := range append(c.givenUp, "streaming") {
			notes = append(notes, "openaicompatible: the server rejects "+name+"; going on without")
		}
		assert.ElementsMatch(t, notes, f.notes)
		assert.Len(t, f.Rejected(), len(notes))
	}
}

func TestGuessesThatDoNotHelpAreForgotten(t *testing.T) {
	f := start(t, "openaicompatible", func(call providers.Call) providers.Reply {
		if call.Prompt == "too long" {
			return providers.Reply{Fault: providers.Overflow}
		}
		return curious(call)
	}, warm)
	f.SetQuirks(providers.Quirks{Terse: true})
	r := question(0)
	r.Prompt = "too long"
	_, err := f.model.Complete(t.Context(), r)
	require.ErrorContains(t, err, "HTTP 400 Bad Request")
	f.answers(t, question(0))
	assert.NotNil(t, f.last().Schema)
	assert.NotNil(t, f.last().Temperature)
	assert.Empty(t, f.notes)
}

func TestOllamaNeedsTheLengthOrARecentVersion(t *testing.T) {
	for quirks, want := range map[providers.Quirks]error{
		{NoShow: true}:                     ErrOverflow,
		{NoVersion: true}:                  ErrOverflow,
		{NoVersion: true, OldOllama: true}: ErrOverflow,
		{NoShow: true, OldOllama: true}:    ErrUnusable,
		{NoShow: true, NoVersion: true}:    ErrUnusable,
	} {
		f := start(t, "ollama", curious)
		quirks.ContextLength = 4096
		f.SetQuirks(quirks)
		_, err := f.model.Complete(t.Context(), Request{Prompt: strings.Repeat("word ", 4000)})
		require.ErrorIs(t, err, want, "%+v", quirks)
		assert.Empty(t, f.Calls())

		f.SetQuirks(providers.Quirks{})
		f.answers(t, question(0))
	}
}

func TestOldOllamaIsSentNoConversationThatMayNotFit(t *testing.T) {
	for old, want := range map[bool]error{false: nil, true: ErrOverflow} {
		f, r := start(t, "ollama", curious), question(1)
		f.SetQuirks(providers.Quirks{ContextLength: 8192, OldOllama: old})
		r.Tools[0].Run = func(context.Context, json.RawMessage) string { return strings.Repeat("1,", 5000) }
		_, err := f.model.Complete(t.Context(), r)
		require.ErrorIs(t, err, want)
	}
}
