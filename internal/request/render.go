package request

import (
	"fmt"

	"adoagent/internal/marker"
	"adoagent/internal/safetext"
)

const maxCause = 10_000

// render words a reply, and its marker. failures counts the request's earlier ones.
func (t Threads) render(result Result, failures int) (string, marker.Reply) {
	request, secrets := result.Request, t.Repo.Log.Secrets
	reply := marker.Reply{To: request.Comment.ID}
	cause := func(err error) string { return safetext.Truncate(secrets.Clean(err.Error()), maxCause) }
	var text string
	switch {
	case request.Refusal != nil:
		if reply.Status = marker.Refused; request.Unchecked {
			reply.Status = marker.Unchecked
		}
		text = "**This request was not carried out:** " + safetext.Comment(cause(request.Refusal)) + "."
	case t.isDryRun(result):
		reply.Status, reply.On = marker.DryRun, t.PullRequest.SourceCommit
		text = "**Dry run:** nothing was pushed. A run without `dryRun` will carry this out.\n\n"
		if result.Err != nil {
			text += "The request failed:\n\n" + safetext.Block("", cause(result.Err))
		} else {
			text += t.describe(result)
		}
	case result.Err != nil && request.Auto:
		reply.Status, reply.Attempt = marker.Failed, maxAttempts
		text = "**The automatic fix failed**, and nothing of it was pushed. Write `AI: fix` to have it tried again.\n\n" +
			safetext.Block("", cause(result.Err))
	case result.Err != nil:
		reply.Status, reply.Attempt = marker.Failed, failures+1
		next := "The next run tries again."
		if reply.Attempt >= maxAttempts {
			next = "It will not be tried again: write a new `AI:` comment when the cause is fixed."
		}
		text = fmt.Sprintf("**This request failed** (attempt %d of %d), and nothing of it was pushed. %s\n\n%s",
			reply.Attempt, maxAttempts, next, safetext.Block("", cause(result.Err)))
	default:
		reply.Status, reply.Commit = marker.Done, result.Change.Commit
		reply.Closing = closes(reply, request.Thread)
		text = t.describe(result)
	}
	return secrets.Mask(text), reply
}

// isDryRun is false for a commit that an earlier run pushed, which gets its real reply.
func (t Threads) isDryRun(result Result) bool {
	return t.Repo.Settings.Agent.DryRun && !result.Change.Recovered
}

// describe is the Markdown for a request that was carried out.
func (t Threads) describe(result Result) string {
	switch {
	case !result.Request.Kind.Edits:
		return safetext.Comment(result.Change.Answer)
	case t.isDryRun(result):
		return result.Change.Markdown("")
	}
	return result.Change.Markdown(t.PullRequest.Repository.URL)
}
