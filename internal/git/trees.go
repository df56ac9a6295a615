package git

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// The modes of entries that are not plain files.
const (
	ModeLink      = "120000"
	ModeSubmodule = "160000"
)

// Entry is a file of a tree. It is zero for a side that lacks the file.
type Entry struct{ Path, Mode, Blob string }

// FileChange is a file that differs between two trees.
type FileChange struct{ Old, New Entry }

// Changes compares two commits or trees, and finds renames.
func (s *Store) Changes(ctx context.Context, base, head string) ([]FileChange, error) {
	out, err := s.repo.run(ctx, "diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--find-renames", "-l1000",
		"--ignore-submodules=none", base, head)
	if err != nil {
		return nil, err
	}
	return parseChanges(out), nil
}

// parseChanges reads the output of --raw -z.
func parseChanges(out string) (changes []FileChange) {
	for rest := fields(out); len(rest) > 1; {
		header := strings.Fields(strings.TrimPrefix(rest[0], ":"))
		change := FileChange{Entry{rest[1], header[0], header[2]}, Entry{rest[1], header[1], header[3]}}
		rest = rest[2:]
		switch header[4][0] {
		case 'A':
			change.Old = Entry{}
		case 'D':
			change.New = Entry{}
		case 'R':
			change.New.Path, rest = rest[0], rest[1:]
		}
		changes = append(changes, change)
	}
	return changes
}

// maxPathBytes keeps a command line within the 32,767 characters of Windows, quotes included.
const maxPathBytes = 16_000

// Entries lists the files of a commit at or below the given paths.
func (s *Store) Entries(ctx context.Context, commit string, paths ...string) ([]Entry, error) {
	if half := len(paths) / 2; half > 0 && len(strings.Join(paths, `" "`)) > maxPathBytes {
		first, firstErr := s.Entries(ctx, commit, paths[:half]...)
		second, secondErr := s.Entries(ctx, commit, paths[half:]...)
		byPath := func(a, b Entry) int { return strings.Compare(a.Path, b.Path) }
		return slices.Compact(slices.SortedFunc(slices.Values(append(first, second...)), byPath)), cmp.Or(firstErr, secondErr)
	}
	out, err := s.repo.run(ctx, append([]string{"ls-tree", "-r", "-z", "--full-tree", commit, "--"}, paths...)...)
	var entries []Entry
	for _, record := range fields(out) {
		header, path, _ := strings.Cut(record, "\t")
		parts := strings.Fields(header)
		entries = append(entries, Entry{path, parts[0], parts[2]})
	}
	return entries, err
}

// Files lists a commit's plain files, without links and submodules.
func (s *Store) Files(ctx context.Context, commit string) ([]Entry, error) {
	entries, err := s.Entries(ctx, commit)
	isSpecial := func(entry Entry) bool { return entry.Mode == ModeLink || entry.Mode == ModeSubmodule }
	return slices.DeleteFunc(entries, isSpecial), err
}
