package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAddressesAsPortalsShowThem(t *testing.T) {
	const host = "https://r.services.ai.azure.com"
	for _, c := range [][4]string{
		{Azure, "/models/chat/completions?api-version=1", Azure, ""},
		{Azure, "/openai/deployments/d/chat/completions?api-version=1", Azure, ""},
		{Azure, "/api/projects/p/openai/v1/responses", Azure, "/api/projects/p"},
		{Azure, "/anthropic/v1/messages", Anthropic, "/anthropic"},
		{Anthropic, "/anthropic/v1/messages", Anthropic, "/anthropic"},
		{OpenAICompatible, "/models/chat/completions?api-version=1", OpenAICompatible, "/openai/v1"},
		{OpenAICompatible, "/x/chat/completions?api-version=1", OpenAICompatible, "/x?api-version=1"},
	} {
		m := Model{Provider: c[0], Endpoint: host + c[1]}
		m.trimEndpoint()
		assert.Equal(t, c[2]+" "+host+c[3], m.Provider+" "+m.Endpoint+m.Query)
	}
}
