package command

import (
	"fmt"
	"strings"

	"adoagent/internal/edit"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
)

const maxCause = 10_000

// Outcome is what a run made of a request.
type Outcome struct {
	Request Request
	Change  edit.Change
	// Err is why the request failed.
	Err error
	// Recovered is set when an earlier run pushed the change.
	Recovered bool
}

func (d Desk) render(outcome Outcome, failures int) (string, marker.Reply) {
	reply := marker.Reply{To: outcome.Request.Comment.ID}
	cause := func(err error) string { return safetext.Truncate(d.Secrets.Clean(err.Error()), maxCause) }
	var text string
	switch {
	case outcome.Request.Refusal != nil:
		reply.Outcome = marker.Refused
		if outcome.Request.LookupFailed {
			reply.Attempt = failedLookup
		}
		text = "**This request was not carried out:** " + safetext.Comment(cause(outcome.Request.Refusal)) + "."
	case d.DryRun && !outcome.Recovered:
		reply.Outcome, reply.On = marker.DryRun, d.PullRequest.SourceCommit
		text = "**Dry run:** nothing was pushed. A run without `dryRun` will carry this out.\n\n"
		if outcome.Err != nil {
			text += "The request failed:\n\n" + safetext.Block("", cause(outcome.Err))
		} else {
			text += Report(outcome.Change, "")
		}
	case outcome.Err != nil && outcome.Request.Auto:
		reply.Outcome, reply.Attempt = marker.Failed, maxAttempts
		text = "**The automatic fix failed**, and nothing of it was pushed. Write `AI: fix` to have it tried again.\n\n" + safetext.Block("", cause(outcome.Err))
	case outcome.Err != nil:
		reply.Outcome, reply.Attempt = marker.Failed, failures+1
		next := "The next run tries again."
		if reply.Attempt >= maxAttempts {
			next = "It will not be tried again: write a new `AI:` comment when the cause is fixed."
		}
		text = fmt.Sprintf("**This request failed** (attempt %d of %d), and nothing of it was pushed. %s\n\n%s",
			reply.Attempt, maxAttempts, next, safetext.Block("", cause(outcome.Err)))
	default:
		reply.Outcome, reply.Commit = marker.Done, outcome.Change.Commit
		reply.Closing = closes(reply, outcome.Request.Thread)
		if outcome.Request.Review {
			text = safetext.Comment(outcome.Change.Answer)
		} else {
			text = Report(outcome.Change, d.PullRequest.Repository.URL)
		}
	}
	return d.Secrets.Mask(text), reply
}

// Report describes a change in Markdown. Without a repository address, the commit was not pushed.
func Report(change edit.Change, repositoryURL string) string {
	text := safetext.Comment(change.Answer) + "\n\n"
	switch {
	case change.Commit == "":
		text += "No files were changed."
	case len(change.Files) == 0 && repositoryURL != "":
		text += fmt.Sprintf("An earlier run pushed this as [%.8s](%s/commit/%[1]s).", change.Commit, repositoryURL)
	case repositoryURL == "":
		text += "The patch that is attached to the build changes:\n" + edit.FileList(change.Files)
	default:
		text += fmt.Sprintf("Commit [%.8s](%s/commit/%s) changes:\n%s", change.Commit, repositoryURL, change.Commit, edit.FileList(change.Files))
	}
	if notes := change.Notes(); notes != "" {
		text += "\n\n" + notes
	}
	return strings.TrimLeft(text, "\n")
}
