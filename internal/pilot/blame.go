package pilot

import (
	"errors"
	"net/http"
	"slices"

	"adoagent/internal/azdo"
	"adoagent/internal/copilot"
	"adoagent/internal/edit"
	"adoagent/internal/git"
)

// blame says whose fault an error is.
type blame int

const (
	// blameUnknown covers outages and all that is not known. The item is released and the next one tried,
	// so that one item cannot hold up the queue. If that is set back too, the pass stops.
	blameUnknown blame = iota
	// blameItem fails the item.
	blameItem
	// blameSetup is for what every item would meet. The item is released, and the pass stops.
	blameSetup
)

// blamed is an error whose blame is known from the step in which it came.
type blamed struct {
	error
	whose blame
}

func (b blamed) Unwrap() error { return b.error }

func isUnreachable(err error) bool { return azdo.IsOutage(err) || git.IsOutage(err) }

func isSignInRefused(err error) bool {
	return azdo.Status(err) == http.StatusUnauthorized || azdo.Status(err) == http.StatusNonAuthoritativeInfo
}

func blameFor(err error) blame {
	if model, fromModel := errors.AsType[*copilot.Error](err); fromModel {
		return blameForModel(model)
	}
	if known, isKnown := errors.AsType[blamed](err); isKnown {
		return known.whose
	}
	_, ofItem := errors.AsType[edit.RequestError](err)
	_, ofSetup := errors.AsType[edit.SetupError](err)
	shared := []error{git.ErrSignIn, git.ErrDenied, git.ErrAuthor, git.ErrPolicy}
	switch {
	case ofSetup, isSignInRefused(err), azdo.Status(err) == http.StatusForbidden:
		return blameSetup
	case slices.ContainsFunc(shared, func(cause error) bool { return errors.Is(err, cause) }):
		return blameSetup
	case ofItem, errors.Is(err, git.ErrContent), errors.Is(err, git.ErrUncommittable):
		return blameItem
	}
	return blameUnknown
}

func blameForModel(err *copilot.Error) blame {
	badRequest := []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}
	badAnswer := []string{"context_limit", "oversized", "content_filter", "incomplete", "tool_call_as_text"}
	switch {
	case err.AffectsEveryRequest():
		return blameSetup
	case slices.Contains(badRequest, err.Status), slices.Contains(badAnswer, err.Kind):
		return blameItem
	case err.Status == 0 && err.TooLong() && !err.Unreachable():
		return blameItem
	}
	return blameUnknown
}
