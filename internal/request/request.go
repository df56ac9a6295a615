// Package request finds the requests in a pull request's threads, hands each to the handler of its kind, and replies.
package request

import (
	"context"

	"adoagent/internal/azdo"
	"adoagent/internal/edit"
	"adoagent/internal/report"
)

// Kind is a sort of request, with its handler.
type Kind struct {
	// Matches reports whether a request's text is of this kind.
	Matches func(text string) bool
	// Edits is set where the handler may change the branch. It then needs the checkout and the Copilot CLI.
	Edits bool
	// Handle carries the request out. Its error is for a try that could not begin, which counts as no attempt.
	Handle func(context.Context, *Runner, Request) (Result, error)
}

// kindOf gives the first kind that matches. A new command is a file with its Kind, and its place in this list.
func kindOf(text string) Kind {
	for _, kind := range []Kind{reviewKind()} {
		if kind.Matches(text) {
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
	Text    string
	// Refusal says why the request will not be carried out, if so.
	Refusal error
	// Unchecked is set when the refusal is not the asker's doing, since the check itself failed.
	Unchecked bool
	// Auto is set for a finding that is fixed unasked; Comment is then the finding. With OnlyIfLanded it is only
	// answered, and only if an earlier run pushed its fix.
	Auto, OnlyIfLanded bool
}

// Result is what a run made of a request.
type Result struct {
	Request Request
	// Change holds the answer, and for a kind that edits, the commit.
	Change edit.Change
	// Err is why the request failed.
	Err error
	// Report is what the handler has for the build beside the reply.
	Report report.Report
}

// awaitsPush reports whether the reply must wait until its commit is in the branch.
func (r Result) awaitsPush() bool { return r.Change.Commit != "" && !r.Change.Recovered }
