package changeset

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/config"
	"adoagent/internal/diff"
	"adoagent/internal/safetext"
)

func TestFilesThatUsuallyHoldCredentials(t *testing.T) {
	for path, want := range map[string]bool{
		".env": false, "api/.env.production": false, "certs/site.PFX": false, "deploy/prod.tfvars": false,
		"config/secrets.yml": false, "NuGet.Config": false, "home/.aws/config": false,
		"src/secrets.go": true, "src/environment.ts": true, "src/key.cs": true,
	} {
		assert.Equal(t, want, mayRead(config.Review{}, path), path)
	}
}

func TestWordsOfAText(t *testing.T) {
	var words []string
	eachWord("Get-Widget(a_1, $b) -x [Zé]@", func(word string, _ int) { words = append(words, word) })
	assert.Equal(t, []string{"Get", "Widget", "Get-Widget", "a_1", "$b", "x", "Zé"}, words)
}

func TestOnlyWhatMayBeReadIsReadAndSearched(t *testing.T) {
	change := loadTwoCommits(t, snapshot{
		"cart.go": "a\n  total := 1\nb\n", "total.md": "c\n", ".env": "total=2\n", "go.sum": "total\n",
	}, snapshot{"new.go": "d\n"})
	repository, secrets := change.Repository(config.Review{}), &safetext.Secrets{}

	lines, total, err := repository.Read(t.Context(), "cart.go", 3, 9)
	require.NoError(t, err)
	assert.Equal(t, 3, total)
	assert.Equal(t, []diff.Line{{Op: diff.Same, Old: 3, New: 3, Text: "b"}}, lines)
	_, _, err = repository.Read(t.Context(), ".env", 1, 9)
	assert.ErrorIs(t, err, ErrNotReadable)

	matches, complete, err := repository.Search(t.Context(), "total", 9, secrets)
	require.NoError(t, err)
	assert.True(t, complete)
	assert.Equal(t, []Match{{"cart.go", 2, "total := 1"}, {Path: "total.md"}}, matches)
	matches, complete, err = repository.Search(t.Context(), "total", 1, secrets)
	require.NoError(t, err)
	assert.False(t, complete)
	assert.Len(t, matches, 1)
}
