package review

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"adoagent/internal/changeset"
	"adoagent/internal/diff"
)

func pieceOf(path string, lines int) piece {
	file := &changeset.File{Path: path}
	return piece{Part: changeset.Part{File: file, Lines: diff.Compare(nil, make([]string, lines))}}
}

func TestEveryLineIsInOneBatchThatFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var pieces []piece
		want := map[string]int{}
		for i, count := range rapid.SliceOfN(rapid.IntRange(1, 120), 1, 20).Draw(t, "sizes") {
			path := fmt.Sprintf("dir%d/name%d.go", i, i%5)
			pieces, want[path] = append(pieces, pieceOf(path, count)), count
		}
		room := rapid.IntRange(200, 3000).Draw(t, "room")
		got := map[string]int{}
		for _, b := range pack(pieces, room) {
			require.LessOrEqual(t, len(b.String()), room)
			for _, p := range b {
				require.Equal(t, got[p.File.Path]+1, p.Lines[0].New)
				got[p.File.Path] += len(p.Lines)
			}
		}
		require.Equal(t, want, got)
	})
}

func TestAFileTravelsWithItsTest(t *testing.T) {
	var pieces []piece
	for _, path := range []string{"src/Cart.cs", "src/Tax.cs", "test/CartTests.cs", "test/test_tax.py"} {
		pieces = append(pieces, pieceOf(path, 0))
	}
	batches := pack(pieces, 55)
	require.Len(t, batches, 2)
	assert.Equal(t, "File: src/Cart.cs\nFile: test/CartTests.cs\n", batches[0].String())
}
