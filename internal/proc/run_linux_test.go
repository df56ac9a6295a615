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
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestMain lets the test binary stand in for adoagent, where a test needs it to exit or be killed.
func TestMain(m *testing.M) {
	switch os.Getenv("PROC_ROLE") {
	case "run":
		c := shell(os.Args[1])
		c.Stdout = os.Stdout
		if Run(context.Background(), c) != nil {
			os.Exit(1)
		}
	case "hide":
		err := HideEnvironment()
		block, _ := os.ReadFile("/proc/self/environ")
		fmt.Printf("%v %q %s", err, bytes.Trim(block, "\x00"), os.Getenv("PROC_ROLE"))
	default:
		os.Exit(m.Run())
	}
}

func shell(text string) Command {
	return Command{Path: "bash", Args: []string{"-c", text}, Env: Env{"PATH=" + os.Getenv("PATH")}}
}

func self(role string, args ...string) Command {
	return Command{Path: "/proc/self/exe", Args: args, Env: Env(os.Environ()).With("PROC_ROLE", role)}
}

func capture(t *testing.T, c Command) string {
	var out bytes.Buffer
	c.Stdout, c.Stderr = &out, &out
	require.NoError(t, Run(t.Context(), c))
	return strings.TrimSpace(out.String())
}

func alive(pid string) bool {
	s, err := readStat(pid)
	return err == nil && s[0] != "Z"
}

func killLater(t *testing.T, pid string) {
	n, err := strconv.Atoi(pid)
	require.NoError(t, err)
	t.Cleanup(func() { _ = syscall.Kill(n, syscall.SIGKILL) })
}

func TestExitCodes(t *testing.T) {
	assert.Equal(t, &ExitError{3}, Run(t.Context(), shell("exit 3")))
	assert.Equal(t, &ExitError{137}, Run(t.Context(), shell("kill -9 $$")))
}

func TestNothingIsInherited(t *testing.T) {
	t.Setenv("JOB_TOKEN", "secret")
	assert.NotContains(t, capture(t, Command{Path: "/usr/bin/env"}), "JOB_TOKEN")
}

func TestBinaryDataPassesWhole(t *testing.T) {
	data := strings.Repeat("a\x00\xff\xffA", 200_000) + "\xff"
	c := shell("cat")
	c.Stdin = strings.NewReader(data)
	assert.True(t, data == capture(t, c))
}

func TestFailedInputIsAnError(t *testing.T) {
	broken := errors.New("broken")
	c := shell("cat")
	c.Stdin = iotest.ErrReader(broken)
	assert.ErrorIs(t, Run(t.Context(), c), broken)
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
