// Package proc runs child processes, and ends them with all that they started.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
)

// Command describes one child process.
type Command struct {
	Path string // a bare name is looked up on Env's PATH
	Args []string
	Dir  string
	Env  Env // nothing else is inherited, even when this is nil

	Stdin io.Reader
	// Stdout and Stderr are written concurrently, unless they are the same
	// writer, and never after Run returns. A write error ends the command.
	Stdout, Stderr io.Writer

	// EndStrays also ends what the command started when it exits by itself.
	// Otherwise those processes live on, and their later output is discarded.
	EndStrays bool
	// Background, if set, takes over the processes that live on.
	Background *Background
}

// ExitError is a non-zero exit. Death by a signal is 128 plus its number, as in a shell.
type ExitError struct{ Code int }

func (e *ExitError) Error() string { return fmt.Sprintf("exit code %d", e.Code) }

// Run runs the command to its end. When ctx is cancelled it ends the whole
// process tree and returns the cause, whatever the exit code.
func Run(ctx context.Context, c Command) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	path := c.Path
	if filepath.Base(path) == path {
		var err error
		if path, err = c.Env.LookPath(path); err != nil {
			return err
		}
	}
	cmd := &exec.Cmd{Path: path, Args: append([]string{path}, c.Args...), Dir: c.Dir, Env: append(Env{}, c.Env...)}

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	err := supervise(ctx, cmd, c, fail)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &ExitError{Code: exitCode(exit)}
	}
	if err != nil {
		return fmt.Errorf("run %s: %w", filepath.Base(path), err)
	}
	return nil
}

func supervise(ctx context.Context, cmd *exec.Cmd, c Command, fail func(error)) error {
	if c.Stdout != nil {
		out, err := newOutput(c.Stdout, fail)
		if err != nil {
			return err
		}
		defer out.finish()
		cmd.Stdout = out.writeEnd
	}
	sameWriter := c.Stderr != nil && reflect.ValueOf(c.Stderr).Comparable() && c.Stderr == c.Stdout
	if sameWriter {
		cmd.Stderr = cmd.Stdout
	} else if c.Stderr != nil {
		out, err := newOutput(c.Stderr, fail)
		if err != nil {
			return err
		}
		defer out.finish()
		cmd.Stderr = out.writeEnd
	}
	var stdin io.WriteCloser
	if c.Stdin != nil {
		var err error
		if stdin, err = cmd.StdinPipe(); err != nil {
			return err
		}
	}

	// Linux sends the parent-death signal when the starting thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	processes, err := startTree(cmd, c.EndStrays || c.Background != nil)
	if err != nil {
		return err
	}
	if c.Background != nil {
		defer c.Background.keep(processes)
	} else {
		defer processes.release()
	}
	if stdin != nil {
		go feed(stdin, c.Stdin, fail)
	}

	ended := make(chan struct{})
	stopWatching := context.AfterFunc(ctx, func() {
		processes.end()
		close(ended)
	})
	err = cmd.Wait()
	if !stopWatching() {
		<-ended
	} else if c.EndStrays {
		processes.end()
	}
	return err
}

// feed copies the input to the command, which may stop reading it. If our own read fails, the command
// is ended, so that it does not take part of the input for the whole.
func feed(stdin io.WriteCloser, from io.Reader, fail func(error)) {
	defer func() { _ = stdin.Close() }()
	buffer := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buffer)
		if _, err := stdin.Write(buffer[:n]); err != nil || errors.Is(readErr, io.EOF) {
			return
		}
		if readErr != nil {
			fail(fmt.Errorf("read a command's input: %w", readErr))
			return
		}
	}
}
