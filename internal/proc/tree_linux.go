package proc

import (
	"bytes"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Fields of /proc/PID/stat, numbered as in proc_pid_stat(5).
const (
	statState    = 3
	statParent   = 4
	statSession  = 6
	statStarted  = 22
	statEnvStart = 50
	statEnvEnd   = 51
)

type stat []string

func readStat(pid string) (stat, error) {
	data, err := os.ReadFile("/proc/" + pid + "/stat")
	// The second field is the program's name, which may hold spaces and brackets.
	return strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:])), err
}

func (s stat) number(field int) int64 {
	if field-statState >= len(s) {
		return 0
	}
	n, _ := strconv.ParseInt(s[field-statState], 10, 64)
	return n
}

func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}

// starting guards this process's file lock limit, which the next child inherits.
var starting sync.Mutex //nolint:gochecknoglobals // The limit is the whole process's.

// start gives a child a stamp, unless that is zero. The stamp is its file lock limit, which is inherited but no longer
// enforced, and so finds daemons that clear or overwrite their environment. The child must be born with it, since it
// may fork at once.
func start(cmd *exec.Cmd, stamp uint64) error {
	starting.Lock()
	defer starting.Unlock()
	var before unix.Rlimit
	limit := unix.Rlimit{Cur: stamp, Max: unix.RLIM_INFINITY}
	if stamp != 0 && unix.Prlimit(0, unix.RLIMIT_LOCKS, &limit, &before) == nil {
		defer func() { _ = unix.Setrlimit(unix.RLIMIT_LOCKS, &before) }() // It was valid a moment ago.
	}
	return cmd.Start()
}

func (t *tree) tagged(pid int) bool {
	var limit unix.Rlimit
	if t.stamp != 0 && unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && limit.Cur == t.stamp {
		return true
	}
	environment, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return bytes.Contains(environment, []byte(t.tag))
}

// listProcesses can leave out processes older than ours, which no command of ours has started.
func listProcesses(withOlder bool) []process {
	var since int64
	if !withOlder {
		self, _ := readStat("self")
		since = self.number(statStarted)
	}
	entries, _ := os.ReadDir("/proc")
	var list []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		s, err := readStat(entry.Name())
		if err != nil || len(s) == 0 || s[0] == "Z" || s.number(statStarted) < since {
			continue
		}
		list = append(list, process{
			identity: identity{pid, s.number(statStarted)},
			parent:   int(s.number(statParent)), session: int(s.number(statSession)),
		})
	}
	return list
}
