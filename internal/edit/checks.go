package edit

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"adoagent/internal/git"
	"adoagent/internal/proc"
	"adoagent/internal/safetext"
	"adoagent/internal/script"
)

// keptOutput is how much of a failed check's output the model and the reply get, in bytes.
const keptOutput = 8_000

// Checks are the team's commands that a change must pass.
type Checks struct {
	Commands string
	// Env holds no credential of ours.
	Env proc.Env
	// FixAttempts is how often a failure goes back to the model.
	FixAttempts int
	OnOutput    func(string)
}

// verify returns what failed, or nothing. Whatever the commands write is discarded.
func (e Editor) verify(ctx context.Context, workspace *git.Workspace, tree string) (failure string, err error) {
	var mu sync.Mutex
	var output strings.Builder
	keep := func(line string) {
		e.Checks.OnOutput(line)
		mu.Lock()
		defer mu.Unlock()
		output.WriteString(e.Secrets.Clean(line) + "\n")
		if output.Len() > 4*keptOutput {
			tail := safetext.Tail(output.String(), keptOutput)
			output.Reset()
			output.WriteString(tail)
		}
	}
	result, err := script.Run(ctx, script.Job{
		Text: e.Checks.Commands, Dir: workspace.Repo.Dir, Env: e.Checks.Env, StopOnFailure: true, EndStrays: true,
		OnCommand: func(command string) { keep("$ " + command) }, OnOutput: keep,
	})
	if err != nil {
		return "", fmt.Errorf("run verifyCommands: %w", err)
	}
	if len(result.Failures) > 0 {
		failed := result.Failures[0]
		failure = fmt.Sprintf("`%s` ended with exit code %d:\n%s",
			safetext.Line(e.Secrets.Clean(failed.Command), 200), failed.ExitCode, safetext.Tail(output.String(), keptOutput))
	}
	return failure, workspace.Discard(ctx, tree)
}

// verifyAgain checks a change that was rebased. To run out of time counts as a failure of the change.
func (e Editor) verifyAgain(ctx context.Context, workspace *git.Workspace, tree string) (failure string, err error) {
	if e.Checks.Commands == "" {
		return "", nil
	}
	limited, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	failure, err = e.verify(limited, workspace, tree)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return fmt.Sprintf("They took longer than %s: raise requestTimeoutMinutes.", e.Timeout), nil
	}
	return failure, err
}

func fixPrompt(request Request, failure string, leftOut []string) string {
	prompt := "Your change fails the team's checks. Find the cause and fix it, without weakening the checks " +
		"or giving up the request. Then give your answer again, for the whole change.\n\n" +
		safetext.Tagged("check_output", failure)
	if len(leftOut) > 0 {
		prompt += "These were undone before the checks, since they would not be committed. " +
			"If a new, ignored file belongs in the commit, write it again and stage it with `git add -f`.\n" +
			safetext.Tagged("left_out", FileList(leftOut))
	}
	return prompt + safetext.Tagged("request", request.Text)
}
