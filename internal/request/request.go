// Package request finds the requests in a pull request's threads, hands each to the handler of its kind, and replies.
package request

import (
	"context"

	"adoagent/internal/azdo"
	"adoagent/internal/command"
	"adoagent/internal/edit"
	"adoagent/internal/marker"
	"adoagent/internal/report"
)

// Kind is a sort of request, with its handler.
type Kind struct {
	// Matches reports whether a request is of this kind. It gets the text as command.Bare leaves it.
	Matches func(text string) bool
	// Usage is a command's line in the answer to "AI: help".
	Usage string
	// NeedsReviewer is set where the handler asks the reviewing model.
	NeedsReviewer bool
	// Edits is set where the handler may change the branch. It then needs the checkout and the Copilot CLI.
	Edits bool
	// WithoutModel is set for an edit that needs only the checkout.
	WithoutModel bool
	// Handle carries the request out. Its error is for a try that could not begin, which counts as no attempt.
	Handle func(context.Context, *Runner, Request) (Result, error)
}

// commands are the kinds that a request's words select. A new command is a file with its Kind, and its place here.
func commands() []Kind {
	return []Kind{reviewKind(), describeKind(), conflictsKind(), rememberKind(), helpKind()}
}

// kindOf gives the first command that matches. Any other request is for the editing model.
func kindOf(text string) Kind {
	bare := command.Bare(text)
	for _, kind := range commands() {
		if kind.Matches(bare) {
			return kind
		}
	}
	return changeKind()
}

// Request is a comment that waits for us.
type Request struct {
	Kind    Kind
	Thread  azdo.Thread
	Comment azdo.Comment
	// Call is what the comment asks. If it is doubtful, it gets no like, and no reply unless it turns out to be for us.
	command.Call
	// Since is set for a plain reply to a finding. The comments after that one are new to the reviewer.
	Since int
	// SilentFailures counts the tries at a doubtful comment that failed without a reply.
	SilentFailures int
	// Refusal says why the request will not be carried out, if so.
	Refusal error
	// Unchecked is set when the refusal is not the asker's doing, since the check itself failed.
	Unchecked bool
	// Unasked is set where Comment is our own: a finding that is fixed unasked, or the start of a Repair.
	Unasked bool
	Repair  *marker.Repair
	// OnlyIfLanded is set for unasked work that is too late. It is only answered, if an earlier run has pushed it.
	OnlyIfLanded bool
}

// Result is what a run made of a request.
type Result struct {
	Request Request
	// Change holds the answer, and for a kind that edits, the commit.
	Change edit.Change
	// Ignored is set when the comment needs no answer. Nothing is posted, and no model gets it again.
	Ignored bool
	// Withdraws is set when the answer takes back the thread's finding.
	Withdraws marker.Evidence
	// Err is why the request failed.
	Err error
	// Report is what the handler has for the build beside the reply.
	Report report.Report
}

// failsSilently reports whether a failure gets no reply, since the comment may not be for us. The last attempt has
// one all the same, so that no request is lost without a word.
func (r Result) failsSilently() bool {
	return r.Err != nil && r.Request.Doubtful && !r.Change.Accepted && r.Request.SilentFailures+1 < maxAttempts
}

// awaitsPush reports whether the reply must wait until its commit is in the branch.
func (r Result) awaitsPush() bool { return r.Change.Commit != "" && !r.Change.Recovered }
