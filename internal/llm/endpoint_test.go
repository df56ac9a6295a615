package llm

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/config"
	"adoagent/internal/sim/providers"
)

func TestOddServers(t *testing.T) {
	fixed := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	for want, test := range map[string]struct {
		serve http.HandlerFunc
		kind  error
	}{
		"never follows a redirect":      {fixed(307, ""), ErrUnusable},
		"not in this provider's format": {fixed(200, "<html>Sign in</html>"), ErrUnusable},
		"check aiProvider":              {fixed(200, "{}"), ErrUnusable},
		"no key ***":                    {fixed(401, "no key "+providers.Key), ErrUnusable},
		"set maxTokens":                 {fixed(400, `{"error":{"message":"max_tokens is too large: 8000."}}`), ErrUnusable},
		"lower maxInputTokens": {
			fixed(429, `{"error":{"message":"Request too large on tokens per min"}}`), ErrOverflow,
		},
		"backend failed":      {fixed(200, `{"error":{"message":"backend failed"}}`), nil},
		"over 64 MiB":         {fixed(200, strings.Repeat(" ", maxStreamBytes+1)), nil},
		"no answer within 2s": {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, nil},
	} {
		t.Run(want, func(t *testing.T) {
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				_, _ = io.Copy(io.Discard, r.Body)
				test.serve(w, r)
			}))
			defer server.Close()
			model, err := newClient(config.Model{
				Provider: config.OpenAICompatible, Name: "m", APIKey: providers.Key, Endpoint: server.URL,
			}, Options{}, 2*time.Second)
			require.NoError(t, err)
			_, err = model.Complete(t.Context(), question(1))
			require.ErrorContains(t, err, want)
			if test.kind != nil {
				assert.ErrorIs(t, err, test.kind)
			} else {
				assert.NotErrorIs(t, err, ErrUnusable)
			}
			assert.EqualValues(t, 1, requests.Load())
		})
	}
}
