package changeset

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"adoagent/internal/diff"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func TestTheSnippetOverrulesTheNumber(t *testing.T) {
	lines := diff.Compare(
		[]string{"a()", "check()", "return nil", "z()"},
		[]string{"a()", "return nil", "  b( 1 )", "c()", "return nil", "z()"})
	for _, c := range []struct {
		cited Citation
		want  span
	}{
		{Citation{Line: 90, Snippet: "b(  1 )"}, span{3, 1, false}},
		{Citation{Line: 1, EndLine: 2, Snippet: "+3|   b( 1 )\n+4| c()\n"}, span{3, 2, false}},
		{Citation{Line: 1, Snippet: "```\n+ c()\n```"}, span{4, 1, false}},
		{Citation{Line: 4, Snippet: "b( 1 )\nc()"}, span{4, 1, false}},
		{Citation{Line: 2, Snippet: "return nil"}, span{2, 1, false}},
		{Citation{Line: 5, Snippet: "return nil"}, span{5, 1, false}},
		{Citation{Line: 2, Snippet: "check()"}, span{2, 1, true}},
		{Citation{Line: 6, EndLine: 99}, span{6, 1, false}},
		{Citation{Line: 90, Snippet: "nowhere"}, span{}},
	} {
		assert.Equal(t, c.want, citedSpan(lines, lines, c.cited), "%+v", c.cited)
	}
}

func TestAPlaceFollowsItsLineUntilItChanges(t *testing.T) {
	filler := rapid.SliceOfN(rapid.SampledFrom([]string{"", "}", "return nil", "x++"}), 0, 15)
	rapid.Check(t, func(t *rapid.T) {
		code := rapid.SampledFrom([]string{"return nil", "unique()"}).Draw(t, "code")
		above := append(filler.Draw(t, "above"), "before()")
		below := append([]string{"after()"}, filler.Draw(t, "below")...)
		first := diff.Compare(nil, slices.Concat(above, []string{code}, below))
		place := fingerprint("a.go", first, span{len(above) + 1, 1, false})

		shifted := append(filler.Draw(t, "inserted"), above...)
		indented := slices.Concat(shifted, []string{"\t" + code}, below, filler.Draw(t, "appended"))
		line, gone := follow(diff.Compare(nil, indented), place)
		require.False(t, gone)
		require.Equal(t, len(shifted)+1, line)

		fixed := slices.Concat([]string{"new()"}, above, []string{"fixed()"}, below)
		line, gone = follow(diff.Compare(nil, fixed), place)
		require.True(t, gone, "another copy of the line must not stand in for it")
		require.Equal(t, len(above)+2, line)
	})
}

func TestLosingAnotherCopyIsNoEvidence(t *testing.T) {
	first := diff.Compare(nil, []string{"a()", "return err", "b()", "return err", "c()"})
	place := fingerprint("a.go", first, span{4, 1, false})
	line, gone := follow(diff.Compare(nil, []string{"a()", "b()", "// why", "return err", "c()"}), place)
	assert.False(t, gone)
	assert.Equal(t, 4, line)
}

func FuzzPlace(f *testing.F) {
	f.Add("a\nb\nc\n", "a\n  c\nc\nd", "+2| c", uint8(2), uint8(9))
	f.Add("a\nb\n", "", "```\n-b", uint8(0), uint8(0))
	f.Fuzz(func(t *testing.T, before, after, snippet string, line, endLine uint8) {
		lines := diff.Compare(diff.Split(before), diff.Split(after))
		require.Equal(t, strings.Fields(before), strings.Fields(strings.Join(squeezed(side(lines, true)), " ")))
		require.Equal(t, strings.Fields(after), strings.Fields(strings.Join(squeezed(side(lines, false)), " ")))

		cited := Citation{Line: int(line), EndLine: int(endLine), Snippet: snippet}
		at := citedSpan(lines, diff.Around(lines, 1, diff.Changed), cited)
		if at.line == 0 {
			return
		}
		require.Positive(t, min(at.line, at.count))
		require.LessOrEqual(t, at.count, maxRangeLines)
		require.LessOrEqual(t, at.line+at.count-1, len(side(lines, at.left)), "the range is in the file")
		found, gone := follow(lines, fingerprint("a.go", lines, at))
		require.False(t, gone, "nothing has changed")
		require.Equal(t, at.line, found)
	})
}
