package pilot

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/azdo"
	"adoagent/internal/copilot"
	"adoagent/internal/edit"
	"adoagent/internal/git"
)

func TestAnItemIsBlamedOnlyForItsOwnFaults(t *testing.T) {
	model := func(status int, message string) error {
		return &copilot.Error{Kind: "query", Status: status, Message: message}
	}
	for want, faults := range map[blame][]error{
		blameItem: {
			edit.RequestError{}, git.ErrUncommittable, git.ErrContent,
			&copilot.Error{Kind: "content_filter"}, &copilot.Error{Kind: "context_limit"}, &copilot.Error{Kind: "incomplete"},
			model(400, "unwell"), model(413, ""), model(400, "The prompt is too long, which this model has not supported"),
		},
		blameSetup: {
			blamed{errors.New("a pre-command failed"), blameSetup}, edit.SetupError{},
			git.ErrAuthor, git.ErrDenied, git.ErrSignIn, git.ErrPolicy,
			&azdo.Error{Status: 401}, &azdo.Error{Status: 203}, &azdo.Error{Status: 403},
			&copilot.Error{Kind: "quota"}, model(401, ""), model(402, ""), model(403, ""), model(404, ""),
			model(400, "The requested model is not supported."), model(400, "Invalid model name passed in model=gtp-5"),
			model(400, "The model `gpt-5.x` does not exist"), model(400, "API key not valid."),
			model(400, "Your credit balance is too low"), model(400, "tiny:1b does not support tools"),
		},
		blameUnknown: {
			errors.New("never seen before"), git.ErrConflict, &git.Error{Output: "No space left on device"},
			&azdo.Error{Status: 503}, &azdo.Error{Status: 400}, &copilot.Error{Kind: "aborted"},
			model(500, ""), model(429, "The token limit for this minute is reached"), model(0, "ECONNREFUSED"),
		},
	} {
		for _, fault := range faults {
			assert.Equal(t, want, blameFor(fmt.Errorf("work: %w", fault)), "%#v", fault)
		}
	}
}
