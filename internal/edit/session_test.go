package edit

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheSubjectNamesThePullRequestIfThereIsOne(t *testing.T) {
	for message, want := range map[string][2]string{
		"By AI":              {"By AI", "By AI !7"},
		"By AI\n\nMore":      {"By AI\n\nMore", "By AI !7\n\nMore"},
		"fix({prId}): by AI": {"fix(): by AI", "fix(7): by AI"},
		"By AI #{prId}":      {"By AI", "By AI #7"},
	} {
		assert.Equal(t, want, [2]string{Subject(message, 0), Subject(message, 7)})
	}
}
