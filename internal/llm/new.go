package llm

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"adoagent/internal/config"
	"adoagent/internal/transport"
)

const (
	// A response may be silent for its time-out, and go on for streamTimeouts times as long while it keeps sending.
	streamTimeouts = 6
	hostedTimeout  = 10 * time.Minute
	// A team's own server may load the model first, and queues concurrent requests.
	selfHostedTimeout = 30 * time.Minute
)

// New returns the client of a model. It checks the settings, but sends no request.
func New(model config.Model, o Options) (Model, error) {
	if selfHosted(model) {
		return newClient(model, o, selfHostedTimeout)
	}
	return newClient(model, o, hostedTimeout)
}

func selfHosted(model config.Model) bool {
	return model.Provider == config.Ollama || model.Provider == config.OpenAICompatible
}

func isHTTPURL(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

func newClient(model config.Model, o Options, timeout time.Duration) (Model, error) {
	if !isHTTPURL(model.Endpoint) {
		return nil, fmt.Errorf("%s: %w: its address is not an http or https URL; check %s",
			model.Provider, ErrUnusable, endpointInput(model))
	}
	c := &client{model: model, options: o}
	e := &endpoint{model: model, header: http.Header{}, timeout: timeout, http: o.Network.Client(transport.Policy{
		Silence: timeout, Timeout: streamTimeouts * timeout, RetryWithin: timeout / 2, MaxBody: maxStreamBytes,
		LateFailure: failureIn, Advise: advise, ThrottledRetries: 5,
		OnRetry: func(reason string, wait time.Duration) {
			c.note(fmt.Sprintf("%s; waiting %s before trying again", reason, wait.Round(10*time.Millisecond)))
		},
	})}
	keyHeader, keyPrefix := "Authorization", "Bearer "
	switch model.Provider {
	case config.OpenAI:
		c.routes = []protocol{responses{e, "/responses"}, chat{e, "/chat/completions", false}}
	case config.OpenAICompatible:
		// Many of these servers ignore max_completion_tokens without a word.
		c.routes = []protocol{chat{e, "/chat/completions" + model.Query, true}, responses{e, "/responses" + model.Query}}
	case config.Azure:
		keyHeader, keyPrefix = "Api-Key", ""
		e.header.Set("X-Ms-Model-Mesh-Model-Name", model.Name)
		deployment := "/openai/deployments/" + url.PathEscape(model.Name) + "/chat/completions?api-version="
		// A gateway may pass only the version that prAiProvider@2 has always sent.
		c.routes = []protocol{
			responses{e, "/openai/v1/responses"},
			chat{e, deployment + "2024-10-21", false},
			chat{e, deployment + "2023-12-01-preview", true},
		}
	case config.Anthropic:
		keyHeader, keyPrefix = "X-Api-Key", ""
		c.routes = []protocol{anthropic{e}}
	case config.Google:
		keyHeader, keyPrefix = "X-Goog-Api-Key", ""
		c.routes = []protocol{gemini{e, "/v1beta"}}
	case config.VertexAI:
		e.signIn = &googleSignIn{client: o.Network.SignInClient(), onToken: o.OnSecret}
		location := "/v1beta1/projects/" + url.PathEscape(model.APIKey) + "/locations/" + model.VertexLocation
		c.routes = []protocol{gemini{e, location + "/publishers/google"}}
	case config.Ollama:
		c.routes = []protocol{&ollama{endpoint: e}}
	default:
		return nil, fmt.Errorf("%w: %q is no provider; check aiProvider", ErrUnusable, model.Provider)
	}
	if strings.ContainsFunc(model.APIKey+model.Name, func(r rune) bool { return r < ' ' }) {
		return nil, fmt.Errorf("%s: %w: apiKey or modelName holds a line break or control character; enter it again",
			model.Provider, ErrUnusable)
	}
	if o.Token != nil {
		e.signIn = o.Token
	}
	// Ollama needs no key, and must not be sent one that is left over from another provider.
	if model.APIKey != "" && e.signIn == nil && model.Provider != config.Ollama {
		e.header.Set(keyHeader, keyPrefix+model.APIKey)
	}
	return c, nil
}

func endpointInput(model config.Model) string {
	return map[string]string{
		config.OpenAI:           "OPENAI_BASE_URL",
		config.OpenAICompatible: "openaiCompatibleApiEndpoint",
		config.Azure:            "azureApiEndpoint",
		config.Anthropic:        "ANTHROPIC_BASE_URL",
		config.Google:           "GOOGLE_GEMINI_BASE_URL",
		config.VertexAI:         "vertexLocation or GOOGLE_VERTEX_BASE_URL",
		config.Ollama:           "ollamaApiEndpoint",
	}[model.Provider]
}
