package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"adoagent/internal/config"
	"adoagent/internal/safetext"
)

const maxCallsPerRound = 32

// protocol is one route of a provider.
type protocol interface {
	// send fills in the reply's usage even where the answer is of no use.
	send(ctx context.Context, q query) (reply, error)
	// extras lists the optional parameters of its own that it sends with q.
	extras(q query) feature
}

type reply struct {
	text  string
	calls []toolCall
	// verbatim is the model's turn as the provider wants it back, with reasoning and signatures.
	verbatim []json.RawMessage
	// botchedCall is set where the provider could not read the model's tool call.
	botchedCall bool
	usage       *Usage
}

type toolCall struct {
	id, name  string
	arguments json.RawMessage
	result    string
}

// client runs the tool loop, and learns what its server takes.
type client struct {
	model   config.Model
	options Options
	routes  []protocol

	mu      sync.Mutex
	route   int
	dropped feature
}

// conversation is the state of one Complete.
type conversation struct {
	Request
	rounds []reply
	// route is the one whose wire format the rounds are in.
	route int
	// closing forbids further tool calls, and plain leaves tools out of the request altogether.
	closing, plain bool
}

func (c *client) Name() string { return c.model.Name }

func (c *client) Complete(ctx context.Context, r Request) (string, error) {
	talk := &conversation{Request: r, plain: r.MaxToolRounds <= 0 || len(r.Tools) == 0}
	for {
		q, answer, err := c.ask(ctx, talk)
		mayContinue := answer.usage == nil || r.OnUsage == nil || r.OnUsage(*answer.usage)
		if err != nil {
			return "", fmt.Errorf("%s model %s: %w", c.model.Provider, c.model.Name, err)
		}
		text, called := safetext.WithoutThinking(answer.text), len(answer.calls) > 0 || answer.botchedCall
		switch {
		case called && talk.plain:
			return "", fmt.Errorf("%s model %s: it calls tools that it was not offered, instead of answering; choose another modelName", c.model.Provider, c.model.Name)
		case called && (!q.mayCall() || answer.botchedCall):
			talk.plain = true
		case called:
			runTools(ctx, r.Tools, answer.calls)
			talk.rounds = append(talk.rounds, answer)
			talk.closing = !mayContinue || len(talk.rounds) >= r.MaxToolRounds
		case text == "" && strings.TrimSpace(answer.text) != "":
			return "", fmt.Errorf("%s model %s: %w, as the model only thought; raise maxTokens", c.model.Provider, c.model.Name, ErrCutOff)
		default:
			return text, nil
		}
	}
}

// ask gets one response. What it gives up on the way is remembered only if that helped.
func (c *client) ask(ctx context.Context, talk *conversation) (query, reply, error) {
	c.mu.Lock()
	route, known := c.route, c.dropped
	c.mu.Unlock()
	if len(talk.rounds) > 0 {
		route = talk.route
	}
	var earlier *rejection
	for dropped := known; ; {
		q := c.query(talk, dropped)
		answer, err := c.routes[route].send(ctx, q)
		var rejected *rejection
		if !errors.As(err, &rejected) {
			if answer.usage != nil {
				talk.route = route
				c.remember(route, dropped)
			}
			return q, answer, err
		}
		sent := (q.features() | c.routes[route].extras(q)) &^ dropped
		if culprit := rejected.culprit(sent, c.model.Provider == config.OpenAICompatible); culprit != 0 {
			dropped |= culprit
			continue
		}
		if route+1 == len(c.routes) || len(talk.rounds) > 0 || !rejected.mayBeTheRoute() {
			return q, answer, rejected.explain(c.model, earlier)
		}
		if earlier == nil {
			earlier = rejected
		}
		route, dropped = route+1, known
	}
}

func (c *client) remember(route int, dropped feature) {
	c.mu.Lock()
	moved, news := route > c.route, dropped&^c.dropped
	c.route, c.dropped = max(c.route, route), c.dropped|dropped
	c.mu.Unlock()
	if moved {
		c.note("the newer route is not served here; using chat completions")
	}
	for _, rule := range featureRules() {
		if news&rule.feature != 0 {
			c.note("the server rejects " + rule.name + "; going on without")
		}
	}
}

func (c *client) note(text string) {
	if c.options.OnNote != nil {
		c.options.OnNote(c.model.Provider + ": " + text)
	}
}

// runTools gives every call a result, as the providers demand.
func runTools(ctx context.Context, tools []Tool, calls []toolCall) {
	for i := range calls {
		call := &calls[i]
		if len(call.arguments) == 0 || string(call.arguments) == "null" {
			call.arguments = json.RawMessage("{}")
		}
		tool := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == call.name })
		switch {
		case i >= maxCallsPerRound:
			call.result = fmt.Sprintf("Not run: at most %d calls are served at once.", maxCallsPerRound)
		case tool < 0:
			call.result = "There is no such tool."
		case !json.Valid(call.arguments):
			call.result = "The arguments are not valid JSON."
		default:
			if call.result = tools[tool].Run(ctx, call.arguments); call.result == "" {
				call.result = "(empty)"
			}
		}
	}
}
