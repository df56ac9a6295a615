package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func alive(pid string) bool {
	s, err := readStat(pid)
	return err == nil && s[0] != "Z"
}

func killLater(t *testing.T, pid string) {
	n, err := strconv.Atoi(pid)
	require.NoError(t, err)
	t.Cleanup(func() { _ = syscall.Kill(n, syscall.SIGKILL) })
}

func TestASignalIsAnExitCode(t *testing.T) {
	assert.Equal(t, &ExitError{137}, Run(t.Context(), shell("kill -9 $$")))
}

func TestCancelEndsTheTreeAndReturnsTheCause(t *testing.T) {
	cause := errors.New("timed out")
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	var pid string
	c := shell(`trap 'exit 0' TERM; setsid sh -c 'trap "" TERM; echo $$; exec sleep 60' & wait`)
	c.Stdout = Lines(func(line string) { pid = line; cancel(cause) })
	assert.Equal(t, cause, Run(ctx, c))
	assert.False(t, alive(pid))
}

func TestEndStraysEndsOnlyItsOwn(t *testing.T) {
	server := capture(t, shell("sleep 60 & echo $!"))
	killLater(t, server)
	c := shell(`sleep 60 & echo $!; (setsid sleep 60 & echo $!); sleep 0.2; (env -i setsid sleep 60 & echo $!); sleep 0.2`)
	c.EndStrays = true
	strays := strings.Fields(capture(t, c))
	require.Len(t, strays, 3)
	for i, pid := range strays {
		assert.False(t, alive(pid), "stray %d", i)
	}
	assert.True(t, alive(server))
}

func TestWritingServerOutlivesUs(t *testing.T) {
	signal := filepath.Join(t.TempDir(), "go")
	capture(t, self("run", fmt.Sprintf(
		`(for i in {1..500}; do [ -e %[1]s ] && break; sleep 0.02; done; seq 100000 && touch %[1]s.done) &`, signal)))
	require.NoError(t, os.WriteFile(signal, nil, 0o600))
	assert.Eventually(t, func() bool { _, err := os.Stat(signal + ".done"); return err == nil }, 10*time.Second,
		20*time.Millisecond)
}

func TestChildEndsWhenWeAreKilled(t *testing.T) {
	file := filepath.Join(t.TempDir(), "pid")
	require.Equal(t, &ExitError{137}, Run(t.Context(), self("run", "printf $$ >"+file+"; kill -9 $PPID; exec sleep 60")))
	pid, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Eventually(t, func() bool { return !alive(string(pid)) }, 10*time.Second, 20*time.Millisecond)
}

func TestHideEnvironment(t *testing.T) {
	c := self("hide")
	c.Env = Env{"PROC_ROLE=hide"}
	assert.Equal(t, `<nil> "" hide`, capture(t, c))
}

func BenchmarkRun(b *testing.B) {
	for b.Loop() {
		require.NoError(b, Run(b.Context(), Command{Path: "/bin/true", Stdout: &bytes.Buffer{}, Stderr: &bytes.Buffer{}}))
	}
}
