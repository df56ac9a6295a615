package changeset

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"adoagent/internal/diff"
	"adoagent/internal/git"
)

// maxNotebookLines counts the outputs too, which take a line for each point of an interactive plot.
const maxNotebookLines = 1_000_000

var (
	errNoNotebook    = errors.New("not a notebook")
	errLargeNotebook = errors.New("a notebook of more than 64 MiB or 1,000,000 lines")
	inlinePicture    = regexp.MustCompile(`(data:image/[\w+.-]+;base64,)[A-Za-z0-9+/=]{100,}`)
)

func isNotebook(name string) bool { return strings.EqualFold(path.Ext(name), ".ipynb") }

// readNotebook gives the source of a notebook's cells, under the numbers of the file's own lines.
func readNotebook(ctx context.Context, store *git.Store, entry git.Entry) ([]diff.Numbered, error) {
	if !isNotebook(entry.Path) || !isPlainFile(entry) {
		return nil, errNoNotebook
	}
	content, err := store.Blob(ctx, entry.Blob, maxOpenedBytes)
	if err != nil && !errors.Is(err, git.ErrTooLarge) {
		return nil, err
	}
	text, _ := diff.Decode(content)
	if err != nil || strings.Count(text, "\n") > maxNotebookLines {
		return nil, errLargeNotebook
	}
	return cellSources(text)
}

// notebookReader walks a notebook's JSON token by token, since that tells where each string stands.
type notebookReader struct {
	text    string
	decoder *json.Decoder
	// breaks counts the line breaks before offset.
	offset, breaks int
}

func cellSources(text string) ([]diff.Numbered, error) {
	r := &notebookReader{text: text, decoder: json.NewDecoder(strings.NewReader(text))}
	var lines []diff.Numbered
	hasCells := false
	err := r.fields(func(key string) error {
		if key != "cells" {
			return r.skip()
		}
		hasCells = true
		return r.inside('[', func() error {
			cell, err := r.cell()
			lines = append(lines, cell...)
			return err
		})
	})
	rest := text[r.decoder.InputOffset():]
	isValidJSON := err == nil && strings.TrimSpace(rest) == "" && utf8.ValidString(text)
	if !isValidJSON || !hasCells {
		return nil, errNoNotebook
	}
	total := 0
	for _, line := range lines {
		total += len(line.Text)
	}
	if total > maxFileBytes {
		return nil, git.ErrTooLarge
	}
	return joinedByNumber(lines), nil
}

// cell gives a heading, on the line of the key "source", and then the source.
func (r *notebookReader) cell() ([]diff.Numbered, error) {
	var kind string
	var lines []diff.Numbered
	err := r.fields(func(key string) error {
		switch key {
		case "cell_type":
			return r.decoder.Decode(&kind)
		case "source":
			heading := diff.Numbered{Number: r.line()}
			source, err := r.source()
			lines = append([]diff.Numbered{heading}, source...)
			return err
		}
		return r.skip()
	})
	for i := range lines {
		if i == 0 {
			lines[i].Text = "# %% " + kind
		} else if kind == "markdown" {
			lines[i].Text = inlinePicture.ReplaceAllString(lines[i].Text, "$1…")
		}
	}
	return lines, err
}

// source reads one string, or a list of them.
func (r *notebookReader) source() ([]diff.Numbered, error) {
	var lines []diff.Numbered
	add := func() error {
		var text string
		err := r.decoder.Decode(&text)
		lines = append(lines, diff.Numbered{Number: r.line(), Text: strings.Join(diff.Split(text), "\n")})
		return err
	}
	var err error
	if strings.HasPrefix(strings.TrimLeft(r.text[r.decoder.InputOffset():], ": \t\r\n"), "[") {
		err = r.inside('[', add)
	} else {
		err = add()
	}
	return lines, err
}

// line is where the last token ended.
func (r *notebookReader) line() int {
	end := int(r.decoder.InputOffset())
	r.offset, r.breaks = end, r.breaks+strings.Count(r.text[r.offset:end], "\n")
	return r.breaks + 1
}

func (r *notebookReader) skip() error { return r.decoder.Decode(new(json.RawMessage)) }

// inside calls read for each member of the list or the object that comes next.
func (r *notebookReader) inside(opening json.Delim, read func() error) error {
	if token, err := r.decoder.Token(); err != nil || token != opening {
		return errNoNotebook
	}
	for r.decoder.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := r.decoder.Token()
	return err
}

func (r *notebookReader) fields(read func(key string) error) error {
	return r.inside('{', func() error {
		token, err := r.decoder.Token()
		if key, isKey := token.(string); isKey {
			return read(key)
		}
		return errors.Join(errNoNotebook, err)
	})
}

// joinedByNumber makes one entry of the source lines that share a line of the file.
func joinedByNumber(lines []diff.Numbered) []diff.Numbered {
	var joined []diff.Numbered
	for len(lines) > 0 {
		number := lines[0].Number
		var texts []string
		for ; len(lines) > 0 && lines[0].Number == number; lines = lines[1:] {
			texts = append(texts, lines[0].Text)
		}
		joined = append(joined, diff.Numbered{Number: number, Text: strings.Join(texts, "\n")})
	}
	return joined
}
