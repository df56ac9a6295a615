package providers_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim/providers"
)

// The tests of the clients prove something only if a faulty request is turned down.
func TestOnlyAValidRequestReachesTheModel(t *testing.T) {
	const valid = `{"model":"` + providers.Model + `","messages":[{"role":"user","content":"Hello"}]}`
	for name, test := range map[string]struct {
		key, body string
		status    int
	}{
		"valid":             {providers.Key, valid, http.StatusOK},
		"wrong key":         {"sk-wrong", valid, http.StatusUnauthorized},
		"unknown model":     {providers.Key, strings.Replace(valid, providers.Model, "other", 1), http.StatusNotFound},
		"unknown parameter": {providers.Key, `{"colour":"red",` + valid[1:], http.StatusBadRequest},
	} {
		t.Run(name, func(t *testing.T) {
			server, err := providers.Start(t.Context(), "openai", func(call providers.Call) providers.Reply {
				return providers.Reply{Text: "You said " + call.Prompt}
			})
			require.NoError(t, err)
			address := server.URL + "/v1/chat/completions"
			request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(test.body))
			require.NoError(t, err)
			request.Header.Set("Authorization", "Bearer "+test.key)
			request.Header.Set("Content-Type", "application/json")
			response, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			defer response.Body.Close()
			answer, err := io.ReadAll(response.Body)
			require.NoError(t, err)

			require.Equal(t, test.status, response.StatusCode, string(answer))
			if test.status == http.StatusOK {
				assert.Contains(t, string(answer), "You said Hello")
			} else {
				assert.Empty(t, server.Calls())
				assert.Len(t, server.Rejected(), 1)
			}
		})
	}
}
