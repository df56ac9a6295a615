package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"adoagent/internal/config"
	"adoagent/internal/diff"
	"adoagent/internal/git"
)

// The limits of a change.
const (
	maxFiles     = 50_000
	maxFileBytes = 4 << 20
	// maxOpenedBytes is for a file of which only a part is read: a notebook's cells, or a generator's banner.
	maxOpenedBytes = 64 << 20
	// maxFileLines bounds the work for one finding, which passes over every line.
	maxFileLines = 200_000
	maxLineUnits = 5_000
	// maxChangeBytes is for all diffs together: some sixteen million tokens.
	maxChangeBytes = 64 << 20
	contextLines   = 5
)

const markedReason = "generated (linguist-generated)"

// Range names a change in a store.
type Range struct {
	Store      *git.Store
	Base, Head string
	// Target is the tip of the branch to merge into. Its rules are not the change's to rewrite.
	Target string
}

// Change is the files that differ between a merge base and a tip.
type Change struct {
	Range
	Files []*File

	byPath, byOldPath map[string]*File
	// whole caches all lines of the files that findings point to.
	whole sync.Map

	listed  sync.Once
	tree    []git.Entry
	treeErr error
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
	// Omission says why the model sees none of the file, or not all.
	Omission string
	// Skipped files are not shown at all. Limited ones hold text that a limit kept out.
	Skipped, Limited bool
	// CalledGenerated is set for a skipped file that is too large to review, and that only this change
	// calls generated.
	CalledGenerated bool

	// altered names the declarations that the change touches.
	altered []string
	// shownWhole is set when Lines are the file, and not a diff.
	shownWhole bool
}

// Load reads a change, and decides what the model sees of each file.
func Load(ctx context.Context, r Range, settings config.Review) (*Change, error) {
	changes, err := r.Store.Changes(ctx, r.Base, r.Head)
	if err != nil {
		return nil, err
	}
	if len(changes) > maxFiles {
		return nil, fmt.Errorf("the change has %d files, and the limit is %d: split the pull request", len(changes), maxFiles)
	}
	c := &Change{Range: r, byPath: map[string]*File{}, byOldPath: map[string]*File{}}
	var paths []string
	for _, change := range changes {
		if change.New.Path != "" && settings.Excludes(change.Old.Path) && !settings.Excludes(change.New.Path) {
			change.Old = git.Entry{}
		}
		file := &File{FileChange: change, Path: pathOf(change)}
		c.Files, paths = append(c.Files, file), append(paths, file.Path)
		c.byPath[file.Path], c.byOldPath[change.Old.Path] = file, file
	}
	delete(c.byOldPath, "")
	origins, err := readOrigins(ctx, r, paths)
	if err != nil {
		return nil, err
	}
	total := 0
	for _, file := range c.Files {
		if reason := skipReason(file.Path, false, settings); reason != "" {
			file.skip(reason, false)
		} else if err := c.load(ctx, file, origins, settings, total <= maxChangeBytes); err != nil {
			return nil, fmt.Errorf("read %s: %w", file.Path, err)
		}
		total += size(file.Lines)
	}
	return c, context.Cause(ctx)
}

// load reads a file unless it is generated. The change's own word for that only excuses a file that is
// too large to read.
func (c *Change) load(ctx context.Context, file *File, origins *origins, settings config.Review, hasRoom bool) error {
	origin, err := origins.of(ctx, file)
	switch {
	case err != nil:
	case origin == markedGenerated:
		file.skip(markedReason, false)
	case origin == knownGenerated:
		file.skip("generated", false)
	case !hasRoom:
		file.skip("past the limit of 64 MiB for all diffs", true)
	default:
		err = c.read(ctx, file, settings)
	}
	if origin == calledGenerated && file.Limited {
		file.skip("too large to review, and called generated only by this change", false)
		file.CalledGenerated, file.Lines, file.altered = true, nil, nil
	}
	return err
}

func pathOf(change git.FileChange) string { return cmp.Or(change.New.Path, change.Old.Path) }

func (f *File) skip(reason string, limited bool) {
	f.Omission, f.Skipped, f.Limited = reason, true, limited
}

func skipReason(name string, generated bool, settings config.Review) string {
	lockFiles := []string{
		"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "bun.lockb", "go.sum", "go.work.sum", "packages.lock.json",
		"package.resolved", ".terraform.lock.hcl",
	}
	switch base := strings.ToLower(path.Base(name)); {
	case settings.Excludes(name):
		return "matches excludePaths"
	case !settings.Includes(name):
		return "outside includePaths"
	case generated:
		return markedReason
	case slices.Contains(lockFiles, base) || path.Ext(base) == ".lock" || path.Ext(base) == ".lockfile":
		return "lock file"
	}
	return ""
}

func (c *Change) read(ctx context.Context, file *File, settings config.Review) error {
	file.Notes = describe(file.FileChange)
	if file.Old.Blob == file.New.Blob && settings.Mode != config.PerFile {
		return nil
	}
	lines, err := c.compare(ctx, file.FileChange)
	if reason := whyUnread(err); reason != "" {
		file.skip(reason, !errors.Is(err, errBinary))
		return nil
	} else if err != nil {
		return err
	}
	unchanged := "only line ends or encoding changed"
	if isNotebook(file.Path) {
		file.Notes = append(file.Notes, "a notebook's cells, without their outputs")
		unchanged = "no cell's source changed"
	}
	lines = diff.Visible(lines)
	if settings.RepositoryContext && file.Old.Blob != "" {
		file.altered = altered(lines)
	}
	if file.shownWhole = settings.Mode == config.PerFile && !settings.ChangesOnly; file.shownWhole {
		file.Lines = slices.DeleteFunc(lines, func(line diff.Line) bool { return line.Op == diff.Removed })
	} else {
		file.Lines = diff.Around(lines, contextLines, diff.Changed)
		if len(file.Lines) == 0 && file.Old.Blob != "" && file.New.Blob != "" && len(lines) > 0 {
			file.Notes = append(file.Notes, unchanged)
		}
	}
	file.cut(settings.MaxFileLines)
	if slices.ContainsFunc(file.Lines, func(line diff.Line) bool { return !utf8.ValidString(line.Text) }) {
		file.omit("in a legacy code page, so that letters outside ASCII could not be decoded", false)
	}
	return nil
}

func describe(change git.FileChange) (notes []string) {
	before, after := change.Old, change.New
	switch {
	case before.Path == "":
		notes = append(notes, "added")
	case after.Path == "":
		notes = append(notes, "deleted")
	case before.Path != after.Path:
		notes = append(notes, "renamed from "+before.Path)
	}
	if before.Mode != after.Mode && before.Mode != "" && after.Mode != "" {
		notes = append(notes, "mode changed from "+before.Mode+" to "+after.Mode)
	}
	switch cmp.Or(after.Mode, before.Mode) {
	case git.ModeLink:
		notes = append(notes, "symbolic link")
	case git.ModeSubmodule:
		notes = append(notes, "submodule")
	}
	return notes
}
