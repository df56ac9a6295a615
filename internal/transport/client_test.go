package transport

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRetries(t *testing.T) {
	byBody := func(_ *http.Response, body []byte) Advice {
		return Advice{Retry: string(body) == "first", Wait: 300 * time.Millisecond}
	}
	never := func(*http.Response, []byte) Advice { return Advice{} }
	for name, test := range map[string]struct {
		method, retryAfter string
		status             int
		policy             Policy
		wait               time.Duration
	}{
		"a read is repeated":         {method: "GET", status: 503, wait: 250 * time.Millisecond},
		"a write is not":             {method: "POST", status: 503},
		"a throttled write is":       {method: "POST", status: 429, retryAfter: "0.3", wait: 300 * time.Millisecond},
		"an hour is too long":        {method: "GET", status: 429, retryAfter: "3600"},
		"a conflict stands":          {method: "GET", status: 409},
		"a redirect is not followed": {method: "GET", status: 302},
		"advice reads the body": {
			method: "POST", status: 409, policy: Policy{Advise: byBody}, wait: 300 * time.Millisecond,
		},
		"advice can forbid":            {method: "GET", status: 429, policy: Policy{Advise: never}},
		"slow attempts end the series": {method: "GET", status: 503, policy: Policy{RetryWithin: time.Nanosecond}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var seen atomic.Bool
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if seen.Swap(true) {
					_, _ = io.WriteString(w, "second")
					return
				}
				w.Header().Set("Retry-After", test.retryAfter)
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(test.status)
				_, _ = io.WriteString(w, "first")
			}))
			defer server.Close()
			var waited time.Duration
			test.policy.MaxBody, test.policy.OnRetry = 100, func(_ string, wait time.Duration) { waited += wait }
			request, err := http.NewRequestWithContext(t.Context(), test.method, server.URL, nil)
			require.NoError(t, err)
			response, err := Network{}.Client(test.policy).Do(request)
			require.NoError(t, err)
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			require.NoError(t, err)
			assert.Equal(t, test.wait, waited)
			assert.Equal(t, map[bool]string{false: "first", true: "second"}[test.wait > 0], string(body))
		})
	}
}

func TestOnlyThrottlingGetsTheExtraRetries(t *testing.T) {
	state := attempts{Policy: Policy{ThrottledRetries: 5}}
	retries := func(status int) bool {
		retry, err := state.shouldRetry(Repeatable(t.Context()), &http.Response{StatusCode: status}, nil)
		require.NoError(t, err)
		return retry
	}
	for range maxRetries {
		assert.True(t, retries(429))
		assert.True(t, retries(503))
	}
	assert.False(t, retries(503))
}
