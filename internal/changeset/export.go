package changeset

import (
	"context"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"adoagent/internal/config"
	"adoagent/internal/git"
	"adoagent/internal/safetext"
)

var (
	instructionFile = regexp.MustCompile(`(?i)(^|/)((AGENTS|CLAUDE(\.local)?|GEMINI)\.md|` +
		`\.github/(copilot-instructions\.md|instructions/.*))$`)
	// agentSetup matches the other files that the Copilot CLI loads. A review needs them from neither branch.
	agentSetup = regexp.MustCompile(`(?i)(^|/)(\.git|\.claude|\.agents|\.copilot|\.mcp\.json|` +
		`\.github/(agents|skills|hooks|prompts|copilot|extensions|(mcp|lsp)\.json))(/|$)`)
)

// Export writes what the model may read of the head commit into a folder, for a reviewer that
// brings its own tools. The instruction files are the target branch's.
func (c *Change) Export(ctx context.Context, dir string, settings config.Review, secrets *safetext.Secrets) error {
	entries, err := c.filesToExport(ctx, settings)
	if err != nil {
		return fmt.Errorf("export the commit: %w", err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return fmt.Errorf("export the commit: %w", err)
	}
	defer root.Close()
	_, err = scanText(ctx, c.Store, entries, func(name, text string) bool {
		if instructionFile.MatchString(name) {
			text = withoutImports(text)
		}
		// A file whose name this file system cannot hold is left out, which costs only context. No file is written
		// twice, so a name that differs only in letter case cannot replace an instruction file.
		if root.MkdirAll(path.Dir(name), 0o700) == nil {
			if file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
				_, _ = file.WriteString(secrets.Mask(text))
				_ = file.Close()
			}
		}
		return true
	})
	return err
}

// withoutImports makes code of each @path, which would load the pull request's own version of that file as rules. The
// prompt has the target branch's.
func withoutImports(text string) string {
	var out strings.Builder
	done := 0
	for _, span := range ruleImportsIn(text) {
		out.WriteString(text[done:span[0]] + "`" + text[span[0]:span[1]] + "`")
		done = span[1]
	}
	return out.String() + text[done:]
}

// instructionFiles lists those of the target branch. A link has the content of the file that it leads to.
func (c *Change) instructionFiles(ctx context.Context, settings config.Review) (found []git.Entry, err error) {
	entries, err := c.Store.Entries(ctx, c.Target)
	files := c.ruleFiles(settings)
	for _, entry := range entries {
		if !instructionFile.MatchString(entry.Path) || settings.Excludes(entry.Path) {
			continue
		}
		// Rules says so when a link that bears on the change cannot be followed.
		if file, err := files.follow(ctx, entry); err == nil && file.Mode != git.ModeSubmodule {
			found = append(found, git.Entry{Path: entry.Path, Mode: file.Mode, Blob: file.Blob})
		}
	}
	return found, err
}

// filesToExport lists the target branch's instruction files, and then the other files of the head commit.
func (c *Change) filesToExport(ctx context.Context, settings config.Review) ([]git.Entry, error) {
	entries, err := c.instructionFiles(ctx, settings)
	if err != nil {
		return nil, err
	}
	if settings.RepositoryContext {
		readable, err := readableFiles(ctx, c.Range, settings)
		if err != nil {
			return nil, err
		}
		isInstruction := func(entry git.Entry) bool { return instructionFile.MatchString(entry.Path) }
		entries = append(entries, slices.DeleteFunc(readable, isInstruction)...)
	}
	return slices.DeleteFunc(entries, func(entry git.Entry) bool { return agentSetup.MatchString(entry.Path) }), nil
}
