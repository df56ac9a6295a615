package provider

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/config"
	"adoagent/internal/copilot"
)

func TestHowTheCopilotCLIReachesEachProvider(t *testing.T) {
	for name, want := range map[string]copilot.Provider{
		config.OpenAI:    {Type: "openai", BaseURL: "base", APIKey: "key", WireAPI: "responses"},
		config.Anthropic: {Type: "anthropic", BaseURL: "base", APIKey: "key"},
		config.Ollama:    {Type: "openai", BaseURL: "base/v1", APIKey: "key"},
		config.Google:    {Type: "openai", BaseURL: "base/v1beta/openai", APIKey: "key"},
		config.VertexAI:  {Type: "openai", BaseURL: "base/v1/projects/key/locations/eu/endpoints/openapi"},
	} {
		got, model := forCopilot(config.Model{Provider: name, Name: "m", APIKey: "key", Endpoint: "base", VertexLocation: "eu"})
		assert.Equal(t, want, got)
		assert.Equal(t, name == config.VertexAI, model == "google/m", name)
	}
}
