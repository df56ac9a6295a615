package git

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

var expandedIdent = regexp.MustCompile(`\$Id:[^$\n]*\$`)

// readUnnormalized reads those blobs that hold what git may take out when it stores the file again: CRLF
// line ends under text or eol, and an expanded $Id$ under ident.
func readUnnormalized(ctx context.Context, r *Repo, entries []Entry) (map[string]string, error) {
	blobs := map[string]string{}
	return blobs, scan(ctx, r, entries, MaxFile, func(entry Entry, _ int, content []byte) bool {
		isText := !bytes.Contains(content, []byte{0})
		if isText && (bytes.Contains(content, []byte("\r\n")) || expandedIdent.Match(content)) {
			blobs[entry.Path] = string(content)
		}
		return true
	})
}

// editBlob makes an edit of the work tree in such a blob, so that its other lines keep their bytes.
func editBlob(blob string, before, after version) (_ string, ok bool) {
	normal := func(text string) string {
		return expandedIdent.ReplaceAllLiteralString(strings.ReplaceAll(text, "\r\n", "\n"), "$Id$")
	}
	if !after.isText() || normal(blob) != normal(before.content) {
		return "", false
	}
	edited, _ := merge(before, version{regular, before.executable, blob}, after)
	return edited.content, true
}

// storeVerbatim gives files of the index these contents, without converting them. It leaves out the files
// that have a filter, since those must go through it.
func (w *Workspace) storeVerbatim(ctx context.Context, contents map[string]string) error {
	if len(contents) == 0 {
		return nil
	}
	dir, err := os.MkdirTemp(w.backups.store, "verbatim-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }() // Return removes the folder above.
	var names, files []string
	for name, content := range contents {
		file := filepath.Join(dir, strconv.Itoa(len(files)))
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			return err
		}
		names, files = append(names, name), append(files, file)
	}
	blobs, err := hashFiles(ctx, w.Repo, files, "-w", "--no-filters")
	if err != nil {
		return err
	}
	filters, err := filtersOf(ctx, w.Repo, names)
	if err != nil {
		return err
	}
	index, err := w.Repo.index().list(ctx)
	if err != nil {
		return err
	}
	var entries []Entry
	for i, name := range names {
		if entry, tracked := index[name]; tracked && entry.Blob != blobs[i] && filters[name] == "" {
			entries = append(entries, Entry{name, entry.Mode, blobs[i]})
		}
	}
	return w.Repo.index().set(ctx, entries)
}
