package diff

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestPartsKeepTheirPlacesInTheirFiles(t *testing.T) {
	parts := rapid.Custom(func(t *rapid.T) []Numbered {
		all := Number(rapid.SliceOfN(rapid.SampledFrom([]string{"", "", "a", "b", "c"}), 0, 30).Draw(t, "lines"))
		return slices.DeleteFunc(all, func(line Numbered) bool { return line.Text == "" })
	})
	rapid.Check(t, func(t *rapid.T) {
		before, after := parts.Draw(t, "before"), parts.Draw(t, "after")
		for other, want := range map[Op][]Numbered{Added: before, Removed: after} {
			var got []Numbered
			side := slices.DeleteFunc(CompareParts(before, after), func(line Line) bool { return line.Op == other })
			for i, line := range side {
				require.Equal(t, i+1, map[Op]int{Added: line.Old, Removed: line.New}[other])
				if !line.Hidden {
					got = append(got, Numbered{i + 1, line.Text})
				}
			}
			require.True(t, slices.Equal(want, got))
		}
	})
}
