package changeset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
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
	// maxFileLines bounds the time that it takes to place a finding, since that reads every line of its file.
	maxFileLines = 200_000
	maxLineUnits = 5_000
	// maxChangeBytes is for all diffs together. It comes to about sixteen million tokens.
	maxChangeBytes = 64 << 20
	contextLines   = 5
)

// Load reads a change, and decides what the model sees of each file.
func Load(ctx context.Context, r Range, settings config.Review) (*Change, error) {
	changes, err := r.Store.Changes(ctx, r.Base, r.Head)
	if err != nil {
		return nil, err
	}
	if len(changes) > maxFiles {
		return nil, fmt.Errorf("the change has %d files, and the limit is %d: split the pull request",
			len(changes), maxFiles)
	}
	c := &Change{Range: r, byPath: map[string]*File{}, byOldPath: map[string]*File{}}
	var paths []string
	for _, change := range changes {
		// A file that was moved out of the excluded paths counts as added, so that its old text stays unseen.
		isReviewed := change.New.Path != "" && !settings.Excludes(change.New.Path)
		if isReviewed && settings.Excludes(change.Old.Path) {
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
	files := loader{store: r.Store, settings: settings, origins: origins}
	total := 0
	for _, file := range c.Files {
		if reason := skipReason(file.Path, settings); reason != "" {
			file.skip(reason, false)
		} else if err := files.load(ctx, file, total <= maxChangeBytes); err != nil {
			return nil, fmt.Errorf("read %s: %w", file.Path, err)
		}
		total += diff.Size(file.Lines)
	}
	return c, context.Cause(ctx)
}

// loader fills in what the model sees of each changed file.
type loader struct {
	store    *git.Store
	settings config.Review
	origins  *origins
}

// load reads a file unless it is generated. If only the change itself calls the file generated, it is read all the
// same, and is skipped only when it is too large.
func (l loader) load(ctx context.Context, file *File, hasRoom bool) error {
	origin, err := l.origins.of(ctx, file)
	switch {
	case err != nil:
	case origin == markedGenerated:
		file.skip("generated (linguist-generated)", false)
	case origin == knownGenerated:
		file.skip("generated", false)
	case !hasRoom:
		file.skip("past the limit of 64 MiB for all diffs", true)
	default:
		err = l.read(ctx, file)
	}
	if origin == calledGenerated && file.Limited {
		file.skip("too large to review, and called generated only by this change", false)
		file.CalledGenerated, file.Lines, file.Altered = true, nil, nil
	}
	return err
}

func (f *File) skip(reason string, limited bool) {
	f.Omission, f.Skipped, f.Limited = reason, true, limited
}

// skipReason says why a file of this name is not reviewed. It is empty for one that is.
func skipReason(name string, settings config.Review) string {
	switch {
	case settings.Excludes(name):
		return "matches excludePaths"
	case !settings.Includes(name):
		return "outside includePaths"
	case isLockFile(name):
		return "lock file"
	}
	return ""
}

func isLockFile(name string) bool {
	base := strings.ToLower(path.Base(name))
	switch base {
	case "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "bun.lockb", "go.sum", "go.work.sum",
		"packages.lock.json", "package.resolved", ".terraform.lock.hcl":
		return true
	}
	return path.Ext(base) == ".lock" || path.Ext(base) == ".lockfile"
}

func (l loader) read(ctx context.Context, file *File) error {
	settings := l.settings
	file.Notes = describe(file.FileChange)
	if file.Old.Blob == file.New.Blob && settings.Mode != config.PerFile {
		return nil
	}
	lines, err := compare(ctx, l.store, file.FileChange)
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
	var functions []lineRange
	if settings.RepositoryContext && file.Old.Blob != "" && !isNotebook(file.Old.Path) {
		file.Altered, functions = altered(file.Path, lines)
	}
	file.shownWhole = settings.Mode == config.PerFile && !settings.ChangesOnly
	if file.shownWhole {
		file.Lines = slices.DeleteFunc(lines, func(line diff.Line) bool { return line.Op == diff.Removed })
	} else {
		file.Lines = diff.Around(lines, contextLines, diff.Changed)
		if len(functions) > 0 && settings.Mode != config.PerFile {
			// Context must never be what takes a file past its limit.
			if wide := withFunctions(lines, functions); endOfLines(wide, settings.MaxFileLines) == len(wide) {
				file.Lines = wide
			}
		}
		onBothSides := file.Old.Blob != "" && file.New.Blob != ""
		if onBothSides && len(lines) > 0 && len(file.Lines) == 0 {
			file.Notes = append(file.Notes, unchanged)
		}
	}
	file.cut(settings.MaxFileLines)
	if slices.ContainsFunc(file.Lines, func(line diff.Line) bool { return !utf8.ValidString(line.Text) }) {
		file.omit("in a legacy code page, so that letters outside ASCII could not be decoded", false)
	}
	return nil
}

// describe says what happened to a file besides its lines.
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
