package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/sim/agent"
)

// googleCredentials writes a credentials file whose tokens come from the given loopback address.
func googleCredentials(t testing.TB, tokenURL string) string {
	path := filepath.Join(t.TempDir(), "credentials.json")
	content := must(json.Marshal(values{
		"type": "authorized_user", "client_id": "id", "client_secret": "secret", "refresh_token": "refresh",
		"token_uri": tokenURL,
	}))
	assert.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

// Each provider's first request is checked and refused; only openaicompatible has a scripted model.
func TestCopilotCLIReachesEachProvider(t *testing.T) {
	t.Parallel()
	const key = "key-0123456789"
	for provider, want := range map[string]struct{ path, header, value string }{
		"openai":    {"/v1/responses", "Authorization", "Bearer " + key},
		"azure":     {"/openai/v1/chat/completions", "Api-Key", key},
		"anthropic": {"/v1/messages", "X-Api-Key", key},
		"google":    {"/v1beta/openai/chat/completions", "Authorization", "Bearer " + key},
		"vertexai": {
			"/v1/projects/" + key + "/locations/us-central1/endpoints/openapi/chat/completions", "Authorization",
			"Bearer signed-in",
		},
		"ollama": {"/v1/chat/completions", "Content-Type", "application/json"},
	} {
		t.Run(provider, func(t *testing.T) {
			w := newWorld(t)
			server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
				out.Header().Set("Content-Type", "application/json")
				if r.URL.Path == "/token" {
					fmt.Fprint(out, `{"access_token":"signed-in","expires_in":3600}`)
					return
				}
				assert.Equal(t, want.path, r.URL.Path)
				assert.Equal(t, want.value, r.Header.Get(want.header))
				out.WriteHeader(http.StatusBadRequest)
				fmt.Fprint(out, `{"error":{"message":"arrived"}}`)
			}))
			defer server.Close()
			id := w.ask("AI: anything")
			step := task("ADOCodingAgent", values{
				"aiProvider": provider, "modelName": "m", "apiKey": key, "azureApiEndpoint": server.URL,
				"ollamaApiEndpoint": server.URL,
			})
			step.Env = values{
				"OPENAI_BASE_URL": server.URL + "/v1", "ANTHROPIC_BASE_URL": server.URL, "GOOGLE_GEMINI_BASE_URL": server.URL,
				"GOOGLE_VERTEX_BASE_URL":         server.URL,
				"GOOGLE_APPLICATION_CREDENTIALS": googleCredentials(t, server.URL+"/token"),
			}
			w.expect(agent.SucceededWithIssues, w.prBuild(), step)
			assert.Contains(t, w.onlyReply(id), "arrived")
		})
	}
}
