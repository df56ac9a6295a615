package git

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (c checkout) store() *Store {
	store, err := NewStore(c.Context(), c.TempDir(), c.dir, c.env, Remote{})
	require.NoError(c, err)
	return store
}

func TestAStoreReadsACommitWithANameThatWindowsForbids(t *testing.T) {
	c := newCheckout(t, "echo 'a.txt linguist-generated' > .gitattributes")
	commit := c.sh(`tree=$( (git ls-tree HEAD; git ls-tree HEAD a.txt | sed 's/a.txt/aux.md/p; s/aux.md/git~1/') | git mktree)
git commit-tree -m names $tree`)
	store := c.store()
	generated, err := store.GeneratedAttribute(t.Context(), strings.TrimSpace(commit), []string{"a.txt"})
	require.NoError(t, err)
	assert.True(t, generated["a.txt"])
	assert.NoError(t, store.Close())
}

func TestAStoreLeavesNoFileOpen(t *testing.T) {
	c := newCheckout(t, "")
	blob := strings.TrimSpace(c.sh("git rev-parse HEAD:a.txt"))
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // The collector would close them.
	store := c.store()
	before, _ := os.ReadDir("/proc/self/fd")
	for range 20 {
		content, err := store.Blob(t.Context(), blob, 10)
		require.NoError(t, err)
		require.Equal(t, "a\n", string(content))
	}
	_, err := store.Blob(t.Context(), blob, 1)
	assert.ErrorIs(t, err, ErrTooLarge)
	require.NoError(t, store.Close())
	after, _ := os.ReadDir("/proc/self/fd")
	assert.Less(t, len(after), len(before)+10)
	assert.NoError(t, os.RemoveAll(c.dir), "Windows refuses this while a file is open")
}

func TestEntriesTakesAnyNumberOfPaths(t *testing.T) {
	c := newCheckout(t, "")
	paths := []string{"a.txt"}
	for i := range 100 {
		paths = append(paths, fmt.Sprint(strings.Repeat("folder/", 100), i))
	}
	store := c.store()
	entries, err := store.Entries(t.Context(), strings.TrimSpace(c.sh("git rev-parse HEAD")), append(paths, "a.txt")...)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
	assert.NoError(t, store.Close())
}
