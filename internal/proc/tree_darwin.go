package proc

import (
	"bytes"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

const zombie = 5 // SZOMB in sys/proc.h

func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// start gives no stamp, since macOS cannot read another process's limits.
func start(cmd *exec.Cmd, _ uint64) error { return cmd.Start() }

func (t *tree) tagged(pid int) bool {
	argsAndEnvironment, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(argsAndEnvironment, []byte(t.tag))
}

func listProcesses(bool) []process {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var list []process
	for i := range all {
		p := &all[i]
		pid := int(p.Proc.P_pid)
		if pid == 0 || p.Proc.P_stat == zombie {
			continue
		}
		session, _ := unix.Getsid(pid)
		list = append(list, process{identity{pid, p.Proc.P_starttime.Nano()}, int(p.Eproc.Ppid), session})
	}
	return list
}
