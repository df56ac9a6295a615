package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAzureCLITokenGoesOnlyToAzureDevOpsServices(t *testing.T) {
	for address, want := range map[string]bool{
		"https://dev.azure.com/org": true, "https://Org.visualstudio.com": true, "http://dev.azure.com/org": false,
		"https://tfs.example.com/tfs/main": false, "https://dev.azure.com.example.com/org": false, "": false,
	} {
		assert.Equal(t, want, takesEntraTokens(address), address)
	}
}
