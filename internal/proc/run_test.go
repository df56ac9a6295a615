package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestMain lets the test binary stand in for other programs, on any system.
func TestMain(m *testing.M) {
	switch os.Getenv("PROC_ROLE") {
	case "":
		os.Exit(m.Run())
	case "fail":
		os.Exit(3)
	case "env":
		fmt.Println(os.Environ())
	case "cat":
		_, _ = io.Copy(os.Stdout, os.Stdin)
	case "serve":
		serve()
	case "start":
		startServer()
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
	}
}

// serve prints a loopback address, and holds it for a minute.
func serve() {
	if listener, err := net.Listen("tcp", "127.0.0.1:0"); err == nil {
		fmt.Println(listener.Addr())
		time.Sleep(time.Minute)
		_ = listener.Close()
	}
}

// startServer leaves a server behind, and prints its address. With an argument, it then stays.
func startServer() {
	c := self("serve")
	child := exec.Command(c.Path)
	child.Env = c.Env
	var address string
	if out, err := child.StdoutPipe(); err == nil && child.Start() == nil {
		_, _ = fmt.Fscanln(out, &address)
	}
	if fmt.Println(address); len(os.Args) > 1 {
		time.Sleep(time.Minute)
	}
}

func assertGone(t *testing.T, address string) {
	require.NotEmpty(t, address)
	assert.Eventually(t, func() bool {
		connection, err := net.Dial("tcp", address)
		return err != nil || connection.Close() != nil
	}, 10*time.Second, 20*time.Millisecond)
}

func shell(text string) Command {
	return Command{Path: "bash", Args: []string{"-c", text}, Env: Env{"PATH=" + os.Getenv("PATH")}}
}

func self(role string, args ...string) Command {
	path, _ := os.Executable()
	return Command{Path: path, Args: args, Env: Env(os.Environ()).With("PROC_ROLE", role)}
}

func capture(t *testing.T, c Command) string {
	var out bytes.Buffer
	c.Stdout, c.Stderr = &out, &out
	require.NoError(t, Run(t.Context(), c))
	return strings.TrimSpace(out.String())
}

func TestAnExitCodeIsAnError(t *testing.T) {
	assert.Equal(t, &ExitError{3}, Run(t.Context(), self("fail")))
}

func TestNothingIsInherited(t *testing.T) {
	c := self("env")
	t.Setenv("JOB_TOKEN", "secret")
	out := capture(t, c)
	assert.Contains(t, out, "PROC_ROLE=env")
	assert.NotContains(t, out, "JOB_TOKEN")
}

func TestBinaryDataPassesWhole(t *testing.T) {
	data := strings.Repeat("a\x00\xff\xffA", 200_000) + "\xff"
	c := self("cat")
	c.Stdin = strings.NewReader(data)
	assert.True(t, data == capture(t, c))
}

func TestFailedInputIsAnError(t *testing.T) {
	broken := errors.New("broken")
	c := self("cat")
	c.Stdin = iotest.ErrReader(broken)
	assert.ErrorIs(t, Run(t.Context(), c), broken)
}

func TestAServerThatWasLeftBehindIsEnded(t *testing.T) {
	c := self("start")
	c.EndStrays = true
	assertGone(t, capture(t, c))
}

func TestCancelEndsAGrandchild(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var address string
	c := self("start", "stay")
	c.Stdout = Lines(func(line string) { address = strings.TrimSpace(line); cancel() })
	assert.ErrorIs(t, Run(ctx, c), context.Canceled)
	assertGone(t, address)
}
