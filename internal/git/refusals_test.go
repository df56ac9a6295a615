package git

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPushPoliciesAreToldApart(t *testing.T) {
	for code, want := range map[string]error{
		"VS403702": ErrAuthor, "TF402455": ErrPolicy, "VS403654": ErrContent, "VS403655": ErrContent,
		"VS403656": ErrContent, "VS403658": ErrContent, "VS403694": ErrContent, "VS403729": ErrContent,
	} {
		output := " ! [remote rejected] a -> a (" + code + ": The push was rejected.)"
		assert.ErrorIs(t, explain(&Error{Command: "push", Output: output}), want, code)
	}
}
