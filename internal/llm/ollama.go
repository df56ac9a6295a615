package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"adoagent/internal/transport"
)

const (
	smallestWindow = 8192
	// Every release from 0.13 on honours "truncate": false.
	firstRejectingMinor = 13
	// Code averages a little more, so the estimate errs towards a larger window.
	bytesPerToken = 3
)

// ollama is /api/chat, the only route that can set the size of the context.
type ollama struct {
	*endpoint

	mu     sync.Mutex
	server ollamaServer
	// window only grows, in powers of two, because each change reloads the model.
	window int
}

// ollamaServer is zero until it is known.
type ollamaServer struct {
	// limit is the model's own context length, or zero where the server does not tell.
	limit int
	// rejectsLongPrompts is set where a prompt that does not fit is sure to give an error, and is not cut silently.
	rejectsLongPrompts bool
}

type ollamaRequest struct {
	Model    string            `json:"model"`
	Messages []json.RawMessage `json:"messages"`
	Tools    []chatTool        `json:"tools,omitempty"`
	Format   json.RawMessage   `json:"format,omitempty"`
	Think    json.RawMessage   `json:"think,omitempty"`
	Stream   bool              `json:"stream"`
	Truncate bool              `json:"truncate"`
	Shift    bool              `json:"shift"`
	Options  struct {
		Window      int      `json:"num_ctx"`
		MaxTokens   int      `json:"num_predict"`
		Temperature *float64 `json:"temperature,omitempty"`
	} `json:"options"`
}

type ollamaAnswer struct {
	Message    json.RawMessage
	Done       bool
	DoneReason string `json:"done_reason"`
	Input      int    `json:"prompt_eval_count"`
	Output     int    `json:"eval_count"`
}

func (*ollama) ownFeatures(query) feature { return useThinkSwitch }

func (p *ollama) send(ctx context.Context, q query) (reply, error) {
	body := ollamaRequest{Model: p.model.Name, Stream: q.may(useStream)}
	body.Options.MaxTokens, body.Options.Temperature = q.maxTokens, q.temperature
	body.Messages = q.history("", q.system, func(call toolCall) json.RawMessage {
		return encode(message{Role: "tool", Content: call.result, ToolName: call.name, ToolCallID: call.id})
	})
	if q.mayCall() { // There is no tool_choice.
		body.Tools = chatTools(q.tools)
	}
	if q.schema != nil {
		body.Format = q.schema.JSON
	} else if q.jsonMode {
		body.Format = encode("json")
	}
	if q.effort != "" {
		body.Think = encode(q.effort)
	} else if q.may(useThinkSwitch) {
		body.Think = encode(false) // Thinking would use up num_predict.
	}
	server, err := p.inspect(ctx)
	if err != nil {
		return reply{}, err
	}
	// Older servers ignore truncate, so a prompt that may not fit is not sent.
	limit, estimate := server.limit, promptBytes(q)/bytesPerToken
	if !server.rejectsLongPrompts && len(q.rounds) > 0 {
		// A cut message shows as a full context, but an old server may also drop whole messages, which
		// leaves no trace. So assume the worst, which is a token for each byte.
		estimate = promptBytes(q)
	}
	if limit > 0 && estimate >= limit {
		return reply{}, overflow(fmt.Sprintf("about %d tokens, for a context of %d", estimate, limit))
	}
	body.Options.Window = p.growWindow(estimate + q.maxTokens)
	answer, err := post[ollamaAnswer](ctx, p.endpoint, "/api/chat", nil, body)
	var rejected *rejection
	tooLong := errors.As(err, &rejected) && rejected.says("context length", "context size")
	if tooLong && body.Options.Window != limit {
		// The text is denser than estimated; no token is shorter than a byte.
		body.Options.Window = p.growWindow(promptBytes(q) + q.maxTokens)
		answer, err = post[ollamaAnswer](ctx, p.endpoint, "/api/chat", nil, body)
	}
	if errors.As(err, &rejected) && rejected.says("memory") {
		p.mu.Lock()
		p.window = 0 // Smaller prompts must not inherit a window that does not load.
		p.mu.Unlock()
	}
	if err != nil {
		return reply{}, err
	}
	r, err := p.readMessage(answer.Message)
	r.usage = &Usage{Input: answer.Input, Output: answer.Output}
	switch {
	case answer.Input+answer.Output >= body.Options.Window:
		return r, overflow(fmt.Sprintf("it filled the context of %d tokens", body.Options.Window))
	case err == nil && !answer.Done:
		return r, unfinished("the stream broke off")
	case err == nil && answer.DoneReason == "length":
		return r, cutOff("length")
	}
	return r, err
}

func promptBytes(q query) int {
	size := len(q.system) + len(q.prompt) + len(encode(chatTools(q.tools)))
	for _, round := range q.rounds {
		size += len(round.followUp)
		for _, item := range round.verbatim {
			size += len(item)
		}
		for _, call := range round.calls {
			size += len(call.result)
		}
	}
	return size
}

func (p *ollama) growWindow(tokens int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.window = max(p.window, smallestWindow); p.window < tokens; {
		p.window *= 2
	}
	if p.server.limit > 0 {
		return min(p.window, p.server.limit)
	}
	return p.window
}

// inspect asks the server once for the model's context length and its own version. Either lets us make
// sure that no prompt is cut silently, so it fails if the server tells neither.
func (p *ollama) inspect(ctx context.Context) (ollamaServer, error) {
	p.mu.Lock()
	server := p.server
	p.mu.Unlock()
	if server != (ollamaServer{}) {
		return server, nil
	}
	shown, showErr := post[struct {
		Info map[string]json.RawMessage `json:"model_info"`
	}](ctx, p.endpoint, "/api/show", nil, map[string]string{"model": p.model.Name})
	// A proxy may pass only some routes.
	var rejected *rejection
	if showErr != nil && !errors.As(showErr, &rejected) {
		return server, showErr
	}
	architecture := strings.Trim(string(shown.Info["general.architecture"]), `"`)
	_ = json.Unmarshal(shown.Info[architecture+".context_length"], &server.limit)
	// A server whose version cannot be read counts as an old one.
	about, _ := exchange[struct{ Version string }](ctx, p.endpoint, http.MethodGet, "/api/version", nil, nil)
	var major, minor int
	_, _ = fmt.Sscanf(about.Version, "%d.%d", &major, &minor)
	server.rejectsLongPrompts = major > 0 || minor >= firstRejectingMinor

	switch {
	case ctx.Err() != nil:
		return server, context.Cause(ctx)
	case server != ollamaServer{}:
		p.mu.Lock()
		defer p.mu.Unlock()
		p.server = server
		return server, nil
	case rejected != nil && transport.Passing(rejected.status):
		return server, rejected.explain(p.model, nil)
	}
	err := fmt.Errorf("%w: the server might cut a prompt without saying so, "+
		"as it tells neither the model's context length nor a version of 0.%d or later; "+
		"update Ollama, and let any proxy pass /api/show and /api/version", ErrUnusable, firstRejectingMinor)
	if rejected != nil {
		err = fmt.Errorf("%w (/api/show: %s)", err, rejected.explain(p.model, nil).Error())
	}
	return server, err
}
