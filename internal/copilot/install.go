package copilot

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"adoagent/internal/proc"
	"adoagent/internal/transport"
)

const (
	npmPackage    = "@github/copilot"
	stagingPrefix = "installing-"
	npmTimeout    = 10 * time.Minute
)

// cached returns the version from the cache, installing it first if need be.
// An install is renamed into place whole, so a killed or concurrent one does no harm.
func (in Install) cached(ctx context.Context, version string) (CLI, error) {
	root, err := in.cacheRoot()
	if err != nil {
		return CLI{}, err
	}
	home := filepath.Join(root, version+"-"+runtime.GOOS+"-"+runtime.GOARCH)
	if cli, found := nativeBeside(launcherIn(home)); found {
		return cli, nil
	}
	staging, err := newStaging(root)
	if err != nil {
		return CLI{}, err
	}
	defer func() { _ = os.RemoveAll(staging) }()

	in.OnProgress("Installing Copilot CLI " + version + " with npm")
	err = in.npm(ctx, staging, nil,
		"install", "--ignore-scripts", "--include=optional", "--no-audit", "--no-fund", npmPackage+"@"+version)
	if err != nil {
		return CLI{}, fmt.Errorf("install Copilot CLI %s: %w", version, err)
	}
	if _, found := nativeBeside(launcherIn(staging)); !found {
		return CLI{}, fmt.Errorf("install Copilot CLI %s: npm fetched no executable for %s/%s; "+
			"check that the registry serves the %s-* platform packages",
			version, runtime.GOOS, runtime.GOARCH, npmPackage)
	}
	err = moveIntoCache(ctx, staging, home)
	if cli, found := nativeBeside(launcherIn(home)); found {
		return cli, nil
	}
	return CLI{}, fmt.Errorf("install Copilot CLI %s: %w; delete %s and run again", version, err, home)
}

// moveIntoCache keeps trying for some seconds, since a virus scanner holds new files open on Windows.
func moveIntoCache(ctx context.Context, staging, home string) (err error) {
	const attempts = 8
	for attempt := range attempts {
		if err = os.Rename(staging, home); err == nil {
			return nil
		} else if _, found := nativeBeside(launcherIn(home)); found {
			return nil // Another run was quicker.
		}
		_ = os.RemoveAll(home) // Whatever is there has been damaged.
		if attempt > 0 && transport.Sleep(ctx, transport.Backoff(attempt-1)) != nil {
			break
		}
	}
	return err
}

func (in Install) latestVersion(ctx context.Context) (string, error) {
	root, err := in.cacheRoot()
	if err != nil {
		return "", err
	}
	staging, err := newStaging(root)
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	var out strings.Builder
	if err := in.npm(ctx, staging, &out, "view", "--json=false", npmPackage+"@latest", "version"); err != nil {
		return "", fmt.Errorf("look up the latest Copilot CLI: %w", err)
	}
	version := strings.TrimSpace(out.String())
	if !isVersion(version) {
		return "", fmt.Errorf("look up the latest Copilot CLI: npm answered %q; set copilotVersion to an exact version",
			version)
	}
	return version, nil
}

func (in Install) cacheRoot() (string, error) {
	dir := in.CacheDir
	if dir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("find a folder for the Copilot CLI: %w", err)
		}
		dir = filepath.Join(user, "adoagent")
	}
	return filepath.Abs(filepath.Join(dir, "copilot-cli"))
}

// newStaging makes an empty folder, and clears away those of runs killed long ago.
func newStaging(root string) (string, error) {
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && strings.HasPrefix(entry.Name(), stagingPrefix) && time.Since(info.ModTime()) > 6*npmTimeout {
			_ = os.RemoveAll(filepath.Join(root, entry.Name()))
		}
	}
	var staging string
	err := os.MkdirAll(root, 0o755)
	if err == nil {
		staging, err = os.MkdirTemp(root, stagingPrefix)
	}
	if err == nil {
		err = os.Chmod(staging, 0o755) // container jobs share the cache under other users
	}
	if err != nil {
		return "", fmt.Errorf("prepare the Copilot CLI's cache: %w; make it writable, or put copilot on PATH", err)
	}
	return staging, nil
}

// npm runs with dir as its project, so that no .npmrc of a checkout chooses the registry.
func (in Install) npm(ctx context.Context, dir string, stdout io.Writer, args ...string) error {
	path, err := in.Env.LookPath("npm")
	if err != nil {
		return fmt.Errorf("%w; add a UseNode@1 step before this one, or put copilot on PATH", err)
	}
	limited, cancel := context.WithTimeoutCause(ctx, npmTimeout, fmt.Errorf("it did not finish within %s", npmTimeout))
	defer cancel()
	var errorOutput lastLines
	stderr := proc.Lines(errorOutput.add)
	if stdout == nil {
		stdout = stderr
	}
	err = proc.Run(limited, proc.Command{
		Path: path, Args: append(args, "--prefix=.", "--global=false", "--no-update-notifier", "--loglevel=error"),
		Dir: dir, Env: in.Env, Stdout: stdout, Stderr: stderr, EndStrays: true,
	})
	_ = stderr.Close()
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("npm: %w: %s; "+
			"check copilotVersion and the agent's npm registry and proxy, or put copilot on PATH", err, errorOutput)
	}
	return err
}
