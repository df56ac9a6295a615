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

// Repository reads and searches the files of the head commit that a model may see. It is safe for concurrent use.
type Repository struct {
	commits  Range
	settings config.Review

	// The files are listed on first use.
	listOnce sync.Once
	entries  []git.Entry
	listErr  error
}

// Repository gives the surroundings of the change.
func (c *Change) Repository(settings config.Review) *Repository {
	return &Repository{commits: c.Range, settings: settings}
}

func (r *Repository) files(ctx context.Context) ([]git.Entry, error) {
	r.listOnce.Do(func() { r.entries, r.listErr = readableFiles(ctx, r.commits, r.settings) })
	return r.entries, r.listErr
}

// Read gives a file's lines from first to last, as far as it has them, and the number of all its lines.
func (r *Repository) Read(ctx context.Context, path string, first, last int) (lines []diff.Line, total int, err error) {
	const longestLine = 500
	entries, err := r.files(ctx)
	if err != nil {
		return nil, 0, err
	}
	at := slices.IndexFunc(entries, func(entry git.Entry) bool { return entry.Path == path })
	if at < 0 {
		return nil, 0, ErrNotReadable
	}
	text, err := readText(ctx, r.commits.Store, entries[at])
	all := diff.Split(text)
	return excerpt(all, first, last, longestLine), len(all), err
}

// Match is a line that holds a text. Line is zero if it is the path that holds it.
type Match struct {
	Path string
	Line int
	Text string
}

// Search lists up to limit paths and lines that hold a text, and says whether there are certainly no more. It
// searches files with their secrets masked, so that it cannot confirm a guess at one.
func (r *Repository) Search(
	ctx context.Context, wanted string, limit int, secrets *safetext.Secrets,
) (matches []Match, complete bool, err error) {
	const longestLine = 200
	entries, err := r.files(ctx)
	if err != nil {
		return nil, false, err
	}
	readAll, err := scanText(ctx, r.commits.Store, entries, func(path, text string) bool {
		if strings.Contains(path, wanted) {
			matches = append(matches, Match{Path: path})
		}
		if strings.Contains(text, wanted) {
			for i, line := range diff.Split(secrets.Mask(text)) {
				if len(matches) < limit && strings.Contains(line, wanted) {
					shown := strings.Clone(safetext.Head(strings.TrimSpace(line), longestLine))
					matches = append(matches, Match{path, i + 1, shown})
				}
			}
		}
		return len(matches) < limit
	})
	return matches, readAll && len(matches) < limit, err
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
