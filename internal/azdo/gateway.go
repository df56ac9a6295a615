package azdo

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"adoagent/internal/transport"
)

// gateway signs each request in. It also turns every refusal into an Error before the SDK sees it, since the SDK
// loses the status of an HTML answer and takes a sign-in page for success.
type gateway struct {
	next       http.RoundTripper
	credential Credential
	// notBefore is in Unix nanoseconds. The service asks for a pause on successful answers too.
	notBefore atomic.Int64

	locationsMu sync.Mutex
	locations   []byte
}

func (g *gateway) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodOptions {
		return g.send(request)
	}
	// Each of the calls that start together would ask for the SDK's large list of routes.
	g.locationsMu.Lock()
	defer g.locationsMu.Unlock()
	if g.locations == nil {
		response, err := g.send(request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		if g.locations, err = io.ReadAll(response.Body); err != nil {
			return nil, err
		}
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(g.locations))}, nil
}

func (g *gateway) send(request *http.Request) (*http.Response, error) {
	if err := transport.Sleep(request.Context(), time.Until(time.Unix(0, g.notBefore.Load()))); err != nil {
		return nil, err
	}
	authorization, err := g.credential.Authorization(request.Context())
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", authorization)
	response, err := g.next.RoundTrip(request)
	if err != nil && request.Context().Err() != nil {
		return nil, context.Cause(request.Context()) // It was we who gave up, and not the service.
	} else if err != nil {
		return nil, &Error{cause: err}
	}
	if response.StatusCode < 300 && response.StatusCode != http.StatusNonAuthoritativeInfo {
		if wait := transport.RetryAfter(response); wait > 0 {
			g.notBefore.Store(time.Now().Add(min(wait, time.Minute)).UnixNano())
		}
		// The SDK copies this header into a global without a lock.
		response.Header.Del("X-TFS-Session")
		return response, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	var detail struct {
		Message string
		Value   struct{ Message string }
	}
	_ = json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), &detail) // A page says no more than its status.
	return nil, &Error{Status: response.StatusCode, Message: detail.Message + detail.Value.Message}
}
