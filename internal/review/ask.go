package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"adoagent/internal/llm"
)

const (
	concurrentRequests = 4
	// maxFailuresInARow stops a run whose model fails on everything from trying every batch.
	maxFailuresInARow = 4
)

// session is one review in progress.
type session struct {
	Reviewer
	change *Change
	brief  Brief
	uses   map[string]*uses

	mu    sync.Mutex
	usage llm.Usage
	// reserved is the estimate for the requests under way.
	reserved int
	failures int
	// halted is why no more requests are made.
	halted error
}

// reserve makes room for a request in the total budget.
func (s *session) reserve(ctx context.Context, tokens int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(s.halted, context.Cause(ctx)); err != nil {
		return err
	}
	if s.passesBudget(tokens) {
		return fmt.Errorf("the review's %d tokens are spent: raise maxTotalTokens, or narrow it with excludePaths", s.Settings.MaxTotalTokens)
	}
	s.reserved += tokens
	return nil
}

// passesBudget is called with mu held.
func (s *session) passesBudget(more int) bool {
	return s.Settings.MaxTotalTokens > 0 && s.usage.Input+s.usage.Output+s.reserved+more > s.Settings.MaxTotalTokens
}

func (s *session) complete(ctx context.Context, request llm.Request) (string, error) {
	request.System, request.Prompt = s.Secrets.Mask(request.System), s.Secrets.Mask(request.Prompt)
	estimate := (len(request.System) + len(request.Prompt)) / bytesPerToken
	if err := s.reserve(ctx, estimate); err != nil {
		return "", err
	}
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.reserved -= estimate
	}()
	request.OnUsage = func(used llm.Usage) bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.usage.Input, s.usage.Output = s.usage.Input+cmp.Or(used.Input, estimate), s.usage.Output+used.Output
		// Another round of tools sends the prompt twice more; one of those is reserved.
		return !s.passesBudget(used.Input)
	}
	if s.OnPrompt != nil {
		s.OnPrompt(request.System + "\n" + request.Prompt)
	}
	text, err := s.Model.Complete(ctx, request)
	if ctx.Err() != nil && err != nil {
		err = context.Cause(ctx)
	}
	return text, err
}

// note counts how a unit of work ended, and halts the review when going on is pointless.
func (s *session) note(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.failures = 0
		return
	}
	s.failures++
	if s.halted == nil && (errors.Is(err, llm.ErrUnusable) || s.failures >= maxFailuresInARow && !errors.Is(err, llm.ErrRefused)) {
		s.halted = err
	}
}

// askFor asks once more when the answer cannot be read.
func askFor[T any](ctx context.Context, s *session, request llm.Request, parse func(string) (T, error)) (result T, err error) {
	for range 2 {
		var text string
		if text, err = s.complete(ctx, request); err != nil {
			return result, err
		}
		if result, err = parse(text); err == nil {
			return result, nil
		}
		request.Tools = nil // Some servers enforce the schema only without them.
		request.Prompt += fmt.Sprintf("\nYour last answer could not be used, because %v. Answer with the JSON object alone.\n", err)
	}
	return result, fmt.Errorf("the answer of %s could not be read, twice: %w; try a model that follows a JSON schema", s.Model.Name(), err)
}

func tooMuch(err error) bool { return errors.Is(err, llm.ErrOverflow) || errors.Is(err, llm.ErrCutOff) }

func (s *session) isHalted() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.halted != nil
}
