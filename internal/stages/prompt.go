package stages

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"adoagent/internal/command"
	"adoagent/internal/edit"
	"adoagent/internal/marker"
)

// subject is the first line of a commit. With #, Azure Repos would link a work item of that number.
func (j Job) subject(pullRequestID int) string {
	const placeholder = "{prId}"
	text := j.Settings.Agent.CommitMessage
	if pullRequestID == 0 {
		return strings.TrimSpace(strings.NewReplacer("!"+placeholder, "", "#"+placeholder, "", placeholder, "").Replace(text))
	}
	if !strings.Contains(text, placeholder) {
		first, rest, _ := strings.Cut(text, "\n")
		text = strings.TrimSpace(first + " !" + placeholder + "\n" + rest)
	}
	return strings.ReplaceAll(text, placeholder, strconv.Itoa(pullRequestID))
}

// copilotPrompt returns nil when the stage is skipped.
func (j Job) copilotPrompt(ctx context.Context, w work, shop workshop) *command.Outcome {
	end, skip := j.stage("copilotPrompt", w.noPrompt)
	defer end()
	if skip {
		return nil
	}
	prompt := j.Settings.Agent.Prompt
	request := edit.Request{Origin: marker.PromptOrigin(prompt, w.target.Commit), Subject: j.subject(w.desk.PullRequest.ID), Text: prompt}
	// Anyone who can read may open a pull request, and here nobody who may ask has looked at its text.
	if pr := w.desk.PullRequest; pr.ID != 0 {
		if allowed, _ := j.Trust.MayAsk(ctx, pr.Author); allowed {
			request.Context = command.Describe(pr)
		}
	}
	return new(j.carryOut(ctx, shop, request))
}

// carryOut does a request, unless an earlier run has pushed it.
func (j Job) carryOut(ctx context.Context, shop workshop, request edit.Request) command.Outcome {
	if change, found := shop.branch.Landed(ctx, request.Origin); found {
		j.Host.Infof("An earlier run pushed this as %.8s.", change.Commit)
		return command.Outcome{Change: change, Recovered: true}
	}
	change, err := shop.editor.Apply(ctx, shop.branch, request)
	if err == nil {
		j.Host.Infof("Files changed: %d.", len(change.Files))
	}
	return command.Outcome{Change: change, Err: err}
}

func (j Job) promptReport(prompted *command.Outcome, d delivery, repositoryURL string) Report {
	if prompted == nil {
		return Report{}
	}
	if prompted.Err != nil {
		return j.Failure(fmt.Errorf("carry out copilotPrompt: %w", prompted.Err))
	}
	if err := d.rejected[prompted.Change.Origin]; err != nil && len(d.pushed.Changes) > 0 {
		return j.Failure(fmt.Errorf("push the change of copilotPrompt: %w", err))
	}
	change, delivered := d.pushed.Changes[prompted.Change.Origin]
	if !delivered {
		change = prompted.Change
		if !prompted.Recovered {
			repositoryURL = ""
		}
	}
	return Report{Sections: []string{"### copilotPrompt\n\n" + command.Report(change, repositoryURL)}}
}
