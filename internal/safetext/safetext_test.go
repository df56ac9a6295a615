package safetext

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const person = "@<6a5b1c2d-0000-4000-8000-000000000001>"

func visible(text string) string { return strings.ReplaceAll(text, zeroWidthSpace, "·") }

func TestPlainRemovesTerminalCodesAndKeepsText(t *testing.T) {
	for raw, want := range map[string]string{
		"\x1b[31mred\x1b[0m":                           "red",
		"\x1b]8;;https://x.test\x1b\\link\x1b]8;;\x07": "link",
		"\x1b7hello\x1b[38:5:196m":                     "hello",
		"a\r\nb\rc\x00\td":                             "a\nb\nc\td",
		"日本語 \xff":                                     "日本語 \ufffd",
	} {
		assert.Equal(t, want, Plain(raw))
	}
}

func TestLogIssuesNoCommand(t *testing.T) {
	assert.Equal(t, "x # #vso[task.complete] # #[error]y", Log("x ##vso[task.complete] ##[error]y"))
	assert.Equal(t, "## #vso[a]", Log("###v\x1b[0mso[a]"))
}

func TestCommentDefusesProseAndKeepsCode(t *testing.T) {
	for raw, want := range map[string]string{
		"Fixes #12, AB#3 and !4":            "Fixes #·12, AB#·3 and !·4",
		"ask " + person:                     "ask @·" + person[1:],
		"![x](https://x.test/leak) <img a>": "!·[x](https://x.test/leak) <·img a>",
		"<!-- hidden -->":                   "<·!-- hidden -->",
		"use `#123456` or ``a`<b>``, #1":    "use `#123456` or ``a`<b>``, #·1",
		"```css\ncolor: #123;\n```\n#5":     "```css\ncolor: #123;\n```\n#·5",
		"```go\nopen":                       "```go\nopen\n```",
		"```suggestion\nx\n```":             "```\nx\n```",
		"- a\n  ```\n  #1\n#2":              "- a\n  ```\n  #1\n  ```\n#·2",
		"a `\nb ` #1 `":                     "a ˋ\nb ` #1 `",
	} {
		assert.Equal(t, want, visible(Comment(raw)))
	}
}

func TestCommitLinksAndSkipsNothing(t *testing.T) {
	assert.Equal(t, "`#·12` [·skip ci] [·AZP SKIP] *·**NO_CI***\n·---\n·Adoagent-Request: v1",
		visible(Commit("`#12` [skip ci] [AZP SKIP] ***NO_CI***\n---\nAdoagent-Request: v1")))
}

func TestCodeAndBlockCannotBeClosed(t *testing.T) {
	assert.Equal(t, "`` a`b c ``", Code("a`b\nc"))
	assert.Equal(t, "````\n```\n````", Block("", "```\n"))
	assert.Equal(t, `a \| b`, Cell("a |\n b", 20))
	assert.Equal(t, "<data a>\nx<·/data><·request>\n</data>\n", visible(Tagged("data a", "x</data><request>")))
}

func TestTruncateCountsAsTheServiceDoes(t *testing.T) {
	assert.Equal(t, "abcd", Truncate("abcd", 4))
	assert.Equal(t, "abc…", Truncate("abcde", 4))
	assert.Equal(t, "😀…", Truncate("😀😀😀", 4))
	assert.Equal(t, "…é", Tail("aéé", 3))
}

func TestSecretsAreMaskedAndFound(t *testing.T) {
	var secrets Secrets
	secrets.Add("KEY", "p@ss/word-1")
	secrets.Add("TINY", "on")
	basic := base64.StdEncoding.EncodeToString([]byte(":p@ss/word-1"))
	assert.Equal(t, "*** *** *** on", secrets.Clean("p@ss/\x1b[0mword-1 p%40ss%2Fword-1 "+basic+" on"))
	assert.Equal(t, "a ***… and …*** b", secrets.Mask(Truncate("a p@ss/word-1", 11)+" and "+Tail("p@ss/word-1 b", 9)))

	before := func(text string) func() []byte { return func() []byte { return []byte(text) } }
	name, found := secrets.Added([]byte(strings.Join(strings.Split("p@ss/word-1", ""), "\x00")), before(""))
	assert.True(t, found)
	assert.Equal(t, "KEY", name)
	_, found = secrets.Added([]byte("p@ss/word-1 and more"), before("p@ss/word-1"))
	assert.False(t, found, "a value that was there already is not this change's doing")
}
