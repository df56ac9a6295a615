package azdo

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/transport"
)

func TestOnlyAnAddressOfOurCollectionNamesAnAttachment(t *testing.T) {
	const id = "0b1e2f3a-4c5d-4e6f-8a9b-0c1d2e3f4a5b"
	const item, pull = "/_apis/wit/attachments/" + id, "/Shop/_apis/git/repositories/R1/pullRequests/7/attachments/"
	client := New(Address{"https://dev.azure.com/org/", "Shop", "web"}, Credential{}, transport.Network{}, nil)
	for address, want := range map[string]Attachment{
		"https://dev.azure.com/org/Shop" + item + "?fileName=A%20b.png": {Name: "A b.png", id: id},
		"https://DEV.azure.com:443/Org" + item:                          {id: id},
		"https://org.visualstudio.com/DefaultCollection/Shop" + item:    {id: id},
		"/org/Shop" + item: {id: id},
		"https://dev.azure.com/org" + pull + "Shot%20(2).png": {Name: "Shot (2).png", pullRequest: "7"},
		"https://dev.azure.com/org" + pull + "Shot 2.png":     {Name: "Shot 2.png", pullRequest: "7"},

		"https://dev.azure.com/org2" + item:                                                    {},
		"https://other.visualstudio.com" + item:                                                {},
		"https://dev.azure.com@example.com/org" + item:                                         {},
		"https://example.com/dev.azure.com/org" + item:                                         {},
		"https://dev.azure.com/org/../other" + item:                                            {},
		"https://dev.azure.com/org" + item + "x":                                               {},
		"https://dev.azure.com/org" + pull + "%2E%2E":                                          {},
		"https://dev.azure.com/org" + pull + "a%2Fb.png":                                       {},
		"https://dev.azure.com/org/_apis/git/repositories/R2/pullRequests/7/attachments/a.png": {},
		"data:image/png;base64,AAAA":                                                           {},
	} {
		got, isOurs := client.Attachment(address, Repository{ID: "r1", Name: "web"})
		assert.Equal(t, want, got, address)
		assert.Equal(t, want != Attachment{}, isOurs, address)
	}
}
