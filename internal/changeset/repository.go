package changeset

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"adoagent/internal/config"
	"adoagent/internal/diff"
	"adoagent/internal/git"
	"adoagent/internal/safetext"
)

// The limits of what is read beyond the change.
const (
	maxContextFile = 1 << 20
	maxScanBytes   = 512 << 20
)

// ErrNotReadable means that a file does not exist, or that the model may not read it.
var ErrNotReadable = errors.New("no such file that may be read")

// Repository reads and searches the files that a model may see. It is safe for concurrent use.
type Repository struct {
	change     *Change
	settings   config.Review
	head, base listing
}

// listing holds the readable files of a commit, which are listed on first use.
type listing struct {
	once    sync.Once
	entries []git.Entry
	err     error
}

// Version is a side of the change.
type Version int

// The repository with the change, and without it.
const (
	Head Version = iota
	Base
)

// Repository gives the surroundings of the change.
func (c *Change) Repository(settings config.Review) *Repository {
	return &Repository{change: c, settings: settings}
}

func (r *Repository) files(ctx context.Context, version Version) ([]git.Entry, error) {
	if version == Head {
		r.head.once.Do(func() { r.head.entries, r.head.err = readableFiles(ctx, r.change.Range, r.settings) })
		return r.head.entries, r.head.err
	}
	r.base.once.Do(func() {
		r.base.entries, r.base.err = r.change.Store.Files(ctx, r.change.Base)
		r.base.entries = slices.DeleteFunc(r.base.entries, func(entry git.Entry) bool {
			// A file that the change moves to a closed path is closed under its old name too.
			changed := r.change.byOldPath[entry.Path]
			return !mayRead(r.settings, entry.Path) || changed != nil && !mayRead(r.settings, changed.Path)
		})
	})
	return r.base.entries, r.base.err
}

// Read gives a file's lines from first to last, as far as it has them, and the number of all its lines. The base
// version of a renamed file is found by either name.
func (r *Repository) Read(
	ctx context.Context, version Version, path string, first, last int,
) (lines []diff.Line, total int, err error) {
	const longestLine = 500
	entries, err := r.files(ctx, version)
	if err != nil {
		return nil, 0, err
	}
	if changed := r.change.byPath[path]; version == Base && changed != nil {
		path = changed.Old.Path
	}
	at := slices.IndexFunc(entries, func(entry git.Entry) bool { return entry.Path == path })
	if at < 0 {
		return nil, 0, ErrNotReadable
	}
	text, err := readText(ctx, r.change.Store, entries[at])
	all := diff.Split(text)
	return excerpt(all, first, last, longestLine), len(all), err
}

// List names what may be read in a folder, which is empty for the root. The names of folders end with a slash.
func (r *Repository) List(ctx context.Context, version Version, folder string) ([]string, error) {
	entries, err := r.files(ctx, version)
	prefix := strings.TrimPrefix(strings.TrimSuffix(folder, "/")+"/", "/")
	var names []string
	for _, entry := range entries {
		if below, found := strings.CutPrefix(entry.Path, prefix); found {
			names = append(names, strings.SplitAfterN(below, "/", 2)[0])
		}
	}
	return slices.Compact(names), err
}

// mayRead reports whether a file outside the change may reach the model.
func mayRead(settings config.Review, path string) bool {
	return !settings.Excludes(path) && !isLockFile(path) && !isMedia(path) && !HoldsCredentials(path)
}

// readableFiles lists the files of the head commit that the model may see.
func readableFiles(ctx context.Context, commits Range, settings config.Review) ([]git.Entry, error) {
	entries, err := commits.Store.Files(ctx, commits.Head)
	return slices.DeleteFunc(entries, func(entry git.Entry) bool { return !mayRead(settings, entry.Path) }), err
}

// scanText visits the text files among the entries until visit returns false. It reports whether it stayed within
// the limit for one scan.
func scanText(
	ctx context.Context, store *git.Store, entries []git.Entry, visit func(path, text string) bool,
) (withinLimit bool, err error) {
	total := 0
	err = store.Scan(ctx, entries, maxContextFile, func(entry git.Entry, size int, content []byte) bool {
		if total += size; total > maxScanBytes {
			return false
		}
		text, isText := diff.Decode(content)
		if !isText || size > maxContextFile {
			return true
		}
		return visit(entry.Path, text)
	})
	return total <= maxScanBytes, err
}

// excerpt numbers the lines from first to last, and cuts each to a width. It copies them, so that the file's text
// can be freed.
func excerpt(lines []string, first, last, width int) []diff.Line {
	var shown []diff.Line
	for n := max(1, first); n <= min(last, len(lines)); n++ {
		text := strings.Clone(safetext.Head(lines[n-1], width))
		shown = append(shown, diff.Line{Op: diff.Same, Old: n, New: n, Text: text})
	}
	return shown
}
