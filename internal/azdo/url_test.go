package azdo

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseURL(t *testing.T) {
	const cloud = "https://dev.azure.com/org"
	for _, c := range []struct {
		text string
		want Address
		id   int
	}{
		{cloud + "/Web%20Shop/_git/cart/pullrequest/12?_a=files&path=/a%.js#x", Address{cloud, "Web Shop", "cart"}, 12},
		{" <" + cloud + "/Web Shop/_git/my cart/pullRequest/12/>\n", Address{cloud, "Web Shop", "my cart"}, 12},
		{"dev.azure.com/org/_git/cart/pullrequest/3", Address{cloud, "cart", "cart"}, 3},
		{"https://org:password@dev.azure.com/org/shop/_git/cart", Address{cloud, "shop", "cart"}, 0},
		{"git@ssh.dev.azure.com:v3/org/Web%20Shop/cart", Address{cloud, "Web Shop", "cart"}, 0},
		{"https://org.visualstudio.com/shop/_git/cart/pullrequest/1", Address{"https://org.visualstudio.com", "shop", "cart"}, 1},
		{"https://org.visualstudio.com/_git/cart", Address{"https://org.visualstudio.com", "cart", "cart"}, 0},
		{"https://org.visualstudio.com/DefaultCollection/shop/_git/cart",
			Address{"https://org.visualstudio.com/DefaultCollection", "shop", "cart"}, 0},
		{"http://server:8080/tfs/Our%20Collection/shop/_git/cart/pullrequest/7",
			Address{"http://server:8080/tfs/Our%20Collection", "shop", "cart"}, 7},
		{"https://server/tfs/Main/_git/cart/pullrequests?_a=mine", Address{"https://server/tfs/Main", "cart", "cart"}, 0},
		{"https://server/Main/shop/_git/cart", Address{"https://server/Main", "shop", "cart"}, 0},
	} {
		address, id, err := ParseURL(c.text)
		require.NoError(t, err, c.text)
		assert.Equal(t, c.want, address, c.text)
		assert.Equal(t, c.id, id, c.text)
	}
	for _, text := range []string{"", "12", "https://github.com/a/b/pull/1", "git@github.com:a/b.git",
		cloud + "/p/_git", cloud + "/p/_git/r/pullrequest/x", "https://dev.azure.com/_git/r"} {
		_, _, err := ParseURL(text)
		assert.Error(t, err, text)
	}
}
