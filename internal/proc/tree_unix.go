//go:build linux || darwin

package proc

import (
	"crypto/rand"
	mathrand "math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

const (
	gracePeriod  = 2 * time.Second
	pollInterval = 20 * time.Millisecond
)

// tree is a command and all that it started. A process belongs to it by its
// session, by an inherited tag, or by descent from a member.
type tree struct {
	leader int    // zero once its id may be another process's
	tag    string // an environment entry
	stamp  uint64 // see start
	// known are members that may have lost their tag.
	known []identity
	// includesOlder is set when the members may be older than this process.
	includesOlder bool
}

// process is a live process. Its start time tells it from a later one with the same id.
type process struct {
	identity
	parent, session int
}

type identity struct {
	pid     int
	started int64
}

func startTree(cmd *exec.Cmd, _ bool) (*tree, error) {
	t := &tree{tag: "ADOAGENT_RUN_" + rand.Text() + "=1", stamp: 1<<62 | mathrand.Uint64()>>2}
	cmd.Env = append(cmd.Env, t.tag)
	cmd.SysProcAttr = childAttributes()
	if err := start(cmd, t.stamp); err != nil {
		return nil, err
	}
	t.leader = cmd.Process.Pid
	return t, nil
}

func (t *tree) release() {}

// forgetLeader is for a tree whose command has exited. It notes the members, and then forgets the
// command's process id, which the system may hand out again.
func (t *tree) forgetLeader() { t.known, t.leader = t.members(nil), 0 }

// EndOrphans ends the processes whose environment has this NAME=value entry, with all that they started.
// It is for those of a program that was killed, so the entry must be unique to that program.
func EndOrphans(entry string) {
	// If we have the entry ourselves, one of those processes started us, and we would end ourselves too.
	if !slices.Contains(os.Environ(), entry) {
		(&tree{tag: entry, includesOlder: true}).end()
	}
}

// end sends SIGTERM to each member, and SIGKILL to those that outlast the grace period.
func (t *tree) end() {
	seen := map[identity]bool{}
	for start := time.Now(); time.Since(start) < 2*gracePeriod; time.Sleep(pollInterval) {
		members := t.members(seen)
		if len(members) == 0 {
			break
		}
		for _, member := range members {
			if time.Since(start) >= gracePeriod {
				_ = syscall.Kill(member.pid, syscall.SIGKILL)
			} else if !seen[member] {
				_ = syscall.Kill(member.pid, syscall.SIGTERM)
			}
			seen[member] = true
		}
	}
	// The group can be reached even where processes cannot be listed.
	if t.leader != 0 {
		_ = syscall.Kill(-t.leader, syscall.SIGKILL)
	}
}

func (t *tree) members(seen map[identity]bool) []identity {
	var members []identity
	outsiders := map[int][]identity{} // by parent
	for _, p := range listProcesses(t.includesOlder) {
		inSession := t.leader != 0 && p.session == t.leader
		if inSession || seen[p.identity] || slices.Contains(t.known, p.identity) || t.tagged(p.pid) {
			members = append(members, p.identity)
		} else {
			outsiders[p.parent] = append(outsiders[p.parent], p.identity)
		}
	}
	for i := 0; i < len(members); i++ {
		members = append(members, outsiders[members[i].pid]...)
	}
	return members
}

func exitCode(exit *exec.ExitError) int {
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return exit.ExitCode()
}

func drainCommand() *exec.Cmd {
	return &exec.Cmd{Path: "/bin/cat", Dir: "/", Env: []string{}, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
}
