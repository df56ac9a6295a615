package request

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARuleIsTakenAsItWasWritten(t *testing.T) {
	for text, want := range map[string]string{
		"remember: errors end in please":       "errors end in please",
		"Please Remember：use `a`\r\nand `b`":   "use `a`\nand `b`",
		"**remember:** *always* say remember:": "*always* say remember:",
		"remember:*.sql is generated!":         "*.sql is generated!",
	} {
		assert.True(t, kindOf(text).WithoutModel, text)
		assert.Equal(t, want, ruleIn(text))
	}
	assert.Equal(t, changeKind().Usage, kindOf("remember to close the file: it leaks").Usage)
}
