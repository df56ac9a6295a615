package script

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"strings"

	"adoagent/internal/proc"
)

func findShell(env proc.Env) (shell, error) {
	if runtime.GOOS == "windows" {
		if sh, found := gitBash(env); found {
			return sh, nil
		}
	} else if path, err := env.LookPath("bash"); err == nil {
		return bash(path), nil
	}
	for _, name := range []string{"pwsh", "powershell"} {
		if path, err := env.LookPath(name); err == nil {
			return powerShell(path), nil
		}
	}
	if path, err := env.LookPath("cmd.exe"); err == nil && runtime.GOOS == "windows" {
		return cmdShell(path), nil
	}
	return shell{}, errors.New("run commands: no bash, PowerShell or cmd is on PATH; install bash on the agent")
}

// gitBash looks in Git's own folder, because the bash on a Windows PATH is often the WSL stub.
func gitBash(env proc.Env) (shell, bool) {
	var roots []string
	if git, err := env.LookPath("git"); err == nil {
		// git is in cmd, bin or mingw64\bin.
		roots = append(roots, filepath.Join(git, "..", ".."), filepath.Join(git, "..", "..", ".."))
	}
	for _, root := range append(roots, filepath.Join(env.Get("ProgramFiles"), "Git")) {
		path, bashErr := env.LookPath(filepath.Join(root, "bin", "bash.exe"))
		cygpath, cygpathErr := env.LookPath(filepath.Join(root, "usr", "bin", "cygpath.exe"))
		if !filepath.IsAbs(root) || bashErr != nil || cygpathErr != nil {
			continue
		}
		sh := bash(path)
		sh.nativePath = func(ctx context.Context, value string) (string, error) {
			var out strings.Builder
			args := []string{"-w", "-p", "--", value}
			err := proc.Run(ctx, proc.Command{Path: cygpath, Args: args, Env: env, Stdout: &out})
			return strings.TrimRight(out.String(), "\r\n"), err
		}
		return sh, true
	}
	return shell{}, false
}
