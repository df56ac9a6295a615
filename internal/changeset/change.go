// Package changeset reads a change and its surroundings from git: the changed files and their lines, the places of
// findings, the uses of changed declarations, and the repository's rules. It knows no model and no Azure DevOps.
package changeset

import (
	"cmp"
	"context"
	"sync"

	"adoagent/internal/diff"
	"adoagent/internal/finding"
	"adoagent/internal/git"
)

// Range names a change in a store.
type Range struct {
	Store      *git.Store
	Base, Head string
	// Target is the tip of the branch to merge into. Rules are read from there, so that a change cannot rewrite them.
	Target string
}

// Change is the files that differ between a merge base and a tip.
type Change struct {
	Range
	Files []*File

	byPath, byOldPath map[string]*File
	// comparisons caches all lines of the files that findings point to, by path.
	comparisons sync.Map
}

// File is a changed file.
type File struct {
	git.FileChange
	// Path is the new path, or the old one of a deleted file.
	Path string
	// Notes say what happened to the file besides its lines.
	Notes []string
	// Lines are the changed lines with some context.
	Lines []diff.Line
	// Altered are the declarations that the change touches.
	Altered []Declaration
	// Omission says why the model sees none of the file, or not all.
	Omission string
	// Skipped files are not shown at all. Limited ones hold text that a limit kept out.
	Skipped, Limited bool
	// CalledGenerated is set for a skipped file that is too large to review, and that only this change
	// calls generated.
	CalledGenerated bool

	// shownWhole is set when Lines are the file, and not a diff.
	shownWhole bool
}

// Has reports whether the change has a file whose Path is this one.
func (c *Change) Has(path string) bool { return c.byPath[path] != nil }

// fileNamed finds a changed file by its new path or its old one. It returns nil if there is none.
func (c *Change) fileNamed(path string) *File { return cmp.Or(c.byPath[path], c.byOldPath[path]) }

// Code gives a finding's lines with some around them. For a finding on a whole file, it gives the start of the diff.
func (c *Change) Code(ctx context.Context, f finding.Finding, around int) []diff.Line {
	file := c.byPath[f.Place.Path]
	if file == nil || file.Skipped {
		return nil
	}
	if f.Place.Line == 0 {
		return file.Lines[:min(len(file.Lines), 2*around)]
	}
	return diff.Around(c.allLines(ctx, file), around, func(line diff.Line) bool {
		number, onSide := line.New, line.Op != diff.Removed
		if f.Place.Left {
			number, onSide = line.Old, line.Op != diff.Added
		}
		return onSide && f.Place.Line <= number && number < f.Place.Line+f.Place.Lines
	})
}

// allLines is the whole comparison of a file. It is empty for one that is not text.
func (c *Change) allLines(ctx context.Context, file *File) []diff.Line {
	if cached, found := c.comparisons.Load(file.Path); found {
		return cached.([]diff.Line)
	}
	lines, _ := compare(ctx, c.Store, file.FileChange)
	c.comparisons.Store(file.Path, lines)
	return lines
}

func pathOf(change git.FileChange) string { return cmp.Or(change.New.Path, change.Old.Path) }
