package edit

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"adoagent/internal/copilot"
	"adoagent/internal/git"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
)

//go:embed rules.md
var rules string

// maxAnswer keeps a reply and a commit message readable.
const maxAnswer = 20_000

// Request is one thing to do.
type Request struct {
	Origin marker.Origin
	// Subject is the first line of the commit message.
	Subject string
	// Context is material for the model, already marked as such.
	Context string
	Text    string
}

// Editor carries out requests through the Copilot CLI.
type Editor struct {
	CLI copilot.CLI
	// Options is called for each request, since a provider's token may be short-lived.
	Options func(context.Context) (copilot.Options, error)
	Timeout time.Duration
	Secrets *safetext.Secrets
	Checks  Checks
}

// Apply carries out a request, and commits what it changed to the branch. After an error nothing
// of the request is left.
func (e Editor) Apply(ctx context.Context, branch *Branch, request Request) (Change, error) {
	if branch.broken != nil {
		return Change{}, branch.broken
	}
	change, snapshot, err := e.work(ctx, branch.workspace, request)
	if err == nil {
		change.Origin, change.editor = request.Origin, &e
		change.message = request.Origin.Message(request.Subject, safetext.Commit(change.Answer))
		change, err = branch.commit(ctx, change, snapshot)
	}
	if err == nil {
		return change, nil
	}
	if undoErr := branch.workspace.Discard(context.WithoutCancel(ctx), branch.workspace.Head); undoErr != nil {
		branch.broken = fmt.Errorf("a request could not be rolled back, so this run carries out no more: %w", undoErr)
		err = errors.Join(err, branch.broken)
	}
	return Change{}, withUnrestored(err, branch.workspace.Unrestored())
}

// withUnrestored adds to a request's failure what its rollback had to leave. That comes first, since a
// check's output is long, and a reply is cut at its end.
func withUnrestored(err error, folders []string) error {
	if len(folders) == 0 {
		return err
	}
	return fmt.Errorf("what changed in %s could not be put back, so later steps should not rely on it; %w",
		safetext.Line(strings.Join(folders, ", "), 500), err)
}

func (e Editor) work(ctx context.Context, workspace *git.Workspace, request Request) (Change, git.Snapshot, error) {
	options, err := e.Options(ctx)
	if err != nil {
		return Change{}, git.Snapshot{}, SetupError{err}
	}
	options.Dir = workspace.Repo.Dir
	conversation, err := e.CLI.Start(options)
	if err != nil {
		return Change{}, git.Snapshot{}, err
	}
	defer conversation.Close()

	timeout := refusef("the request took longer than %s and was stopped: split it up, or raise requestTimeoutMinutes",
		e.Timeout)
	limited, cancel := context.WithTimeoutCause(ctx, e.Timeout, timeout)
	defer cancel()
	change, snapshot, err := e.askAndCheck(limited, conversation, workspace, request)
	if err != nil && limited.Err() != nil {
		err = context.Cause(limited)
	}
	return change, snapshot, err
}

// askAndCheck hands each failure of the checks back to the model, until the attempts are used up.
func (e Editor) askAndCheck(
	ctx context.Context, conversation *copilot.Conversation, workspace *git.Workspace, request Request,
) (Change, git.Snapshot, error) {
	prompt := rules + "\n" + request.Context + "\n" + safetext.Tagged("request", request.Text)
	change, snapshot, err := e.ask(ctx, conversation, workspace, prompt, conversionIn(request.Text))
	if err != nil || len(snapshot.Changed) == 0 || e.Checks.Commands == "" {
		return change, snapshot, err
	}
	for fixes := 0; ; fixes++ {
		failure, err := e.verify(ctx, workspace, snapshot.Tree)
		if err != nil || failure == "" {
			return change, snapshot, err
		}
		failed := refusef("the change does not pass verifyCommands%s. %s", without(change.LeftOut), failure)
		if fixes >= e.Checks.FixAttempts {
			return change, snapshot, failed
		}
		earlier := change
		prompt = fixPrompt(request, failure, change.LeftOut)
		if change, snapshot, err = e.ask(ctx, conversation, workspace, prompt, conversionIn(request.Text)); err != nil {
			return change, snapshot, err
		}
		change.LeftOut = union(change.LeftOut, slices.DeleteFunc(earlier.LeftOut, func(path string) bool {
			return slices.Contains(snapshot.Changed, path)
		}))
		if len(snapshot.Changed) == 0 {
			return change, snapshot, failed // Taking the change back is no fix.
		}
	}
}

// without names what the checks did not get to see.
func without(leftOut []string) string {
	if len(leftOut) == 0 {
		return ""
	}
	return " without what a commit cannot hold (" + safetext.Line(strings.Join(leftOut, ", "), 500) + ")"
}

func (e Editor) ask(
	ctx context.Context, conversation *copilot.Conversation, workspace *git.Workspace, prompt string, asked conversion,
) (Change, git.Snapshot, error) {
	answer, err := conversation.Ask(ctx, e.Secrets.Mask(prompt))
	if err != nil {
		return Change{}, git.Snapshot{}, err
	}
	repairs := repairer{asked: asked}
	snapshot, err := workspace.Snapshot(ctx, repairs.repair)
	if err != nil {
		return Change{}, snapshot, err
	}
	if len(snapshot.Changed) == 0 && answer.EditDenied {
		return Change{}, snapshot, refusef(
			"nothing changed, and the model was denied %s: see allowShell and copilotArgs. It said: %s",
			strings.Join(answer.Denied, ", "), answer.Text,
		)
	}
	answer.Text = answer.TextWithDenials()
	change := Change{
		Answer: safetext.Truncate(strings.TrimSpace(e.Secrets.Clean(answer.Text)), maxAnswer), LeftOut: snapshot.LeftOut,
	}
	change.Resaved = union(repairs.resaved, nil)
	if err := workspace.CheckFilters(ctx, snapshot.Changed); err != nil {
		return change, snapshot, err
	}
	return change, snapshot, e.checkForSecrets(ctx, workspace, snapshot)
}

// checkForSecrets reads the work tree, since a commit may hold only a Git LFS pointer.
func (e Editor) checkForSecrets(ctx context.Context, workspace *git.Workspace, snapshot git.Snapshot) error {
	for _, path := range snapshot.Changed {
		content, err := workspace.ReadFile(path)
		if errors.Is(err, git.ErrTooLarge) {
			return refusef("%s is over %d MiB, too large to check for secrets, so nothing was committed: "+
				"add such a file yourself", path, git.MaxFile>>20)
		} else if err != nil {
			return fmt.Errorf("check %s for secrets: %w", path, err)
		}
		if content == nil {
			continue
		}
		before := sync.OnceValue(func() []byte { return workspace.Repo.Show(ctx, workspace.Head, path) })
		name, found := e.Secrets.Added(content, before)
		if !found {
			name, found = e.Secrets.Added([]byte(path), func() []byte {
				if len(before()) == 0 {
					return nil
				}
				return []byte(path)
			})
		}
		if found {
			return refusef(
				"the change to %s contains the value of the secret %s, so nothing was committed: "+
					"ask for a change that reads it from the environment",
				path, name,
			)
		}
	}
	return nil
}
