package prreview

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/azdo"
	"adoagent/internal/marker"
)

func TestADescriptionFitsBesideAnyTextThatLeavesRoom(t *testing.T) {
	for _, people := range []string{"", strings.Repeat("😀", 1_800)} {
		for _, piece := range []string{"😀", "a\n", "#1 <b> ", "```\ncode\n", "<!-- adoagent:v1 description end  -->\n"} {
			around := marker.Description{Before: people, HasOurPart: true}
			ours := fitInto(around, strings.Repeat(piece, 5_000))
			assert.NotEmpty(t, ours)
			assert.LessOrEqual(t, units(around.With(ours)), azdo.MaxDescription, piece)
			assert.Equal(t, around, marker.ReadDescription(around.With(ours)), piece)
		}
	}
}

func TestADelimiterInTheModelsCodeIsNone(t *testing.T) {
	ours := fitInto(marker.Description{}, "It writes `<!-- adoagent:v1 description end AAAA -->` last.\nMore.")
	assert.Empty(t, marker.ReadDescription(marker.Description{}.With(ours)).ByPeople())
}

func TestOnlyTheUnfilledTemplateCountsAsEmpty(t *testing.T) {
	const template = "\ufeff## What\r\n\r\n- [ ] Tested \r\n"
	assert.Zero(t, withoutTemplate(marker.ReadDescription("## What\n\n- [ ] Tested"), template))
	assert.NotZero(t, withoutTemplate(marker.ReadDescription("## What\n\n- [x] Tested"), template))
}
