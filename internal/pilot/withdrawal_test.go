package pilot

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/azdo"
)

func TestWithdrawal(t *testing.T) {
	p := process{tag: "pilot", states: map[string][]string{"Bug": {"New"}}, closed: map[string][]string{"Bug": {"Closed"}}}
	for _, c := range []struct {
		state     string
		tags      azdo.Tags
		withdrawn bool
	}{
		{"New", azdo.Tags{"Pilot", tagInProgress}, false},
		{"Active", azdo.Tags{"pilot"}, false},
		{"closed", azdo.Tags{"pilot"}, true},
		{"New", azdo.Tags{tagInProgress}, true},
		{"New", azdo.Tags{"pilot", tagDone}, true},
	} {
		err := p.withdrawal(azdo.WorkItem{Type: "Bug", State: c.state, Tags: c.tags})
		assert.Equal(t, c.withdrawn, errors.Is(err, errWithdrawn), "%v", c)
	}
}
