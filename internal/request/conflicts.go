package request

import (
	"context"
	"regexp"
)

var asksToResolve = regexp.MustCompile(`(?i)^(resolve|fix|solve|handle|sort out)( all)?( the| this| these| any| my)?` +
	`( merge| git)?[ -]conflicts?( (with|against) (the )?(main|master|develop|target|base)( branch)?)?` +
	`( here| (in|on) this (pr|pull request|branch))?$|^merge( in)?( the)? (target|base)( branch)?$`)

func conflictsKind() Kind {
	return Kind{
		Matches: asksToResolve.MatchString, Edits: true, Handle: handleConflicts,
		Usage: "`AI: resolve conflicts` merges the target branch into this one.",
	}
}

func handleConflicts(ctx context.Context, r *Runner, request Request) (Result, error) {
	return r.carryOut(ctx, request, true)
}
