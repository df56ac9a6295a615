package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSlipsOnTheCommandLineAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		"inspect": `no command "inspect"`, "review --active false": "--flag=false", "review --min-severity hi": `--min-severity is "hi"`,
		"review --min-severity maxTokens": `--min-severity is "maxTokens"`, "review --reviewer-id a": "needs --post",
	} {
		var stderr strings.Builder
		assert.Equal(t, exitUsage, Run(t.Context(), Process{Args: strings.Fields(line), Stderr: &stderr}))
		assert.Contains(t, stderr.String(), want)
	}
}
