package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// addressWithSecret matches a password in an address. It also matches a long user name without one, which is how
// people paste a personal access token.
var addressWithSecret = regexp.MustCompile(`://(?:[^/@\s]*:[^/@\s]*|[^/@\s]{40,})@`)

// gitFiles is a copy of some of git's own files, such as its configuration and its hooks. It is kept in
// memory, since it may hold a credential.
type gitFiles struct {
	// roots are the files and folders that were copied. Whatever appears in them later is deleted by restore.
	roots []string
	files map[string]gitFile
}

type gitFile struct {
	content []byte
	mode    fs.FileMode
}

// gitFilePaths lists the configuration files, and the other files that tell git what to run and where to look. It
// includes those of submodules.
func gitFilePaths(ctx context.Context, r *Repo) (configs, others []string, err error) {
	gitDirs := []string{r.commonDir, r.gitDir}
	_ = filepath.WalkDir(filepath.Join(r.commonDir, "modules"), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.Name() == "objects" || entry.Name() == "logs" || entry.Name() == "refs":
			return filepath.SkipDir
		case entry.Name() == "HEAD":
			gitDirs = append(gitDirs, filepath.Dir(path))
		}
		return nil
	})
	for _, dir := range slices.Compact(gitDirs) {
		configs = append(configs, filepath.Join(dir, "config"), filepath.Join(dir, "config.worktree"))
		for _, name := range []string{"hooks", "info", "commondir", "objects/info/alternates"} {
			others = append(others, filepath.Join(dir, name))
		}
	}
	if r.gitDir != filepath.Join(r.Dir, ".git") {
		if info, err := os.Lstat(filepath.Join(r.Dir, ".git")); err == nil && !info.IsDir() {
			others = append(others, filepath.Join(r.Dir, ".git"))
		}
	}
	entries, err := r.configuration(ctx)
	for _, entry := range entries {
		if entry.local() && strings.HasPrefix(entry.Name, "include") {
			included := entry.Value
			if !filepath.IsAbs(included) {
				included = filepath.Join(r.commonDir, included)
			}
			configs = append(configs, included)
		}
	}
	return configs, others, err
}

func saveGitFiles(roots []string) (gitFiles, error) {
	saved := gitFiles{roots: roots, files: map[string]gitFile{}}
	return saved, saved.walk(func(path string, now gitFile) error {
		saved.files[path] = now
		return nil
	})
}

func (c gitFiles) walk(visit func(path string, now gitFile) error) error {
	for _, root := range c.roots {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			} else if err != nil || entry.IsDir() {
				return err
			}
			info, err := entry.Info()
			if err != nil {
				return err
			}
			now := gitFile{mode: info.Mode()}
			if info.Mode().IsRegular() {
				now.content, err = os.ReadFile(path)
			} else if target, linkErr := os.Readlink(path); linkErr == nil {
				now.content = []byte(target)
			}
			if err != nil {
				return err
			}
			return visit(path, now)
		})
		if err != nil {
			return fmt.Errorf("guard git's configuration: %w", err)
		}
	}
	return nil
}

// restore undoes every change to the files, without starting git.
func (c gitFiles) restore() error {
	intact := map[string]bool{}
	err := c.walk(func(path string, now gitFile) error {
		if was, known := c.files[path]; known && was.mode == now.mode && bytes.Equal(was.content, now.content) {
			intact[path] = true
			return nil
		}
		return os.Remove(path)
	})
	for path, was := range c.files {
		if !intact[path] {
			err = errors.Join(err, os.RemoveAll(path), os.MkdirAll(filepath.Dir(path), 0o755), was.write(path))
		}
	}
	return err
}

func (f gitFile) write(path string) error {
	if f.mode&fs.ModeSymlink != 0 {
		return os.Symlink(string(f.content), path)
	}
	return errors.Join(os.WriteFile(path, f.content, f.mode.Perm()), os.Chmod(path, f.mode.Perm()))
}

// removeCredentials takes what persistCredentials and earlier steps left out of a configuration file.
func removeCredentials(ctx context.Context, r *Repo, file string) error {
	if _, err := os.Stat(file); err != nil {
		return nil
	}
	entries, err := r.configuration(ctx, "--file", file)
	removed := map[string]bool{}
	for _, entry := range entries {
		var change []string
		isCredential := strings.HasSuffix(entry.Name, ".extraheader") || strings.HasPrefix(entry.Name, "credential.")
		switch {
		case err != nil || removed[entry.Name]:
			continue
		case isCredential || addressWithSecret.MatchString(entry.Name):
			change, removed[entry.Name] = []string{"--unset-all", entry.Name}, true
		case addressWithSecret.MatchString(entry.Value):
			change = []string{"--replace-all", entry.Name, addressWithSecret.ReplaceAllString(entry.Value, "://")}
		default:
			continue
		}
		_, err = r.run(ctx, append([]string{"config", "--file", file}, change...)...)
	}
	return err
}
