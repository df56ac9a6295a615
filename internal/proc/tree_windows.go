package proc

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// tree is a job object that holds a command and all that it started.
type tree struct{ job windows.Handle }

func startTree(cmd *exec.Cmd, endStrays bool) (*tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("create a job object: %w", err)
	}
	t := &tree{job}
	// Suspended, so that it starts nothing before it is in the job.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP}
	if err := cmd.Start(); err != nil {
		t.release()
		return nil, err
	}
	if err := t.adopt(cmd.Process.Pid, endStrays); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		t.release()
		return nil, fmt.Errorf("put the process in a job object: %w", err)
	}
	return t, nil
}

func (t *tree) adopt(pid int, endWithUs bool) error {
	if endWithUs {
		var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
		limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
		if _, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
			uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
			return err
		}
	}
	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME
	process, err := windows.OpenProcess(access, false, uint32(pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if err := windows.AssignProcessToJobObject(t.job, process); err != nil {
		return err
	}
	// os/exec has closed the thread handle that ResumeThread would need.
	resume := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")
	if status, _, _ := resume.Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

func (t *tree) release() { _ = windows.CloseHandle(t.job) }

// forgetLeader has nothing to do, since the job object holds the members.
func (t *tree) forgetLeader() {}

// EndOrphans has nothing to do, since the job objects of a program that was killed have ended their processes.
func EndOrphans(string) {}

// end waits for the processes to go, as their open files would block a rollback.
func (t *tree) end() {
	_ = windows.TerminateJobObject(t.job, 1)
	for start := time.Now(); time.Since(start) < 2*time.Second; time.Sleep(20 * time.Millisecond) {
		var accounting struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
			_            [4]int64
			_, _, active uint32
			_            uint32
		}
		err := windows.QueryInformationJobObject(t.job, windows.JobObjectBasicAccountingInformation,
			uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil)
		if err != nil || accounting.active == 0 {
			return
		}
	}
}

func exitCode(exit *exec.ExitError) int { return exit.ExitCode() }

// start gives no stamp, since a job object holds a tree together.
func start(cmd *exec.Cmd, _ uint64) error { return cmd.Start() }

func drainCommand() *exec.Cmd {
	system, _ := windows.GetSystemDirectory()
	return &exec.Cmd{
		Path: filepath.Join(system, "findstr.exe"), Args: []string{"findstr", "^"}, Dir: system, Env: []string{},
		SysProcAttr: &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS},
	}
}
