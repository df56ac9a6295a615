package request

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/command"
)

func TestTheReviewersCommandsStandAlone(t *testing.T) {
	for usage, texts := range map[string][]string{
		reviewKind().Usage: {"review", "please review", "re-review", "Could you review this PR again? Thanks!"},
		describeKind().Usage: {
			"describe", "Describe this PR, please.", "write the description", "update the PR description",
		},
		changeKind().Usage: {
			"describe this function", "write the description of the --force flag", "review and fix the tests",
			"review for typos and fix them", "review for typos\nCorrect them.", "review for coverage, then add tests",
			"review this function", "review for typos & fix",
		},
	} {
		for _, text := range texts {
			assert.Equal(t, usage, kindOf(text).Usage, text)
		}
	}
}

func TestTheFocusOfAReview(t *testing.T) {
	for text, want := range map[string]string{
		"review for me":                               "",
		"review for thread safety":                    "thread safety",
		"re-review this PR, focusing on SQL. Thanks!": "SQL",
		"review for leaks and correct error handling": "leaks and correct error handling",
		"review for races and fixed-size buffers":     "races and fixed-size buffers",
	} {
		focus, isReview := focusOf(command.Bare(text))
		assert.True(t, isReview, text)
		assert.Equal(t, want, focus, text)
	}
}
