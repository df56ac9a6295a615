package request

import "context"

// objectionKind is a plain reply to a finding.
func objectionKind() Kind { return Kind{NeedsReviewer: true, Handle: handleObjection} }

func handleObjection(context.Context, *Runner, Request) (Result, error) {
	return Result{Ignored: true}, nil
}
