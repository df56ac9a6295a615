package changeset

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"adoagent/internal/diff"
	"adoagent/internal/git"
)

var (
	errBinary    = errors.New("binary")
	errManyLines = errors.New("longer than 200,000 lines")
)

func readText(ctx context.Context, store *git.Store, entry git.Entry) (string, error) {
	switch {
	case entry.Blob == "":
		return "", nil
	case entry.Mode == git.ModeSubmodule:
		return "commit " + entry.Blob, nil
	}
	content, err := store.Blob(ctx, entry.Blob, maxFileBytes)
	if errors.Is(err, git.ErrTooLarge) && isMedia(entry.Path) {
		return "", errBinary
	} else if err != nil {
		return "", err
	}
	text, isText := diff.Decode(content)
	if !isText {
		return "", errBinary
	} else if strings.Count(text, "\n") > maxFileLines {
		return "", errManyLines
	}
	return text, nil
}

// isMedia knows pictures, archives and the like by name, so that a large one does not count as unread text.
func isMedia(name string) bool {
	const extensions = " .png .jpg .jpeg .gif .webp .psd .pdf .zip .gz .7z .jar .nupkg .dll .exe .so" +
		" .mp3 .mp4 .mov .wav .ttf .otf .docx .xlsx .pptx .pbix .bin "
	return strings.Contains(extensions, " "+strings.ToLower(path.Ext(name))+" ")
}

func isPlainFile(entry git.Entry) bool { return strings.HasPrefix(entry.Mode, "100") }

// readLines gives a text's lines, or a notebook's cells. A notebook that is not valid is read as text.
func readLines(ctx context.Context, store *git.Store, entry git.Entry) ([]diff.Numbered, error) {
	if cells, err := readNotebook(ctx, store, entry); !errors.Is(err, errNoNotebook) {
		return cells, err
	}
	text, err := readText(ctx, store, entry)
	return diff.Number(diff.Split(text)), err
}

// whyUnread gives the reason for an error that is due to a file's kind or size. It is empty for any other error.
func whyUnread(err error) string {
	switch {
	case errors.Is(err, git.ErrTooLarge):
		return "larger than 4 MiB"
	case errors.Is(err, errBinary), errors.Is(err, errManyLines), errors.Is(err, errLargeNotebook):
		return err.Error()
	}
	return ""
}

// compare gives every line of both sides of a file.
func compare(ctx context.Context, store *git.Store, change git.FileChange) ([]diff.Line, error) {
	after, err := readLines(ctx, store, change.New)
	if err != nil {
		return nil, err
	}
	before, err := readLines(ctx, store, change.Old)
	// Text that replaces a binary or an oversized file is all new, and must be read.
	replacesUnread := change.New.Blob != "" && whyUnread(err) != ""
	if err != nil && !replacesUnread {
		return nil, err
	}
	return diff.CompareParts(before, after), nil
}

// side picks the lines of the old file, or of the new one; line n is then at index n-1.
func side(lines []diff.Line, left bool) []diff.Line {
	other := diff.Removed
	if left {
		other = diff.Added
	}
	isOfOtherSide := func(line diff.Line) bool { return line.Op == other }
	if !slices.ContainsFunc(lines, isOfOtherSide) {
		return lines
	}
	return slices.DeleteFunc(slices.Clone(lines), isOfOtherSide)
}

// squeezed gives the lines' texts, whatever their indentation.
func squeezed(lines []diff.Line) []string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = diff.Squeeze(line.Text)
	}
	return texts
}
