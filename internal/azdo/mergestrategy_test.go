package azdo

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheMergeStrategyIsOneThatEveryPolicyAllows(t *testing.T) {
	required := func(settings string) string {
		return `{"isEnabled":true,"isBlocking":true,"settings":{` + settings + `}}`
	}
	rebases := required(`"allowRebase":true,"allowRebaseMerge":true`)
	for policies, want := range map[string]string{
		``: "noFastForward", `{"settings":{"allowSquash":true}}`: "noFastForward",
		required(`"useSquashMerge":true`): "squash", required(`"useSquashMerge":false`): "noFastForward",
		rebases: "rebaseMerge", rebases + "," + required(`"allowSquash":true,"allowRebase":true`): "rebase",
		rebases + "," + required(`"allowSquash":true`): "",
	} {
		var list []mergePolicy
		require.NoError(t, json.Unmarshal([]byte("["+policies+"]"), &list))
		got, _ := chooseStrategy(list)
		assert.EqualValues(t, want, got, policies)
	}
}
