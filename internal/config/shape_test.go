package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALanguageOutdatesEveryStoredReview(t *testing.T) {
	usual, _ := load(ReviewTask, nil)
	fewer, _ := load(ReviewTask, env{"INPUT_MAXTHREADS": "3"})
	german, err := load(ReviewTask, env{"INPUT_LANGUAGE": "Deutsch (Schweiz)"})
	require.NoError(t, err)
	assert.Equal(t, "Deutsch (Schweiz)", german.Review.Language)
	assert.NotEqual(t, usual.ReviewShape(), german.ReviewShape())
	assert.NotEqual(t, usual.ReviewShapeV1(), german.ReviewShapeV1())
	assert.Equal(t, usual.ReviewShapeV1(), fewer.ReviewShapeV1())

	twoLines, _ := load(ReviewTask, env{"INPUT_LANGUAGE": "German\nand more"})
	assert.ErrorContains(t, twoLines.Review.Problem, "in one line")
}
