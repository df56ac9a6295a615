package marker

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const ourPart = "## What\n\nIt adds a tax.\n\n## Checks\n\n- [ ] Tested"

func TestPeoplesTextSurvivesEveryEditOfADescription(t *testing.T) {
	written := Description{Before: "Mine.\n\n## What", After: "## Checks\n\nAlso mine."}.With(ourPart)
	marks := delimiter.FindAllString(written, -1)
	const mine = "Mine.\n\n## What\n\n## Checks\n\nAlso mine."
	replaced := func(old, replacement string) string { return strings.Replace(written, old, replacement, 1) }
	within := func(text string) string { return strings.Replace(mine, "## Checks", text+"\n\n## Checks", 1) }
	for name, c := range map[string]struct{ text, want string }{
		"untouched":        {written, mine},
		"no start":         {replaced(marks[0], ""), mine},
		"no end":           {replaced(marks[1], ""), mine},
		"other line ends":  {strings.ReplaceAll(written, "\n", "\r\n"), mine},
		"typed at the end": {replaced(marks[1], marks[1]+"Typed."), within("Typed.")},
		"typed inside":     {replaced("It adds a tax.", "It adds a tax.\nOnly in the EU."), within("Only in the EU.")},
		"a box ticked":     {replaced("[ ]", "[x]"), within("- [x] Tested")},
		"pasted twice":     {written + "\n" + Description{}.With(ourPart), mine},
	} {
		read := ReadDescription(c.text)
		assert.True(t, read.HasOurPart, name)
		assert.Equal(t, c.want, strings.ReplaceAll(read.ByPeople(), "\r", ""), name)
		assert.Equal(t, read, ReadDescription(read.With("Other words.")), name)
	}
}

func TestTheStoredFormOfADescription(t *testing.T) {
	const stored = "Mine.\n\n<!-- adoagent:v1 description start z6TE -->\n\nOurs.\n\n" +
		"<!-- adoagent:v1 description end z6TE -->"
	assert.Equal(t, stored, ReadDescription("Mine.\n").With("Ours."))
	assert.Equal(t, Description{Before: "Mine.", HasOurPart: true}, ReadDescription(stored))
	assert.Equal(t, Description{Before: "    code"}, ReadDescription("\n    code\n"))
}
