package changeset

import (
	"context"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"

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

// filesToExport lists the target branch's instruction files, and then the other files of the head commit.
func (c *Change) filesToExport(ctx context.Context, settings config.Review) ([]git.Entry, error) {
	entries, err := c.Store.Files(ctx, c.Target)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry git.Entry) bool {
		return !instructionFile.MatchString(entry.Path) || settings.Excludes(entry.Path)
	})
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
