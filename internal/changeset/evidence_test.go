package changeset

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/config"
	"adoagent/internal/marker"
)

func TestOnlyCodeThatIsThereAndMayBeSeenIsEvidence(t *testing.T) {
	const guard = "func f() {\r\n\tif user == nil {\r\n\t\treturn\r\n\t}\r\n}\r\n"
	change := loadTwoCommits(t,
		snapshot{"other.go": guard, "closed.go": guard, ".env": guard, "changed.go": "checkedBefore()\n"},
		snapshot{"changed.go": "use(user)\n"})
	settings := config.Review{RepositoryContext: true, Exclude: []string{"closed.go"}}
	for _, c := range []struct {
		path, quote string
		line        int
	}{
		{"other.go", "if user == nil {\n  return", 2},
		{"/other.go", " 2| \tif user == nil {", 2},
		{"changed.go", "+use(user)", 1},
		{"other.go", "if user == nil {\npanic()", 0},
		{"other.go", "}", 0},
		{"other.go", "user", 0},
		{"other.go", "", 0},
		{"changed.go", "checkedBefore()", 0},
		{"changed.go", "if user == nil {", 0},
		{"closed.go", "if user == nil {", 0},
		{".env", "if user == nil {", 0},
		{"", "if user == nil {", 0},
	} {
		cited, found := change.FindEvidence(t.Context(), marker.Evidence{Path: c.path, Quote: c.quote}, settings)
		assert.Equal(t, c.line, cited.Line, c)
		assert.Equal(t, c.line > 0, found, c)
		again, _ := change.FindEvidence(t.Context(), cited.Evidence, settings)
		assert.Equal(t, cited, again, "what is stored is found again")
	}
	_, found := change.FindEvidence(t.Context(), marker.Evidence{Path: "other.go", Quote: "return"}, config.Review{})
	assert.False(t, found, "without repositoryContext")
}
