package proc

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBackgroundProcessesLiveUntilTheirEnd(t *testing.T) {
	var background Background
	c := shell(`sleep 300 & echo $!; env -i setsid sleep 300 & echo $!; sleep 0.1`)
	c.Background = &background
	pids, bystander := strings.Fields(capture(t, c)), capture(t, shell(`sleep 300 & echo $!`))
	killLater(t, bystander)
	require.Len(t, pids, 2)
	assert.True(t, alive(pids[0]) && alive(pids[1]))

	background.End()
	assert.False(t, alive(pids[0]) || alive(pids[1]))
	assert.True(t, alive(bystander))
}

func TestOrphansAreFoundByTheirEnvironment(t *testing.T) {
	entry := "ORPHAN_" + rand.Text() + "=1"
	c := shell(`sleep 300 & echo $!`)
	bystander := capture(t, c)
	killLater(t, bystander)
	c.Env = append(c.Env, entry)
	orphan := capture(t, c)

	EndOrphans(entry)
	assert.False(t, alive(orphan))
	assert.True(t, alive(bystander))
}
