package llm

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

// GoogleToken signs in with Google's application default credentials.
func GoogleToken(ctx context.Context, client *http.Client) (string, error) {
	return (&googleSignIn{client: client}).token(ctx)
}

// googleSignIn keeps one token until it expires.
type googleSignIn struct {
	client  *http.Client
	onToken func(string)

	mu     sync.Mutex
	source oauth2.TokenSource
	last   string
}

// token returns when ctx ends. A token source takes no context for a single call, so that runs aside.
func (g *googleSignIn) token(ctx context.Context) (string, error) {
	var token string
	done := make(chan error, 1)
	go func() {
		var err error
		token, err = g.fetch(context.WithoutCancel(ctx))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-done:
		if err != nil {
			return "", fmt.Errorf("sign in to Google Cloud: %w; "+
				"point GOOGLE_APPLICATION_CREDENTIALS at a credentials file that may use Vertex AI", err)
		}
		return token, nil
	}
}

func (g *googleSignIn) fetch(ctx context.Context) (_ string, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.source == nil {
		const scope = "https://www.googleapis.com/auth/cloud-platform"
		g.source, err = google.DefaultTokenSource(context.WithValue(ctx, oauth2.HTTPClient, g.client), scope)
		if err != nil {
			return "", err
		}
	}
	token, err := g.source.Token()
	if err != nil {
		return "", err
	}
	if token.AccessToken != g.last && g.onToken != nil {
		g.onToken(token.AccessToken)
	}
	g.last = token.AccessToken
	return g.last, nil
}
