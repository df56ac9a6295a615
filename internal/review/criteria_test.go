package review

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCriteriaAsPeopleWriteThem(t *testing.T) {
	assert.Equal(t, []string{"One - detail", "Two"}, SplitCriteria("Must:\n\n- [ ] One\n  - detail\n2. Two\n"))
	assert.Equal(t, []string{"Given a When b **Then** c", "Fast"},
		SplitCriteria("Given a\nWhen b\n\n**Then** c\n\nFast"))
}
