package pilot

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/marker"
)

func TestWhoseAClaimIs(t *testing.T) {
	c := claims{settings: config.WorkItems{Tag: "pilot", ID: 5}, options: Options{RunID: 9}}
	claimed := func(claim marker.Claim) []azdo.Link {
		claim.Owner, claim.Installation = "worker", cmp.Or(claim.Installation, c.installation())
		return []azdo.Link{{Kind: azdo.AttachedFile}, {Kind: azdo.Hyperlink, Comment: claim.String()}}
	}
	for name, row := range map[string]struct {
		tag                     string
		links                   []azdo.Link
		foreign, inherits, held bool
	}{
		"a worker's":             {"pilot", claimed(marker.Claim{}), false, false, true},
		"queued for this run":    {"pilot", claimed(marker.Claim{Queued: true, Run: 9}), false, true, true},
		"queued, run not known":  {"pilot", claimed(marker.Claim{Queued: true}), false, true, true},
		"queued for another run": {"pilot", claimed(marker.Claim{Queued: true, Run: 8}), false, false, true},
		"queued, then untagged":  {"other", claimed(marker.Claim{Queued: true}), false, false, true},
		"another installation's": {"pilot", claimed(marker.Claim{Queued: true, Installation: "x"}), true, false, true},
		"a later release's":      {"pilot", []azdo.Link{{Kind: azdo.Hyperlink, Comment: "adoagent:v9 ?"}}, true, false, false},
		"the original's":         {"pilot", nil, false, false, false},
		"another tag's":          {"other", nil, true, false, false},
	} {
		item := azdo.WorkItem{ID: 5, Tags: azdo.Tags{row.tag, tagInProgress}, Links: row.links}
		got := [3]bool{c.isForeign(item), c.inherits(item), holds("worker", item)}
		assert.Equal(t, [3]bool{row.foreign, row.inherits, row.held}, got, name)
	}
}

func TestARenewalReplacesTheLinkWithAnotherAddress(t *testing.T) {
	var c claims
	first := c.withClaim(azdo.WorkItem{ID: 5, Rev: 1}, c.newClaim())
	second := c.withClaim(azdo.WorkItem{ID: 5, Rev: 2, Links: append([]azdo.Link{{}}, first.AddLinks...)}, marker.Claim{})
	assert.NotEqual(t, first.AddLinks[0].URL, second.AddLinks[0].URL)
	assert.Equal(t, []int{1}, second.RemoveLinks)
}
