package diff

import (
	"flag"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func TestEveryLineKeepsItsNumberOnBothSides(t *testing.T) {
	text := rapid.SliceOfN(rapid.SampledFrom([]string{"", "a", "b", "c", "}", "日本"}), 0, 40)
	rapid.Check(t, func(t *rapid.T) {
		before, after := text.Draw(t, "before"), text.Draw(t, "after")
		lines := Compare(before, after)
		var left, right []string
		for _, line := range lines {
			if line.Op != Added {
				left = append(left, line.Text)
				require.Len(t, left, line.Old)
			}
			if line.Op != Removed {
				right = append(right, line.Text)
				require.Len(t, right, line.New)
			}
		}
		require.True(t, slices.Equal(before, left) && slices.Equal(after, right))
		unchanged := func(l Line) bool { return !Changed(l) }
		require.True(t, slices.Equal(slices.DeleteFunc(Around(lines, 2, Changed), unchanged),
			slices.DeleteFunc(lines, unchanged)))
	})
}

func TestMoreLinesThanCharactersBelowTheSurrogates(t *testing.T) {
	before := make([]string, 70_000)
	for i := range before {
		before[i] = strconv.Itoa(i)
	}
	after := slices.Clone(before)
	after[0xD900] = "new"
	assert.Equal(t, " 55552| 55551\n-55553| 55552\n+55553| new\n 55554| 55553\n",
		Format(Around(Compare(before, after), 1, Changed)))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, saved := range []string{
		"é\nb\n", "é\r\nb", "\ufeffé\nb\r\n", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00", "\xfe\xff\x00\xe9\x00\n\x00b",
	} {
		text, isText := Decode([]byte(saved))
		assert.True(t, isText)
		assert.Equal(t, []string{"é", "b"}, Split(text))
	}
	_, isText := Decode([]byte("\x89PNG\x00"))
	assert.False(t, isText)
}

func TestAFileOfOneRepeatedLine(t *testing.T) {
	const count = 200_000
	before, after := make([]string, count), make([]string, count)
	before[0], before[count-1], after[0], after[count/2], after[count-1] = "a", "b", "c", "d", "e"
	lines := Compare(before, after)
	require.Len(t, lines, count+3)
	require.Equal(t, [2]int{count, count}, [2]int{lines[count+2].Old, lines[count+2].New})
	require.False(t, slices.ContainsFunc(Compare(before, before), Changed))
}
