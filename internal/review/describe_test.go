package review

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/changeset"
	"adoagent/internal/config"
	"adoagent/internal/diff"
)

func TestALongFileCrowdsNoOtherOutOfAnOverview(t *testing.T) {
	file := func(path, text string) *changeset.File {
		return &changeset.File{Path: path, Lines: []diff.Line{{Op: diff.Added, New: 1, Text: text}}}
	}
	change := &changeset.Change{Files: []*changeset.File{
		file("long.go", strings.Repeat("x", 9_000)), file("closed.go", "hidden"), file("short.go", "the point"),
	}}
	shown := prompts{change: change, settings: config.Review{Exclude: []string{"closed.go"}}}.overview(1_000)
	assert.InDelta(t, 990, len(shown), 10)
	assert.Contains(t, shown, "File: long.go\n+1| xxx")
	assert.Contains(t, shown, "File: short.go\n+1| the point")
	assert.NotContains(t, shown, "closed.go")
}

func TestTheTemplatesHintsStayOutOfADescription(t *testing.T) {
	text, err := readDescription(json.RawMessage(`{"description":"## What\n<!-- Say\nwhy. -->\nIt drops ` +
		"`<!-- a -->`" + `."}`))
	require.NoError(t, err)
	assert.Equal(t, "## What\nIt drops `<!-- a -->`.", text)
}
