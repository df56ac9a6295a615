package git

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/proc"
)

func TestScanNamesTheCommandThatFailed(t *testing.T) {
	env := proc.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	store, err := NewStore(t.Context(), t.TempDir(), "", env, Remote{})
	require.NoError(t, err)
	require.NoError(t, os.RemoveAll(store.repo.gitDir))

	entries := []Entry{{Path: "a.txt", Blob: "HEAD:a.txt"}}
	err = store.Scan(t.Context(), entries, 100, func(Entry, int, []byte) bool { return true })

	assert.ErrorContains(t, err, "read a.txt from git: git cat-file: ")
}
