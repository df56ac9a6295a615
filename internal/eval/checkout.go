package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"adoagent/internal/proc"
	"adoagent/internal/report"
	"adoagent/internal/safetext"
)

const (
	baseBranch = "base"
	// asCommitted keeps git from converting files, so that the work tree differs from the commit in nothing.
	asCommitted = "* -text !eol -filter -ident !working-tree-encoding\n"

	linesAround  = 60
	maxDiffBytes = 300_000
	maxCodeBytes = 12_000
)

// checkout is a new repository with a case's head and some of its ancestors. It has no later commit and no remote,
// so a reviewer cannot come upon the fix.
type checkout struct {
	dir                string
	env                proc.Env
	title, description string
}

// newCheckout fills an empty folder from a repository's address or path.
func newCheckout(ctx context.Context, dir string, env proc.Env, source string, c commits) (checkout, error) {
	ofAnotherRepository := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}
	env = env.Without(func(name, _ string) bool { return slices.Contains(ofAnotherRepository, name) })
	k := checkout{dir: dir, env: env.With("GIT_TERMINAL_PROMPT", "0")}
	info, base := filepath.Join(dir, ".git", "info"), cmp.Or(c.Base, c.Head+"^")
	if err := errors.Join(
		os.MkdirAll(info, 0o700), os.WriteFile(filepath.Join(info, "attributes"), []byte(asCommitted), 0o600),
	); err != nil {
		return k, err
	}
	if _, err := k.git(ctx, "init", "--quiet", "--template="); err != nil {
		return k, err
	}
	if err := k.fetch(ctx, source, base, c.Head); err != nil {
		return k, err
	}
	_, branchErr := k.git(ctx, "branch", baseBranch, base)
	_, checkoutErr := k.git(ctx, "checkout", "--quiet", "--detach", c.Head)
	message, err := k.git(ctx, "log", "-1", "--no-show-signature", "--format=%s%n%b")
	k.title, k.description, _ = strings.Cut(strings.TrimSpace(message), "\n")
	return k, cmp.Or(branchErr, checkoutErr, err)
}

// fetch takes ever more of head's history until it holds base. It never asks for base itself, which would bring in
// later work if it were no ancestor.
func (k checkout) fetch(ctx context.Context, source, base, head string) error {
	for _, depth := range []string{"2", "100", "10000"} {
		_, err := k.git(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc",
			"--depth", depth, "--", source, head)
		if err != nil {
			return fmt.Errorf("%w; check --from, and the case's repo and head", err)
		}
		if _, err := k.git(ctx, "merge-base", "--is-ancestor", base, head); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%s is no ancestor of the head: give the commit that the change started from as base", base)
}

func (k checkout) git(ctx context.Context, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	err := proc.Run(ctx, proc.Command{Path: "git", Args: args, Dir: k.dir, Env: k.env, Stdout: &stdout, Stderr: &stderr})
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, safetext.Line(stderr.String(), 500))
	}
	return stdout.String(), nil
}

// evidence is what the judge rules on: the change, and the code around each finding.
func (k checkout) evidence(ctx context.Context, findings []report.Finding) (string, error) {
	diff, err := k.git(ctx, "diff", "--no-color", "--no-ext-diff", "--no-textconv", "-U10", baseBranch, "HEAD", "--")
	var text strings.Builder
	text.WriteString(safetext.Tagged("pull_request", k.title+"\n\n"+k.description))
	text.WriteString(safetext.Tagged("diff", safetext.Head(diff, maxDiffBytes)))
	for i, f := range findings {
		text.WriteString(showFinding(i+1, f))
		text.WriteString(safetext.Tagged("code", safetext.Head(k.codeAround(ctx, f), maxCodeBytes)))
	}
	return text.String(), err
}

func (k checkout) codeAround(ctx context.Context, f report.Finding) string {
	commit := "HEAD"
	if f.Removed {
		commit = baseBranch
	}
	content, err := k.git(ctx, "cat-file", "blob", commit+":"+f.File)
	if err != nil {
		return "The commit has no such file."
	}
	var code strings.Builder
	for i, line := range strings.Split(content, "\n") {
		if number := i + 1; number >= f.Line-linesAround && number <= f.EndLine+linesAround {
			fmt.Fprintf(&code, "%d| %s\n", number, line)
		}
	}
	return code.String()
}

// showFinding leaves out the severity, which would only sway the judge.
func showFinding(number int, f report.Finding) string {
	place := fmt.Sprintf("%s:%d", f.File, f.Line)
	if f.Removed {
		place += " (in the old file)"
	}
	return safetext.Tagged(fmt.Sprintf(`finding number="%d"`, number), place+"\n"+f.Title+"\n"+f.Body)
}
