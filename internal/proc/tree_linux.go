package proc

import (
	"bytes"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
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

// stampProcess puts a random number in the file lock limit, which is inherited
// but no longer enforced. It finds daemons that clear or overwrite their
// environment. It returns 0 where the limit cannot be set.
func stampProcess(pid int) uint64 {
	stamp := 1<<62 | rand.Uint64()>>2
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: stamp, Max: unix.RLIM_INFINITY}, nil) != nil {
		return 0
	}
	return stamp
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
