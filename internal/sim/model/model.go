// Package model is a scripted model on loopback, behind each provider's API. It
// drives the real Copilot CLI: it shows that the machinery works, and says
// nothing of how good a real model's answers are.
package model

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Name is the model to ask for. The Copilot CLI picks its tools by this name.
const Name = "scripted"

// Turn is one request to the model.
type Turn struct {
	Index   int // how many answers the prompt has had
	Path    string
	Model   string
	System  string
	Prompt  string   // the latest user message
	Tools   []string // the names on offer
	Results []string // the tool results since the prompt
	Body    string   // the whole request
}

type rule struct {
	match string
	steps []Step
}

// Server is a running scripted model. Its methods are safe for concurrent use.
type Server struct {
	URL string // without /v1
	Key string // the bearer key that it demands

	http    *http.Server
	keyless atomic.Bool

	mu     sync.Mutex
	rules  []rule
	turns  []Turn
	errors []string
}

// Start serves a model that has no rules yet.
func Start(ctx context.Context) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the scripted model: %w", err)
	}
	s := &Server{URL: "http://" + listener.Addr().String(), Key: "key" + rand.Text()}
	s.http = &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }()
	return s, nil
}

// Close stops the server and ends the requests that hang.
func (s *Server) Close() error { return s.http.Close() }

// WantNoKey lets every request in, as Ollama does.
func (s *Server) WantNoKey() { s.keyless.Store(true) }

// Inputs returns the task inputs that select this model.
func (s *Server) Inputs() map[string]string {
	return map[string]string{
		"aiProvider": "openaicompatible", "openaiCompatibleApiEndpoint": s.URL + "/v1", "modelName": Name, "apiKey": s.Key,
	}
}

// On scripts the prompts that contain match; where a prompt has <request> tags,
// only what is between them counts. The newest matching rule wins.
func (s *Server) On(match string, steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules = append(s.rules, rule{match, steps})
}

// Turns returns every authorised request so far.
func (s *Server) Turns() []Turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.turns)
}

// Prompts returns the prompt of each first turn.
func (s *Server) Prompts() []string {
	var prompts []string
	for _, turn := range s.Turns() {
		if turn.Index == 0 {
			prompts = append(prompts, turn.Prompt)
		}
	}
	return prompts
}

// ToolResults returns the newest tool result of each later turn.
func (s *Server) ToolResults() []string {
	var results []string
	for _, turn := range s.Turns() {
		if n := len(turn.Results); n > 0 {
			results = append(results, turn.Results[n-1])
		}
	}
	return results
}

// Errors lists what the script did not foresee: an unmatched prompt, a script
// that ran out, a wrong key or an unknown path.
func (s *Server) Errors() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.errors)
}

func (s *Server) refuse(w http.ResponseWriter, status int, message string) {
	s.mu.Lock()
	s.errors = append(s.errors, message)
	s.mu.Unlock()
	writeError(w, status, message)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	api, known := formatAt(r.URL.Path)
	if r.Method != http.MethodPost || !known {
		s.refuse(w, http.StatusNotFound, "unknown call "+r.Method+" "+r.URL.Path)
		return
	}
	if !hasKey(r, s.Key) && !s.keyless.Load() {
		s.refuse(w, http.StatusUnauthorized, "incorrect API key")
		return
	}
	var request parameters
	var turn Turn
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(body, &request)
	}
	if err == nil {
		turn, err = api.read(body)
	}
	if err != nil {
		s.refuse(w, http.StatusBadRequest, "unreadable request: "+err.Error())
		return
	}
	turn.Path, turn.Body = r.URL.Path, string(body)
	if objection := request.objection(turn); objection != "" {
		writeError(w, http.StatusBadRequest, objection)
		return
	}
	matched, found := s.record(turn)
	if !found {
		s.refuse(w, http.StatusBadRequest, fmt.Sprintf("no rule matches the prompt %q", subjects(turn.Prompt)))
		return
	}
	switch step, found := stepFor(matched.steps, turn); {
	case !found:
		s.refuse(w, http.StatusBadRequest,
			fmt.Sprintf("the script for %q has no step for turn %d; end it with Say", matched.match, turn.Index))
	case step.hang:
		<-r.Context().Done()
	case step.status != 0:
		writeError(w, step.status, step.text)
	default:
		api.write(w, request.Stream, turn, step)
	}
}

// record logs the turn and finds its rule.
func (s *Server) record(turn Turn) (rule, bool) {
	texts := subjects(turn.Prompt)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turns = append(s.turns, turn)
	for _, r := range slices.Backward(s.rules) {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, r.match) }) {
			return r, true
		}
	}
	return rule{}, false
}

// subjects returns the text of each innermost pair of request tags, since the
// prompt's instructions may name the tags too; without tags, the whole prompt.
func subjects(prompt string) []string {
	var texts []string
	for _, part := range strings.Split(prompt, "<request>")[1:] {
		if text, _, closed := strings.Cut(part, "</request>"); closed {
			texts = append(texts, text)
		}
	}
	if texts == nil {
		return []string{prompt}
	}
	return texts
}
