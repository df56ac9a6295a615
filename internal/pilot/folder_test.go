package pilot

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/marker"
)

func TestOnlyAFreeLockProvesAServiceDead(t *testing.T) {
	open := func(parent string) Folder {
		folder, err := OpenFolder(parent)
		require.NoError(t, err)
		t.Cleanup(folder.Close)
		return folder
	}
	parent := t.TempDir()
	ours, living, killed, elsewhere := open(parent), open(parent), open(parent), open(t.TempDir())
	require.NoError(t, killed.lock.Close())

	require.NoError(t, ours.RemoveDead())
	assert.NoDirExists(t, killed.Path())
	assert.DirExists(t, living.Path())
	assert.DirExists(t, ours.Path())
	for owner, want := range map[string]life{
		killed.newOwner("box"): dead, ours.newOwner("box"): dead, living.newOwner("box"): alive,
		elsewhere.newOwner("box"): unknown, Folder{}.newOwner("box"): unknown, "": unknown,
	} {
		assert.Equal(t, want, ours.lifeOf(owner), owner)
	}

	for _, folder := range []Folder{killed, living} {
		require.NoError(t, os.Chtimes(ours.lockFile(folder.id), time.Time{}, time.Now().Add(-2*keepDeadLocks)))
	}
	require.NoError(t, ours.RemoveDead())
	assert.NoFileExists(t, ours.lockFile(killed.id))
	assert.Equal(t, alive, ours.lifeOf(living.newOwner("box")))

	longest := ours.newOwner(strings.Repeat("x", 60))
	claim := marker.Claim{Owner: longest, Installation: marker.Digest("a"), PullRequest: 1 << 30}
	read, _ := marker.ReadClaim(claim.String())
	assert.Equal(t, claim, read)
	assert.LessOrEqual(t, len(claim.String()), 255)
}
