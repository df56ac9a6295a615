package request

import (
	"cmp"
	"context"
	"regexp"

	"adoagent/internal/edit"
)

var asksForHelp = regexp.MustCompile(`(?i)^(help|commands|usage|what can you do)$`)

func helpKind() Kind {
	return Kind{Matches: asksForHelp.MatchString, Handle: handleHelp, Usage: "`AI: help` shows this list."}
}

func handleHelp(_ context.Context, r *Runner, _ Request) (Result, error) {
	answer := "Start a line with `AI:` or `/ai`:\n"
	for _, kind := range append([]Kind{changeKind(), objectionKind()}, commands()...) {
		if kind.Usage != "" && r.Threads.canServe(kind) {
			answer += "\n- " + kind.Usage
		}
	}
	if r.Threads.CannotEdit {
		answer += "\n\nThis step only reviews. Requests for a change need the task `ADOCodingAgent`."
	}
	return Result{Change: edit.Change{Answer: answer}}, nil
}

// canServe reports whether this step has what a kind of request needs.
func (t Threads) canServe(kind Kind) bool {
	switch settings := t.Repo.Settings; {
	case kind.Edits:
		return !t.CannotEdit && !t.PullRequest.FromFork && (kind.WithoutModel || settings.SignInProblem() == nil)
	case kind.NeedsReviewer:
		return cmp.Or(settings.Review.Problem, settings.ModelProblem()) == nil
	}
	return true
}
