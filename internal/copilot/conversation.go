package copilot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"adoagent/internal/proc"
)

// Conversation is one session with the CLI. It is not for concurrent use.
type Conversation struct {
	command  proc.Command
	home     string
	session  string
	provider bool
	onStep   func(string)
	// pictures wait for the first prompt.
	pictures []string
	spent    usage
}

// Answer is the outcome of one Ask.
type Answer struct {
	Text, Model               string
	InputTokens, OutputTokens int
	PremiumRequests           float64
	// Denied lists the tool calls that were refused. EditDenied is set if one was to change a file.
	Denied     []string
	EditDenied bool
}

type usage struct {
	InputTokens, OutputTokens int
	PremiumRequests           float64
}

// Start prepares a conversation. It has a home of its own, so that no stored
// login, hook or server of the machine's user takes part.
func (c CLI) Start(o Options) (*Conversation, error) {
	switch {
	case o.Provider == nil && o.GitHubToken == "":
		return nil, errors.New("start the Copilot CLI: it has no model to use; set githubToken, or aiProvider and its key")
	case o.Provider != nil && o.Provider.BaseURL == "":
		return nil, errors.New("start the Copilot CLI: the provider has no address; set its endpoint")
	}
	home, err := os.MkdirTemp("", "adoagent-copilot-")
	if err != nil {
		return nil, fmt.Errorf("make the Copilot CLI's home: %w", err)
	}
	conversation := &Conversation{
		home: home, session: uuid.New().String(), provider: o.Provider != nil, onStep: o.OnStep, pictures: o.Pictures,
	}
	settings := []byte(`{"includeCoAuthoredBy":false}`)
	if err := os.WriteFile(filepath.Join(home, "settings.json"), settings, 0o600); err != nil {
		conversation.Close()
		return nil, fmt.Errorf("write the Copilot CLI's settings: %w", err)
	}
	args := append(o.Access.flags(), "--output-format=json", "--no-auto-update", "--no-ask-user", "--no-color",
		"--session-id="+conversation.session, "--usage-output-file="+conversation.usageFile())
	if o.Model != "" {
		args = append(args, "--model="+o.Model)
	}
	for _, folder := range o.Folders {
		args = append(args, "--add-dir="+folder)
	}
	conversation.command = proc.Command{
		Path: c.Path, Args: append(args, o.ExtraArgs...), Dir: o.Dir, Env: o.environment(home), EndStrays: true,
	}
	return conversation, nil
}

// Ask sends a prompt and waits for the answer; a later Ask continues from it.
// No process outlives the call. An error can leave files half edited, and comes
// with an Answer that has everything but Text.
func (c *Conversation) Ask(ctx context.Context, prompt string) (Answer, error) {
	if strings.TrimSpace(prompt) == "" {
		return Answer{}, errors.New("ask the Copilot CLI: the prompt is empty")
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	events := &events{stop: stop, onStep: c.onStep, calls: map[string]toolCall{}}
	var errorOutput lastLines
	stdout, stderr := proc.LinesUpTo(maxEvent, events.read), proc.Lines(errorOutput.add)
	command := c.command
	for _, picture := range c.pictures {
		command.Args = append(slices.Clip(command.Args), "--attachment="+picture)
	}
	c.pictures = nil
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(prompt), stdout, stderr
	err := proc.Run(ctx, command)
	_, _ = stdout.Close(), stderr.Close()

	used := c.usageSinceLastAsk()
	answer := Answer{
		Model: events.model, Denied: events.denied, EditDenied: events.editDenied,
		InputTokens: used.InputTokens, OutputTokens: used.OutputTokens, PremiumRequests: used.PremiumRequests,
	}
	switch {
	case ctx.Err() != nil:
		return answer, context.Cause(ctx)
	case events.failure != nil && (err != nil || strings.TrimSpace(events.answer) == ""):
		events.failure.provider = c.provider
		return answer, events.failure
	case err != nil:
		return answer, fmt.Errorf("the Copilot CLI failed: %w: %s; check copilotArgs, the model's name and the token",
			err, errorOutput)
	}
	answer.Text, err = events.finalAnswer(readEnding(filepath.Join(c.home, "session-state", c.session, "events.jsonl")))
	return answer, err
}

// Close deletes the conversation's records.
func (c *Conversation) Close() { _ = os.RemoveAll(c.home) }

func (c *Conversation) usageFile() string { return filepath.Join(c.home, "usage.json") }

// usageSinceLastAsk subtracts the earlier counts from the CLI's, which cover the whole session.
// It is zero if the CLI wrote no counts.
func (c *Conversation) usageSinceLastAsk() usage {
	var file struct {
		TotalPremiumRequestCost float64
		ModelMetrics            map[string]struct{ Usage usage }
	}
	data, err := os.ReadFile(c.usageFile())
	if err != nil || json.Unmarshal(data, &file) != nil {
		return usage{}
	}
	before := c.spent
	c.spent = usage{PremiumRequests: file.TotalPremiumRequestCost}
	for _, model := range file.ModelMetrics {
		c.spent.InputTokens += model.Usage.InputTokens
		c.spent.OutputTokens += model.Usage.OutputTokens
	}
	return usage{
		max(c.spent.InputTokens-before.InputTokens, 0), max(c.spent.OutputTokens-before.OutputTokens, 0),
		max(c.spent.PremiumRequests-before.PremiumRequests, 0),
	}
}
